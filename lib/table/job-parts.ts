// The parts of a job's source that the commands share.

import { indexOfName } from '../formats/input/column-names.js';
import { show, UsageError } from '../support/errors.js';
import type { Stored } from './columns.js';
import { InputReads, typeOf } from './columns.js';
import type { ColumnUse, TablePlan } from './plan.js';
import { RowScope } from './row-scope.js';
import type { Variables } from './source.js';
import { array, block, call, optionsArgument, orderedObject, quoted } from './source.js';
import type { TableJob } from './table-job.js';

export type Compiled = Pick<TableJob, 'expression' | 'passedMembers'>;

/** How an output row is made, stored and written. */
export interface OutputRecord {
  source: string;
  type: string;
  output: string;
  /** Whether it starts from the row as it was typed. If not, it is an array of these cells. */
  usesRaw: boolean;
  cells?: Stored[];
}

export function jobSource(fields: readonly string[]): string {
  return block(
    'defineJob({',
    fields.map((field) => `${field},`),
    '})',
  );
}

/** The row of a command with one input, after its expressions. */
export function openRow(plan: TablePlan, variables: Variables): { reads: InputReads; scope: RowScope } {
  const reads = new InputReads(plan.inputs[0]!, variables, 'row');
  const scope = new RowScope(
    reads.cells.map((cell) => ({ name: cell.name, cell })),
    [reads],
    variables,
  );
  scope.addSteps(plan);
  return { reads, scope };
}

export function sourcesOf(cells: readonly Stored[]): string {
  return array(cells.map(({ source }) => source));
}

export function tupleOf(cells: readonly Stored[]): string {
  return call('t.tuple', cells.map(typeOf));
}

/** Empty cells sort last, but for empty text, which is the least text. */
export function keyType(keys: readonly Stored[], uses: readonly ColumnUse[]): string {
  return tupleOf(
    keys.map((key, index) => ({ ...key, type: `${key.type}${uses[index]!.isReversed ? '.desc()' : ''}` })),
  );
}

export function mapMethod(
  scope: Pick<RowScope, 'statements' | 'usesContext'>,
  emitted: readonly string[],
  usesContext = false,
): string {
  const parameters = usesContext || scope.usesContext ? 'row, emit, context' : 'row, emit';
  return block(`map(${parameters}) {`, [...scope.statements, `emit(${emitted.join(', ')});`], '}');
}

/** Undefined unless the map does nothing but emit members of the row. */
export function passedMembers({ statements }: RowScope, emitted: readonly Stored[]): string[] | undefined {
  const members = emitted.flatMap(({ member }) => member ?? []);
  return statements.length === 0 && members.length === emitted.length ? members : undefined;
}

export function outputSource(
  { output: { format, options } }: TablePlan,
  columns?: readonly [name: string, cell: Stored][],
): string {
  const name = format === 'json' ? 'jsonArray' : format;
  if (!columns) return `${name}()`;
  const repeated = columns.find(([column], index) => columns.findIndex(([other]) => other === column) !== index);
  if (repeated) throw new UsageError(`the result would have two columns named ${show(repeated[0])}`);
  const declared = orderedObject(columns.map(([column, cell]) => [column, typeOf(cell)]));
  return `${name}(${declared}${format.startsWith('json') || format === 'parquet' ? '' : optionsArgument(options)})`;
}

/** `raw` is the source of the row as it was typed. */
export function recordOf(plan: TablePlan, scope: RowScope, raw: string): OutputRecord {
  const { output, inputs, select, lets } = plan;
  if (output.rows === 'as typed') {
    const { header } = inputs[0]!;
    return {
      source: raw,
      type: 't.bytes',
      output: `asTyped(${header === undefined ? '' : quoted(header)})`,
      usesRaw: true,
    };
  }
  const whole = scope.columns.map(({ name }) => ({ name, kind: 'cell' as const }));
  if (output.rows === 'json') {
    const isLet = (name: string): boolean =>
      indexOfName(
        lets.map((each) => each.name),
        name,
      ) >= 0;
    const added = whole.filter(({ name }, index) => index >= inputs[0]!.names.length || isLet(name));
    const names = added.map(({ name }) => name);
    const lists = [names, names.filter(isLet)].filter((list) => list.length > 0).map((list) => array(list.map(quoted)));
    const extend = scope.variables.declare('jsonRow', `jsonRows(${lists.join(', ')})`);
    return {
      source: call(extend, [raw, ...added.map((use) => scope.stored(use).source)]),
      type: 'cell.jsonRow',
      output: outputSource(plan),
      usesRaw: true,
    };
  }
  const columns = (select ?? whole).map((use): [string, Stored] => [use.name, scope.stored(use)]);
  const cells = columns.map(([, cell]) => cell);
  return { source: sourcesOf(cells), type: tupleOf(cells), output: outputSource(plan, columns), usesRaw: false, cells };
}
