// The pieces of a job's source. Users' text enters it only through these, and through the expression compiler.

import { unusedName } from '../formats/input/column-names.js';
import { isIndex } from '../support/ordered-object.js';
import { literal } from '../types/generate.js';

const IDENTIFIER = /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;
const WIDTH = 100;

export function quoted(text: string): string {
  const json = literal(text);
  return /['\\]/.test(json) ? json : `'${json.slice(1, -1)}'`;
}

export function member(object: string, name: string, dot: '.' | '?.' = '.'): string {
  if (IDENTIFIER.test(name)) return `${object}${dot}${name}`;
  return `${object}${dot === '.' ? '' : dot}[${quoted(name)}]`;
}

/** For lines of the compiler's own. A line break within a user's template or string is an escape by now. */
export function block(open: string, lines: readonly string[], close: string): string {
  return `${open}\n${lines.map((line) => `  ${line.replaceAll('\n', '\n  ')}\n`).join('')}${close}`;
}

/** On one line if it fits. */
function list(open: string, items: readonly string[], close: string, padding = ''): string {
  const line = items.length > 0 ? `${open}${padding}${items.join(', ')}${padding}${close}` : open + close;
  return line.length <= WIDTH && !line.includes('\n')
    ? line
    : block(
        open,
        items.map((item) => `${item},`),
        close,
      );
}

export function array(items: readonly string[]): string {
  return list('[', items, ']');
}

export function call(name: string, args: readonly string[]): string {
  return list(`${name}(`, args, ')');
}

export function object(entries: readonly (readonly [name: string, value: string])[]): string {
  const keyOf = (name: string): string =>
    name === '__proto__' ? `[${quoted(name)}]` : IDENTIFIER.test(name) ? name : quoted(name);
  return list(
    '{',
    entries.map(([name, value]) => `${keyOf(name)}: ${value}`),
    '}',
    ' ',
  );
}

/** An object whose order matters, even where its names are numbers. */
export function orderedObject(entries: readonly (readonly [name: string, value: string])[]): string {
  if (!entries.some(([name]) => isIndex(name))) return object(entries);
  return `inOrder(${array(entries.map(([name, value]) => `[${quoted(name)}, ${value}]`))})`;
}

function constant(value: unknown): string {
  if (value instanceof RegExp) return `new RegExp(${quoted(value.source)}${value.flags && `, '${value.flags}'`})`;
  return Array.isArray(value) ? array(value.map(constant)) : typeof value === 'string' ? quoted(value) : String(value);
}

/** A last argument with its comma, or nothing if no option is set. */
export function optionsArgument(options: object): string {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return given.length > 0 ? `, ${object(given.map(([name, value]) => [name, constant(value)]))}` : '';
}

/** Gives out the names of a job's variables. */
export class Variables {
  /** The job's own constants, as statements. */
  readonly declarations: string[] = [];
  private readonly taken: Set<string>;

  constructor(reserved: Iterable<string>) {
    this.taken = new Set(reserved);
  }

  has(name: string): boolean {
    return this.taken.has(name);
  }

  /** As near to `wanted` as a variable's name can be. */
  fresh(wanted: string): string {
    const plain = wanted.replace(/[^\p{ID_Continue}$]+/gu, '_');
    const name = unusedName(IDENTIFIER.test(plain) ? plain : `_${plain}`, (other) => this.taken.has(other));
    this.taken.add(name);
    return name;
  }

  declare(wanted: string, value: string): string {
    const name = this.fresh(wanted);
    this.declarations.push(`const ${name} = ${value};`);
    return name;
  }
}
