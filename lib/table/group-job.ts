import {
  count,
  csv,
  defineJob,
  distinct,
  type Fold,
  first,
  folds,
  type Job,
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
import type { AnyType } from '../types/type.js';
import {
  type ColumnUse,
  checked,
  inOrder,
  keyTypeOf,
  mapFunction,
  passingOn,
  readingAll,
  type TableKind,
  typeOf,
} from './columns.js';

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
  const optionals = new Map<AnyType, AnyType>();
  const optional = (use: ColumnUse): AnyType => {
    const type = typeOf(use, request);
    return optionals.get(type) ?? optionals.set(type, type.optional()).get(type)!;
  };
  const isSame = (a: ColumnUse, b: ColumnUse): boolean => a.name === b.name && a.kind === b.kind;
  const uses = aggregates
    .flatMap(({ column }) => column ?? [])
    .filter((use, index, all) => all.findIndex((other) => isSame(use, other)) === index);
  const keyCell = (use: ColumnUse): AnyType => (typeOf(use, request) === t.bytes ? t.bytes : optional(use));
  const { input, cells } = readingAll([
    ...by.map((use) => [use.name, keyCell(use)]),
    ...uses.map((use) => [use.name, optional(use)]),
  ] as [string, AnyType][]);

  const keys = by.map((use, i) => checked(cells[i]!, use, request, true));
  const values = uses.map((use, i) => {
    const isCounted = aggregates.some(({ kind, column }) => kind === 'distinct' && isSame(column!, use));
    const cell = checked(cells[by.length + i]!, use, request, isCounted);
    return typeOf(use, request) === t.any ? `valueOrNull(${cell})` : cell;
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
    key: t.tuple(...by.map((use) => keyTypeOf(use, request))),
    value: t.tuple(...uses.map(optional)),
    map: mapFunction(`[${keys}]`, `[${values}]`, { valueOrNull }),
    reduce: folds(Object.fromEntries(aggregates.map((each) => [aggregateName(each), foldOf(each)]))) as Fold<unknown>,
    partitioner: 'total-order',
    output: { csv, tsv, jsonl, json: jsonArray }[format](columns, { header: hasHeader }),
  });
  return uses.some((use) => typeOf(use, request) === t.any) ? job : passingOn(job, [...by, ...uses]);
}
