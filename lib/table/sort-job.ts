import { csv, DataError, defineJob, type Format, type Job, jsonArray, jsonl, t, tsv, verbatim } from '../job/api.js';
import { JsonText, parseJson } from '../types/json.js';
import type { AnyType } from '../types/type.js';
import {
  type ColumnUse,
  checked,
  inOrder,
  isJson,
  keyTypeOf,
  mapFunction,
  readingAll,
  type TableKind,
  typeOf,
} from './columns.js';

export interface SortRequest extends TableKind {
  by: ColumnUse[];
  /** Whether the rows are to be written another way, and so cannot stay as they were typed. */
  isConverted: boolean;
  /** A table's columns, or the fields of the first JSON rows where those become a table. */
  names: string[];
}

/** How a row is stored, and how it is written. */
interface Carrying {
  columns: string[];
  type: AnyType;
  /** The source of an expression for the stored value, given those for the cells of `columns`. */
  value: (cells: string[]) => string;
  record: (value: never) => unknown;
  output: Format;
}

const AS_TYPED = { columns: [], type: t.bytes, value: () => 'context.rawBytes' };

/** A JSON row's values in the order of `names`. A field that has no column would be lost. */
function fieldsOf(raw: string, names: readonly string[]): unknown[] {
  const row = parseJson(raw) as Record<string, unknown>;
  const unknown = Object.keys(row).find((name) => !names.includes(name));
  if (unknown === undefined) return names.map((name) => (Object.hasOwn(row, name) ? row[name] : null));
  throw new DataError("the table's columns come from the first rows, and none of those has this field", {
    column: unknown,
  });
}

function carrying(request: SortRequest): Carrying {
  const { format, isConverted, names, hasHeader } = request;
  const same = (value: unknown): unknown => value;
  if (!isConverted && !isJson(request)) return { ...AS_TYPED, record: same, output: verbatim() };
  if (!isConverted || names.length === 0) {
    return {
      ...AS_TYPED,
      type: t.text,
      record: isConverted ? parseJson : (raw) => new JsonText(raw),
      output: format === 'json' ? jsonArray() : jsonl(),
    };
  }
  const columns = inOrder(names.map((name) => [name, isJson(request) ? t.any : t.text]));
  const output = { csv, tsv, jsonl, json: jsonArray }[format](columns, { header: hasHeader });
  if (isJson(request)) {
    return {
      columns: [],
      type: t.tuple(...names.map(() => t.any)),
      value: () => 'fieldsOf(context.raw, names)',
      record: same,
      output,
    };
  }
  return {
    columns: names,
    type: t.tuple(...names.map(() => t.bytes)),
    value: (cells) => `[${cells}]`,
    record: same,
    output,
  };
}

/** The job behind `mrstream sort`. */
export function sortJob(request: SortRequest): Job {
  const { by, names } = request;
  const { columns, type, value, record, output } = carrying(request);
  const keyCell = (cell: AnyType): AnyType => (cell === t.bytes ? cell : cell.optional());
  const { input, cells } = readingAll([
    ...by.map((use): [string, AnyType] => [use.name, keyCell(typeOf(use, request))]),
    ...columns.map((name): [string, AnyType] => [name, t.bytes]),
  ]);
  return defineJob({
    input,
    key: t.tuple(...by.map((use) => keyTypeOf(use, request))),
    value: type,
    map: mapFunction(`[${by.map((use, i) => checked(cells[i]!, use, request, true))}]`, value(cells.slice(by.length)), {
      fieldsOf,
      names,
    }),
    *reduce(_key, rows) {
      for (const row of rows) yield record(row as never);
    },
    partitioner: 'total-order',
    output,
  });
}
