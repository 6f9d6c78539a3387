import type { Slice } from '../bytes/slice.js';
import { observed } from '../formats/input/observations.js';
import { csv, defineJob, type Format, jsonArray, jsonl, t, tsv, verbatim } from '../job/api.js';
import type { MapContext } from '../job/context.js';
import { Job } from '../job/job.js';
import { inOrder } from '../support/ordered-object.js';
import { literal } from '../types/generate.js';
import { checkSurrogates, JsonText, namesAsTyped, parseJsonAsTyped } from '../types/json.js';
import type { AnyType } from '../types/type.js';
import { ColumnTypes, type ColumnUse, isJson, mapFunction, readingAll, type TableKind } from './columns.js';

export interface SortRequest extends TableKind {
  by: ColumnUse[];
  /** Whether the rows are to be written another way, and so cannot stay as they were typed. */
  isConverted: boolean;
  /** Whether JSON is written as JSON. */
  staysJson: boolean;
  /** The columns of all the tables. Those past `shownNames` are output only if some row fills them. */
  names: string[];
  shownNames: number;
}

/** How a row is stored, and how it is written. */
interface Carrying {
  columns: string[];
  type: AnyType;
  /** The source of an expression for the stored value, given those for the cells of `columns`. */
  value: (cells: string[]) => string;
  record: (value: never) => unknown;
  output: Format;
  /** Hears of the columns that the first rows did not show. */
  adopt?(names: string[]): void;
}

const AS_TYPED = { columns: [], type: t.bytes, value: () => 'context.rawBytes' };

/** Notes the names of a JSON row, each once in a thread, and gives the row as it was typed. */
function fieldNoter(): (context: MapContext) => string {
  const seen = new Set<string>();
  return ({ raw, observe }) => {
    checkSurrogates(raw);
    for (const column of namesAsTyped(raw, JSON.parse(raw))) {
      if (!seen.has(column)) observe({ trait: 'name', column });
      seen.add(column);
    }
    return raw;
  };
}

/** The columns are the top-level fields of all the rows, in the order that they first come. */
function jsonAsTable(output: Format): Carrying {
  let names: string[] = [];
  const record = (raw: string): unknown => {
    const row = parseJsonAsTyped(raw) as Record<string, unknown>;
    return inOrder(names.map((name) => [name, Object.hasOwn(row, name) ? row[name] : null]));
  };
  return {
    columns: [],
    type: t.text,
    value: () => 'notingFields(context)',
    record,
    output,
    adopt: (found) => {
      names = found;
    },
  };
}

function tableAfresh({ names, shownNames, format, hasHeader }: SortRequest): Carrying {
  const write = { csv, tsv, jsonl, json: jsonArray }[format];
  const stored = { columns: names, type: t.tuple(...names.map(() => t.bytes)) };
  if (shownNames === names.length)
    return {
      ...stored,
      value: (cells) => `[${cells}]`,
      record: (cells) => cells,
      output: write(inOrder(names.map((name) => [name, t.text])), { header: hasHeader }),
    };
  let shown = names;
  const noted = (cell: string, index: number): string =>
    index < shownNames
      ? cell
      : `(${cell}.length > 0 && context.observe({ trait: 'name', column: ${literal(names[index]!)} }), ${cell})`;
  return {
    ...stored,
    value: (cells) => `[${cells.map(noted)}]`,
    record: (cells: Slice[]) => inOrder(shown.map((name, index) => [name, cells[index]])),
    output: write(undefined, { header: hasHeader }),
    adopt(found) {
      shown = names.slice(0, Math.max(shownNames, ...found.map((name) => names.indexOf(name) + 1)));
    },
  };
}

function carrying(request: SortRequest): Carrying {
  const { format, isConverted } = request;
  if (!isJson(request))
    return isConverted ? tableAfresh(request) : { ...AS_TYPED, record: (row) => row, output: verbatim() };
  const output = format === 'json' ? jsonArray() : jsonl();
  if (request.staysJson)
    return { ...AS_TYPED, type: t.text, record: isConverted ? parseJsonAsTyped : (raw) => new JsonText(raw), output };
  return jsonAsTable(output);
}

/** The job behind `mrstream sort`. */
export function sortJob(request: SortRequest): Job {
  const { by } = request;
  const { columns, type, value, record, output, adopt } = carrying(request);
  const types = new ColumnTypes(request);
  const { input, cells } = readingAll([
    ...by.map((use): [string, AnyType] => [use.name, types.keyCell(use)]),
    ...columns.map((name): [string, AnyType] => [name, t.bytes]),
  ]);
  const job = defineJob({
    input,
    key: t.tuple(...by.map((use) => types.key(use))),
    value: type,
    map: mapFunction(`[${by.map((use, i) => types.ordered(cells[i]!, use))}]`, value(cells.slice(by.length)), {
      notingFields: fieldNoter(),
    }),
    *reduce(_key, rows) {
      for (const row of rows) yield record(row as never);
    },
    partitioner: 'total-order',
    output,
  });
  return new Job([
    { ...job.steps[0]!, adopt: adopt && ((all) => adopt(observed(all, 'name').map(({ column }) => column))) },
  ]);
}
