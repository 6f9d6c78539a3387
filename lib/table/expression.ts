// Turns an expression into JavaScript for the job. It stays as the user typed it, but for the columns: each becomes a
// member of the row, read as text or as a number by what it meets.

import type { AnyNode, BinaryExpression, CallExpression, MemberExpression } from 'acorn';
import { indexOfName } from '../formats/input/column-names.js';
import { DAY_SHAPE } from '../formats/input/describe-column.js';
import type { UsageError } from '../support/errors.js';
import { show } from '../support/errors.js';
import type { Cell } from './columns.js';
import { faultInComparing } from './comparisons.js';
import type { Expression, TableQuery } from './plan.js';
import type { Column } from './row-scope.js';
import type { Spelling } from './runtime/helpers.js';
import type { Variables } from './source.js';
import { optionsArgument, quoted } from './source.js';
import { childrenOf, localNames, mistake, staticName, unwrapped } from './syntax.js';
import {
  ARITHMETIC,
  CONSTANTS,
  EQUALITIES,
  GLOBAL_RESULTS,
  GLOBALS,
  HELPERS,
  type Kind,
  LITERAL_KINDS,
  NUMBER_METHODS,
  ORDERS,
  REFUSED,
  TEXT_METHODS,
} from './vocabulary.js';

export interface Value {
  source: string;
  kind: Kind;
  /** Whether it is a number that stands for its decimal digits, so that totals of it can be exact. */
  isDecimal?: boolean | undefined;
}

/** What the names in an expression mean. */
export interface Names {
  readonly spelling: Spelling;
  readonly variables: Pick<Variables, 'has'>;
  listed(name: string): Column | undefined;
  /** A column that may yet come. */
  unlisted(name: string): Column | undefined;
  /** What to say about a name that is neither. */
  unknown(name: string): string;
  /** The source of `$file`, where a row has one file. */
  file(): string | undefined;
}

/** An operand that is a bare column is not read until it is known how. */
interface Operand {
  kind: Kind;
  cell?: Cell | undefined;
  isDecimal?: boolean | undefined;
  source(): string;
  asNumber?(): string;
  /** Where only its truth counts. */
  asTest?(): string;
  /** Those of its dates, where they are ISO text. */
  shapes?: readonly string[];
}

function known(kind: Kind, source: string): Operand {
  return { kind, source: () => source };
}

function asTest(operand: Operand): string {
  return (operand.asTest ?? operand.source)();
}

function isText({ kind }: Operand): boolean {
  return kind === 'cell' || kind === 'text';
}

/** The kind of a value that is one of two. */
function either(a: Kind, b: Kind): Kind {
  if (a === b) return a;
  return [a, b].includes('cell') ? 'cell' : [a, b].includes('json') ? 'json' : 'any';
}

class Compiler {
  private locals: readonly string[] = [];
  private readonly spelling: string;

  constructor(
    private readonly expression: Expression,
    private readonly names: Names,
  ) {
    this.spelling = optionsArgument(names.spelling);
  }

  operand(node: AnyNode): Operand {
    if (REFUSED.has(node.type)) throw this.mistake(node, 'an expression cannot have this');
    switch (node.type) {
      case 'Identifier':
        return this.identifier(node, node.name, false);
      case 'Literal':
        if (/^[\d_]+$/.test(node.raw!) && !Number.isSafeInteger(node.value))
          throw this.mistake(
            node,
            `a JavaScript number cannot hold every integer of this size; for an id write text(id) === '${node.raw}', and for a float ${Number(node.value).toExponential()}`,
          );
        return known(
          LITERAL_KINDS.get(typeof node.value) ?? 'any',
          typeof node.value === 'string' && /[\r\n]/.test(node.raw!) ? quoted(node.value) : node.raw!,
        );
      case 'TemplateElement':
        return known(
          'text',
          node.value.raw.replace(/\\\n|\\.|\n/g, (piece) => (piece === '\n' ? '\\n' : piece === '\\\n' ? '' : piece)),
        );
      case 'TemplateLiteral':
        return known(
          'text',
          this.spliced(node, (child) => this.asText(this.operand(child))),
        );
      case 'ParenthesizedExpression': {
        const inner = this.operand(node.expression);
        return {
          ...inner,
          source: () => `(${inner.source()})`,
          asNumber: () => `(${this.asNumber(inner)})`,
          asTest: () => `(${asTest(inner)})`,
        };
      }
      case 'ChainExpression':
        return this.operand(node.expression);
      case 'MemberExpression':
        return this.member(node);
      case 'CallExpression':
        return this.call(node);
      case 'BinaryExpression':
        return this.binary(node);
      case 'UnaryExpression':
        if (node.operator === 'delete') throw this.mistake(node, 'an expression cannot have this');
        if ('+-~'.includes(node.operator))
          return known(
            'number',
            this.spliced(node, (child) => this.asNumber(this.operand(child))),
          );
        if (node.operator !== '!') return known('any', this.spliced(node));
        return known(
          'boolean',
          this.spliced(node, (child) => asTest(this.operand(child))),
        );
      case 'LogicalExpression': {
        const [left, right] = [this.operand(node.left), this.operand(node.right)];
        return {
          kind: either(left.kind, right.kind),
          source: () => this.joined(node, [left.source(), right.source()]),
          asTest: () => this.joined(node, [asTest(left), asTest(right)]),
        };
      }
      case 'ConditionalExpression': {
        const [test, ...branches] = childrenOf(node).map((child) => this.operand(child)) as [Operand, Operand, Operand];
        const by = (read: (branch: Operand) => string) => (): string =>
          this.joined(node, [asTest(test), ...branches.map(read)]);
        const isDecimal = branches.every((branch) => branch.isDecimal);
        return {
          kind: either(branches[0].kind, branches[1].kind),
          isDecimal,
          source: by((branch) => branch.source()),
          asNumber: by((branch) => this.asNumber(branch)),
        };
      }
      case 'Property':
        return known('any', `${node.shorthand ? `${this.textOf(node.key)}: ` : ''}${this.spliced(node)}`);
      case 'AssignmentExpression':
      case 'UpdateExpression':
        this.checkAssigned(node.type === 'UpdateExpression' ? node.argument : node.left);
        return known('any', this.spliced(node));
      default:
        return this.withLocals(node);
    }
  }

  private withLocals(node: AnyNode): Operand {
    const { locals } = this;
    this.locals = [...locals, ...localNames(node)];
    const source = this.spliced(node);
    this.locals = locals;
    return known('any', source);
  }

  private checkAssigned(target: AnyNode): void {
    if (this.locals.length === 0 || (target.type === 'Identifier' && !this.locals.includes(target.name)))
      throw mistake(
        this.expression,
        target.end + this.expression.text.slice(target.end).search(/\S|$/),
        'an expression cannot assign; to compare, write ===',
      );
  }

  /** A global is meant where it `isUsed` as an object or a function, or where no column has its name. */
  private identifier(node: AnyNode, name: string, isUsed: boolean): Operand {
    const { names } = this;
    if (this.locals.includes(name)) return known('any', names.variables.has(name) ? `${name}$` : name);
    if (CONSTANTS.has(name)) return known(CONSTANTS.get(name)!, name);
    if (name === '$') throw this.mistake(node, "expected a column's name after $, as in $['odd name']");
    if (name === '$file') {
      const source = names.file();
      if (source === undefined) throw this.mistake(node, 'a joined row has no $file');
      return known('text', source);
    }
    if (GLOBALS.has(name) && (isUsed ? names.listed(name)?.name !== name || name === 'Math' : !names.listed(name)))
      return known('any', name);
    return this.column(node, name);
  }

  private column(node: AnyNode, name: string): Operand {
    const column = this.names.listed(name) ?? this.names.unlisted(name);
    if (!column) throw this.mistake(node, this.names.unknown(name));
    return column.cell ? this.cellOperand(column.cell) : { ...column.value!, source: () => column.value!.source };
  }

  private cellOperand(cell: Cell): Operand {
    // A folder's `2024` is text to whoever reads the path, whatever the files below it hold.
    const kind = cell.isJson && !cell.isOfFolder ? 'json' : 'cell';
    const source = (): string => cell.value(kind === 'json' ? 'json' : 'text');
    const isBoolean = kind === 'cell' && cell.isBoolean;
    return { kind, cell, shapes: cell.shapes(), source, asTest: isBoolean ? () => cell.value('boolean') : source };
  }

  /** The column that `$[…]`, or a header's name with dots in it, stands for. */
  private namedColumn(node: MemberExpression): Operand | undefined {
    const { object, property } = node;
    const isDollar = object.type === 'Identifier' && object.name === '$' && !this.locals.includes('$');
    const name = property.type === 'Literal' ? String(property.value) : staticName(node);
    if (isDollar && name !== undefined) return this.column(node, name);
    const dotted = this.textOf(node);
    const root = dotted.slice(0, dotted.indexOf('.'));
    const isHeaderName =
      /^[\p{ID_Continue}$.]+$/u.test(dotted) &&
      !this.locals.includes(root) &&
      !this.names.listed(root) &&
      this.names.listed(dotted);
    return isHeaderName ? this.column(node, dotted) : undefined;
  }

  private member(node: MemberExpression, isCalled = false): Operand & { object?: Operand } {
    const named = this.namedColumn(node);
    if (named) return named;
    const object =
      node.object.type === 'Identifier'
        ? this.identifier(node.object, node.object.name, true)
        : this.operand(node.object);
    const name = staticName(node);
    if (object.cell?.isJson && name !== undefined && name !== 'length' && !isCalled) {
      const isRootListed = !!this.names.listed(object.cell.name.split('.')[0]!);
      return this.cellOperand(object.cell.child(name, isRootListed)!);
    }
    const dot = node.optional || object.kind === 'json' ? '?.' : '.';
    const access = node.computed
      ? `${dot === '.' ? '' : dot}[${this.operand(node.property).source()}]`
      : `${dot}${this.textOf(node.property)}`;
    const isNumber = name === 'length' ? dot === '.' : this.textOf(node.object) === 'Math';
    return {
      object,
      kind: object.kind === 'json' ? 'json' : isNumber ? 'number' : 'any',
      source: () => object.source() + access,
    };
  }

  private call(node: CallExpression): Operand {
    const { callee } = node;
    const args = node.arguments.map((argument) => this.operand(argument));
    const name = callee.type === 'Identifier' && !this.locals.includes(callee.name) ? callee.name : undefined;
    if (name !== undefined && HELPERS.has(name)) return this.helper(node, name, args);
    if (name !== undefined && !GLOBALS.has(name))
      throw this.mistake(node, `there is no function ${show(name)}; the helpers are ${[...HELPERS].join(', ')}`);
    const target: ReturnType<Compiler['member']> = name
      ? known('any', name)
      : callee.type === 'MemberExpression'
        ? this.member(callee, true)
        : this.operand(callee);
    const method = staticName(callee) ?? '';
    const list = callee.type === 'MemberExpression' ? unwrapped(callee.object) : undefined;
    const isMath = list?.type === 'Identifier' && list.name === 'Math';
    if (isMath && typeof Reflect.get(Math, method) !== 'function')
      throw this.mistake(node, `there is no function ${this.textOf(callee)}`);
    const seeksNumber =
      method === 'includes' &&
      list?.type === 'ArrayExpression' &&
      list.elements.length > 0 &&
      list.elements.every((item) => item && this.operand(item).kind === 'number');
    if (method === 'includes' && list?.type === 'ArrayExpression' && args[0])
      for (const item of list.elements) if (item) this.checkAgainstText(node.arguments[0]!, args[0], item, '===');
    const sources = args.map((argument) =>
      isMath || (seeksNumber && isText(argument)) ? this.asNumber(argument) : argument.source(),
    );
    const isOfText = target.object && (isText(target.object) || target.object.kind === 'number');
    const methodResult = !isOfText
      ? undefined
      : TEXT_METHODS.has(method)
        ? 'text'
        : NUMBER_METHODS.has(method)
          ? 'number'
          : undefined;
    const kind = isMath
      ? 'number'
      : target.kind === 'json'
        ? 'json'
        : (methodResult ?? GLOBAL_RESULTS.get(name ?? '') ?? 'any');
    return known(kind, `${target.source()}${node.optional ? '?.' : ''}(${sources.join(', ')})`);
  }

  private helper(node: CallExpression, name: string, args: Operand[]): Operand {
    const [value, decimals] = args;
    if (!value || args.length > (name === 'round' ? 2 : 1))
      throw this.mistake(node, `expected ${name}(${name === 'round' ? 'x, decimals' : 'x'})`);
    if (name === 'isEmpty') return known('boolean', `isEmpty(${value.source()})`);
    if (name === 'text')
      return known('text', value.kind === 'cell' && value.cell ? value.source() : `text(${value.source()})`);
    if (name === 'num')
      return {
        ...known('number', value.cell?.value('number') ?? `num(${value.source()}${this.spelling})`),
        isDecimal: isText(value) || value.kind === 'json',
      };
    if (name === 'round')
      return {
        ...known(
          'number',
          `round(${[value, decimals].flatMap((each) => (each ? this.asNumber(each) : [])).join(', ')})`,
        ),
        isDecimal: true,
      };
    const source = value.cell?.value(name === 'date' ? 'day' : 'time') ?? `${name}(${value.source()}${this.spelling})`;
    return name === 'date' ? { ...known('text', source), shapes: [DAY_SHAPE] } : known('number', source);
  }

  private binary(node: BinaryExpression): Operand {
    const { operator } = node;
    const operands = [this.operand(node.left), this.operand(node.right)] as const;
    const has = (kind: Kind): boolean => operands.some((operand) => operand.kind === kind);
    const result = (kind: Kind, read: (operand: Operand, other: Operand) => string): Operand =>
      known(kind, this.joined(node, [read(operands[0], operands[1]), read(operands[1], operands[0])]));
    if (ARITHMETIC.has(operator)) return result('number', (operand) => this.asNumber(operand));
    if (operator !== '+' && !ORDERS.has(operator) && !EQUALITIES.has(operator))
      return result('boolean', (operand) => operand.source());
    if (!EQUALITIES.has(operator) && operands.every(({ kind }) => kind === 'cell')) {
      const [a, b] = [node.left, node.right].map((side) => this.textOf(side));
      const at = this.expression.text.indexOf(operator, node.left.end);
      throw mistake(
        this.expression,
        at,
        `both sides are a table's cells; for numbers write num(${a}) ${operator} num(${b}), and for text text(${a}) ${operator} text(${b})`,
      );
    }
    if (operator !== '+') {
      this.checkAgainstText(node.left, operands[0], node.right, operator);
      this.checkAgainstText(
        node.right,
        operands[1],
        node.left,
        operator.replace(/[<>]/, (sign) => (sign === '<' ? '>' : '<')),
      );
    }
    const met = (operand: Operand, other: Operand): string => {
      const meetsBoolean = operand.kind === 'cell' && other.kind === 'boolean' && EQUALITIES.has(operator);
      if (meetsBoolean && operand.cell) return operand.cell.value('boolean');
      const isOpen =
        operand.kind === 'json'
          ? ORDERS.has(operator)
          : operand.kind === 'cell' && (other.kind === 'any' || other.kind === 'json');
      if (isOpen) return `meet(${operand.source()}, ${other.source()}${this.spelling})`;
      return other.kind === 'number' && isText(operand) ? this.asNumber(operand) : operand.source();
    };
    if (operator !== '+') return result('boolean', met);
    if (has('text')) return result('text', (operand) => this.asText(operand));
    if (has('json')) return known('any', `plus(${met(operands[0], operands[1])}, ${met(operands[1], operands[0])})`);
    return result(has('any') || !has('number') ? 'any' : 'number', met);
  }

  private checkAgainstText(node: AnyNode, operand: Operand, other: AnyNode, operator: string): void {
    const literal = unwrapped(other);
    if (literal.type !== 'Literal' || typeof literal.value !== 'string') return;
    const reason = faultInComparing({ ...operand, typed: this.textOf(node) }, operator, literal.value);
    if (reason) throw this.mistake(node, reason);
  }

  private asNumber(operand: Operand): string {
    if (operand.cell) return operand.cell.value('number');
    if (operand.asNumber) return operand.asNumber();
    return isText(operand) || operand.kind === 'json' ? `num(${operand.source()}${this.spelling})` : operand.source();
  }

  /** What is missing adds nothing to text. */
  private asText(operand: Operand): string {
    const source = operand.source();
    return operand.kind === 'json' || (operand.kind === 'number' && !/^[\d.]+$/.test(source))
      ? `text(${source})`
      : source;
  }

  /** The node as it was typed, with other source in place of each of its children. */
  private joined(node: AnyNode, sources: readonly string[]): string {
    const { text } = this.expression;
    let [source, at] = ['', node.start];
    for (const [index, child] of childrenOf(node).entries()) {
      source += text.slice(at, child.start) + sources[index];
      at = child.end;
    }
    return source + text.slice(at, node.end);
  }

  private spliced(node: AnyNode, compile = (child: AnyNode): string => this.operand(child).source()): string {
    return this.joined(node, childrenOf(node).map(compile));
  }

  private textOf({ start, end }: AnyNode): string {
    return this.expression.text.slice(start, end);
  }

  private mistake({ start }: AnyNode, reason: string): UsageError {
    return mistake(this.expression, start, reason);
  }
}

export function compileTest(expression: Expression, names: Names): string {
  return asTest(new Compiler(expression, names).operand(expression.tree));
}

/** An expression that is only a column is another name for it. */
export function compileColumn(expression: Expression, names: Names): Pick<Column, 'cell' | 'value'> {
  const { cell, kind, isDecimal, source } = new Compiler(expression, names).operand(expression.tree);
  if (cell) return { cell };
  return {
    value: { kind, isDecimal, source: expression.tree.type === 'SequenceExpression' ? `(${source()})` : source() },
  };
}

/** The columns of the input that a query's expressions name. */
export function namesInExpressions({ lets, wheres }: TableQuery): string[] {
  const [found, added]: [string[], string[]] = [[], []];
  const value = { kind: 'any', source: '' } as const;
  const names: Names = {
    spelling: {},
    variables: new Set(),
    listed: (name) => (indexOfName(added, name) < 0 ? undefined : { name, value }),
    unlisted(name) {
      found.push(name);
      return { name, value };
    },
    unknown: () => '',
    file: () => '',
  };
  for (const { name, expression } of lets) {
    compileTest(expression, names);
    added.push(name);
  }
  for (const where of wheres) compileTest(where, names);
  return found;
}
