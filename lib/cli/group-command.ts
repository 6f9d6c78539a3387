import type { RunExtension } from '../engine/request.js';
import { ByteBuffer, type Output } from '../formats/output/output-buffer.js';
import { outputSpec } from '../formats/output/output-spec.js';
import { loadOwnJob } from '../loader/load-job.js';
import { show, UsageError } from '../support/errors.js';
import type { Scope } from '../support/scope.js';
import { type ColumnKind, type ColumnUse, isJson } from '../table/columns.js';
import { AGGREGATES, type Aggregate, aggregateName, type GroupRequest } from '../table/group-job.js';
import { t } from '../types/t.js';
import type { AnyType } from '../types/type.js';
import { execute } from './execute.js';
import type { Invocation } from './parse.js';
import { commaList } from './run-options.js';
import { emptyTable, parseColumn, readTableHeads, tableFiles } from './table-head.js';

const NUMERIC = ['sum', 'mean', 'median'];

function parseAggregate(spelled: string): Aggregate {
  const [, kind = '', column] = /^([^:]*)(?::(.*))?$/s.exec(spelled)!;
  if (!Object.hasOwn(AGGREGATES, kind))
    throw new UsageError(`--agg: expected one of ${Object.keys(AGGREGATES).join(', ')}, got ${show(kind)}`);
  if (column === undefined && kind !== 'count')
    throw new UsageError(`--agg: ${kind} needs a column, as in ${kind}:NAME`);
  const use = column === undefined ? undefined : parseColumn(column, '--agg');
  return {
    kind: kind as Aggregate['kind'],
    column: use && NUMERIC.includes(kind) ? { ...use, kind: 'number' } : use,
  };
}

function fits(type: AnyType, cell: string): boolean {
  try {
    return type.parseString(cell, { decimal: undefined, mayGroupWithPoints: false, dateOrder: undefined }) !== null;
  } catch (error) {
    // A cell that could be two numbers, or two dates, is one of them.
    return /--decimal|--date-order|two-digit year/.test((error as { reason: string }).reason);
  }
}

/** Settles what the command line left open. The first rows decide, and a later cell of another kind is a bad record. */
function settledKind({ name, kind }: ColumnUse, isCompared: boolean, rows: Record<string, string>[]): ColumnKind {
  if (kind !== 'instant' && !(kind === 'cell' && isCompared)) return kind;
  const cells = rows.map((row) => row[name]!.trim()).filter((cell) => !/^(?:|NULL|null|\\N)$/.test(cell));
  if (kind === 'cell') {
    if (cells.length === 0 || cells.some((cell) => fits(t.numeral, cell))) return 'figure';
    if (!cells.some((cell) => fits(t.timestamp, cell))) return 'word';
  }
  const areDays = cells.some((cell) => fits(t.date, cell)) && !cells.some((cell) => cell.includes(':'));
  return areDays ? 'date' : 'instant';
}

/** With no --by there is a row even when there is no input to make a group of. */
function withRowForNothing({ aggregates }: GroupRequest): RunExtension {
  return {
    async *outputs(outputs, state, { job, settings }): AsyncGenerator<Output> {
      yield* outputs;
      if (state.counts.partitions.some(({ records }) => records > 0)) return;
      const { output } = job.steps[0]!;
      const sink = new ByteBuffer(0, outputSpec(output, settings.output, state.layout), output!.columns, undefined);
      sink.write(aggregates.map(({ kind }) => (kind === 'count' ? 0 : null)));
      yield sink.take()!;
    },
  };
}

export async function groupCommand({ flags, inputs }: Invocation, scope: Scope): Promise<void> {
  const by = commaList(flags.by).map((spelled) => parseColumn(spelled, '--by'));
  const aggregates = commaList(flags.agg ?? ['count']).map(parseAggregate);
  const titles = [...by.map(({ name }) => name), ...aggregates.map(aggregateName)];
  const repeated = titles.find((title, index) => titles.indexOf(title) !== index);
  if (repeated !== undefined) throw new UsageError(`the result would have two columns named ${show(repeated)}`);

  const files = tableFiles(inputs);
  const names = [...by, ...aggregates.flatMap(({ column }) => column ?? [])].map(({ name }) => name);
  const heads = await readTableHeads(files, names, flags, scope);
  const rows = heads.flatMap((head) => head.rows);
  // A table's 10 and JSON's 10 are one value only as text.
  const isMixed = heads.some((head) => isJson(head) !== isJson(heads[0]!));
  const settle = (use: ColumnUse, isCompared: boolean): void => {
    const found = settledKind(use, isCompared, rows);
    // Read one way, a column is stored once.
    const isAdded = aggregates.some(({ column }) => column?.name === use.name && column.kind === 'number');
    const kind = found === 'figure' && isAdded ? 'number' : found;
    use.kind = kind === 'cell' && isMixed ? 'text' : kind;
  };
  for (const use of by) settle(use, false);
  for (const { kind, column } of aggregates) if (column) settle(column, kind === 'min' || kind === 'max');

  const { format, hasHeader } = heads[0] ?? emptyTable(flags);
  const request: GroupRequest = { format, hasHeader, by, aggregates };
  const loaded = await loadOwnJob({ group: request });
  await execute(
    { loaded, inputs: { files, sidePaths: {} }, extension: by.length === 0 ? withRowForNothing(request) : undefined },
    flags,
    scope,
  );
}
