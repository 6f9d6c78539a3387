import type { RunExtension } from '../engine/request.js';
import type { Layout } from '../formats/input/block.js';
import { ByteBuffer, type Output } from '../formats/output/output-buffer.js';
import { outputSpec } from '../formats/output/output-spec.js';
import { loadOwnJob } from '../loader/load-job.js';
import { show, UsageError } from '../support/errors.js';
import type { Scope } from '../support/scope.js';
import { type ColumnKind, type ColumnUse, isJson } from '../table/columns.js';
import { AGGREGATES, type Aggregate, aggregateName, type GroupRequest } from '../table/group-job.js';
import { execute } from './execute.js';
import type { Invocation } from './parse.js';
import { commaList } from './run-options.js';
import { bindColumns, openTable, parseColumn } from './table-head.js';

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

/** How `min` and `max` compare a column with no suffix. The first cells that are not empty decide. */
function comparedAs(name: string, layouts: readonly Layout[]): ColumnKind {
  const kinds = layouts
    .flatMap(({ columns }) => columns.filter((column) => column.name === name))
    .map(({ kind }) => kind);
  return ({ number: 'figure', date: 'instant', text: 'word', empty: 'open' } as const)[
    kinds.find((kind) => kind !== 'empty') ?? 'empty'
  ];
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

  const names = [...by, ...aggregates.flatMap(({ column }) => column ?? [])].map(({ name }) => name);
  const table = await openTable(inputs, names, flags, scope);
  // A table's 10 and JSON's 10 are one value only as text.
  const isMixed = table.layouts.some((layout) => !layout.table !== isJson(table.kind));
  const settle = (use: ColumnUse, isCompared: boolean): void => {
    const found = isCompared && use.kind === 'cell' ? comparedAs(use.name, table.layouts) : use.kind;
    // Read one way, a column is stored once.
    const isAdded = aggregates.some(({ column }) => column?.name === use.name && column.kind === 'number');
    const kind = (found === 'figure' || found === 'open') && isAdded ? 'number' : found;
    use.kind = kind === 'cell' && isMixed ? 'text' : kind;
  };
  for (const use of by) settle(use, false);
  for (const { kind, column } of aggregates) if (column) settle(column, kind === 'min' || kind === 'max');

  const request: GroupRequest = { ...table.kind, by, aggregates };
  const loaded = await loadOwnJob({ group: request });
  await execute(
    {
      loaded,
      inputs: bindColumns(table, loaded.job),
      extension: by.length === 0 ? withRowForNothing(request) : undefined,
    },
    flags,
    scope,
  );
}
