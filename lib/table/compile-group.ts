import { indexOfName, listedNames } from '../formats/input/column-names.js';
import { show, UsageError } from '../support/errors.js';
import type { Stored } from './columns.js';
import type { Compiled } from './job-parts.js';
import {
  jobSource,
  keyType,
  mapMethod,
  openRow,
  outputSource,
  passedMembers,
  sourcesOf,
  tupleOf,
} from './job-parts.js';
import type { Aggregate, ColumnUse, TablePlan } from './plan.js';
import type { RowScope } from './row-scope.js';
import type { Variables } from './source.js';
import { array, call, member, orderedObject } from './source.js';

const OF_NUMBERS = ['sum', 'mean', 'median', 'stddev', 'variance'];
/** These give a plain number, whatever their column holds. */
const GIVE_NUMBERS = ['count', 'distinct', 'mean', 'stddev', 'variance'];

function takesNumbers({ kind }: Aggregate): boolean {
  return typeof kind === 'number' || OF_NUMBERS.includes(kind);
}

function operandOf(aggregate: Aggregate, column: ColumnUse, scope: RowScope, all: readonly Aggregate[]): Stored {
  if (takesNumbers(aggregate)) return scope.stored({ ...column, kind: 'number' });
  const isAdded = all.some((other) => takesNumbers(other) && other.column!.name === column.name);
  const { kind } = aggregate;
  const stored =
    kind === 'min' || kind === 'max'
      ? scope.compared(column, isAdded)
      : kind === 'distinct'
        ? scope.ordered(column)
        : scope.stored(column);
  const mayBeEmptyText = ['t.bytes', 't.text', 'cell.value', 'cell.key'].includes(stored.type);
  if (!mayBeEmptyText) return stored;
  // Folds leave out nulls, and an aggregate leaves out every empty cell.
  return { source: `isEmpty(${stored.source}) ? null : ${stored.source}`, type: stored.type, isNullable: true };
}

function foldOf({ kind }: Aggregate, field: number): string {
  const fold = `${typeof kind === 'number' ? `percentile(${kind})` : kind}${field < 0 ? '' : `.of(${field})`}`;
  return kind === 'distinct' ? `${fold}.map((different) => different || null)` : fold;
}

/** A second step, which sorts the first one's records by their own columns. */
function ordering(plan: TablePlan, scope: RowScope, columns: [string, Stored][], output: string): string {
  const names = columns.map(([name]) => name);
  const keys = plan.order.map(({ name, kind }) => {
    const [, cell] = columns[indexOfName(names, name)] ?? [];
    if (!cell) throw new UsageError(`the result has no column ${show(name)}; its columns are ${listedNames(names)}`);
    const isUntyped = ['t.bytes', 't.text', 'cell.word', 'cell.value', 'cell.key'].includes(cell.type);
    return kind !== 'cell' && (isUntyped || (kind === 'text' && /^t\.|figure/.test(cell.type)))
      ? scope.converted(name, cell.source, kind)
      : cell;
  });
  const cells = columns.map(([, cell]) => cell);
  return jobSource([
    `key: ${keyType(keys, plan.order)}`,
    `value: ${tupleOf(cells)}`,
    `map: ([key, result], emit) => emit(${sourcesOf(keys)}, ${sourcesOf(cells)})`,
    'reduce: eachValue()',
    "partitioner: 'total-order'",
    `output: ${output}`,
  ]);
}

export function compileGroup(plan: TablePlan, variables: Variables): Compiled {
  const { by, aggregates } = plan;
  const { reads, scope } = openRow(plan, variables);
  const keys = by.map((use) => scope.ordered(use));
  const operands = aggregates.map((each) => each.column && operandOf(each, each.column, scope, aggregates));
  const isSame = (a: Stored | undefined, b: Stored | undefined): boolean =>
    a?.source === b?.source && a?.type === b?.type;
  const values = operands.filter(
    (operand, index): operand is Stored => !!operand && operands.findIndex((other) => isSame(operand, other)) === index,
  );
  const folds = aggregates.map((each, index): [string, string] => [
    each.name,
    foldOf(
      each,
      values.findIndex((value) => isSame(value, operands[index])),
    ),
  ]);
  const columns = [
    ...keys.map((key, index): [string, Stored] => [by[index]!.name, { ...key, source: `key[${index}]` }]),
    ...aggregates.map(({ name, kind }, index): [string, Stored] => [
      name,
      {
        source: member('result', name),
        type: GIVE_NUMBERS.includes(kind as string) ? 't.any' : operands[index]!.type,
        isNullable: true,
      },
    ]),
  ];
  const output = outputSource(plan, columns);
  const second = plan.order.length > 0 ? ordering(plan, scope, columns, output) : undefined;
  const isLast = second === undefined || by.length === 0;
  const first = jobSource([
    `input: ${reads.format()}`,
    `key: ${keyType(keys, by)}`,
    `value: ${tupleOf(values)}`,
    mapMethod(scope, [sourcesOf(keys), sourcesOf(values)]),
    `reduce: folds(${orderedObject(folds)})`,
    ...(isLast ? ["partitioner: 'total-order'", `output: ${output}`] : []),
  ]);
  const forNothing = array(aggregates.map(({ kind }) => (kind === 'count' ? '0' : 'null')));
  const expression =
    by.length === 0 ? `orElse(${forNothing}, ${first})` : isLast ? first : call('steps', [first, second]);
  return { expression, passedMembers: passedMembers(scope, [...keys, ...values]) };
}
