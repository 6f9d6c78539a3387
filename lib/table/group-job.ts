import {
  count,
  csv,
  defineJob,
  distinct,
  type Fold,
  first,
  folds,
  jsonArray,
  jsonl,
  last,
  max,
  mean,
  median,
  min,
  sum,
  t,
  tsv,
} from '../job/api.js';
import { Job } from '../job/job.js';
import { inOrder } from '../support/ordered-object.js';
import type { AnyType } from '../types/type.js';
import { ColumnTypes, type ColumnUse, mapFunction, passedColumns, readingAll, type TableKind } from './columns.js';

export const AGGREGATES = { count, sum, mean, min, max, first, last, median, distinct };

export interface Aggregate {
  kind: keyof typeof AGGREGATES;
  /** Only `count` can do without. */
  column: ColumnUse | undefined;
}

export interface GroupRequest extends TableKind {
  by: ColumnUse[];
  aggregates: Aggregate[];
}

export function aggregateName({ kind, column }: Aggregate): string {
  return column ? `${kind}_${column.name}` : kind;
}

function valueOrNull(value: unknown): unknown {
  return value === '' ? null : value;
}

/** Like every aggregate of a column, it has no result for a group of empty cells. */
const distinctOrNone = distinct.map((different) => different || null);

function resultType({ kind, column }: Aggregate, type: AnyType): AnyType {
  if (kind === 'count' || kind === 'distinct' || kind === 'mean' || !column) return t.any;
  return type;
}

/** The job behind `mrstream group`. */
export function groupJob(request: GroupRequest): Job {
  const { by, aggregates, format, hasHeader } = request;
  const types = new ColumnTypes(request);
  const optional = (use: ColumnUse): AnyType => types.optional(use);
  const isSame = (a: ColumnUse, b: ColumnUse): boolean => a.name === b.name && a.kind === b.kind;
  const uses = aggregates
    .flatMap(({ column }) => column ?? [])
    .filter((use, index, all) => all.findIndex((other) => isSame(use, other)) === index);
  const keyCell = (use: ColumnUse): AnyType => types.keyCell(use);
  const { input, cells } = readingAll([
    ...by.map((use) => [use.name, keyCell(use)]),
    ...uses.map((use) => [use.name, optional(use)]),
  ] as [string, AnyType][]);

  const keys = by.map((use, i) => types.ordered(cells[i]!, use));
  const values = uses.map((use, i) => {
    const isCounted = aggregates.some(({ kind, column }) => kind === 'distinct' && isSame(column!, use));
    const cell = isCounted ? types.ordered(cells[by.length + i]!, use) : cells[by.length + i]!;
    return types.isJsonValue(use) ? `valueOrNull(${cell})` : cell;
  });
  const foldOf = ({ kind, column }: Aggregate): Fold => {
    const fold = (kind === 'distinct' ? distinctOrNone : AGGREGATES[kind]) as Fold;
    return column ? fold.of(uses.findIndex((use) => isSame(use, column))) : fold;
  };
  const columns = inOrder([
    ...by.map((use): [string, AnyType] => [use.name, keyCell(use)]),
    ...aggregates.map((each): [string, AnyType] => [
      aggregateName(each),
      resultType(each, each.column ? optional(each.column) : t.any),
    ]),
  ]);
  const job = defineJob({
    input,
    key: t.tuple(...by.map((use) => types.key(use))),
    value: t.tuple(...uses.map(optional)),
    map: mapFunction(`[${keys}]`, `[${values}]`, { valueOrNull }),
    reduce: folds(Object.fromEntries(aggregates.map((each) => [aggregateName(each), foldOf(each)]))) as Fold<unknown>,
    partitioner: 'total-order',
    output: { csv, tsv, jsonl, json: jsonArray }[format](columns, { header: hasHeader }),
  });
  const step = job.steps[0]!;
  const passed = uses.some((use) => types.isJsonValue(use)) ? undefined : passedColumns(step, [...by, ...uses]);
  return new Job([{ ...step, inputs: [{ ...step.inputs[0]!, passedColumns: passed }], adopt: types.adopt }]);
}
