import { csv, defineJob, type Format, type Job, jsonArray, jsonl, t, tsv, verbatim } from '../job/api.js';
import { JsonText, parseJson } from '../types/json.js';
import type { AnyType } from '../types/type.js';
import {
  type ColumnUse,
  inOrder,
  isJson,
  keyTypeOf,
  mapFunction,
  readingAll,
  type TableKind,
  typeOf,
} from './table-columns.js';

export interface SortRequest extends TableKind {
  by: ColumnUse[];
  /** Whether the rows are to be written another way, and so cannot stay as they were typed. */
  isConverted: boolean;
  /** A table's columns. */
  names: string[];
}

/** What a row is stored as, and what it is written as. */
interface Carrying {
  columns: string[];
  record: (value: never) => unknown;
  output: Format;
}

function carrying(request: SortRequest): Carrying {
  const { format, isConverted, names, hasHeader } = request;
  if (isJson(request)) {
    const record = isConverted ? parseJson : (raw: string) => new JsonText(raw);
    return { columns: [], record, output: format === 'json' ? jsonArray() : jsonl() };
  }
  if (!isConverted) return { columns: [], record: (raw) => raw, output: verbatim() };
  const output = (format === 'tsv' ? tsv : csv)(inOrder(names.map((name) => [name, t.text])), { header: hasHeader });
  return { columns: names, record: (cells) => cells, output };
}

/** The job behind `mrstream sort`. */
export function sortJob(request: SortRequest): Job {
  const { by } = request;
  const { columns, record, output } = carrying(request);
  const keyCell = (type: AnyType): AnyType => (type === t.bytes ? type : type.optional());
  const { input, cells } = readingAll([
    ...by.map((use): [string, AnyType] => [use.name, keyCell(typeOf(use, request))]),
    ...columns.map((name): [string, AnyType] => [name, t.bytes]),
  ]);
  return defineJob({
    input,
    key: t.tuple(...by.map((use) => keyTypeOf(use, request))),
    value: (columns.length > 0
      ? t.tuple(...columns.map(() => t.bytes))
      : isJson(request)
        ? t.text
        : t.bytes) as AnyType,
    map: mapFunction(
      `[${cells.slice(0, by.length)}]`,
      columns.length > 0 ? `[${cells.slice(by.length)}]` : 'context.raw',
    ),
    *reduce(_key, rows) {
      for (const row of rows) yield record(row as never);
    },
    partitioner: 'total-order',
    output,
  });
}
