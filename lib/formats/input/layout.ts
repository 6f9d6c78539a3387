// The one step that decides, from an input's name and first bytes, what it holds. Its result is plain data.

import { DataError, UsageError } from '../../support/errors.js';
import { option, optionName } from '../../support/option-names.js';
import type { CellStyle } from '../../types/cell-style.js';
import { namesAsTyped, quoteNumbers, tryJson } from '../../types/json.js';
import type { Format, InputFormatName } from '../format.js';
import { formatNamed, readColumns } from '../format.js';
import { isPlainObject } from '../output/record-shape.js';
import type { Layout, RowGroup } from './block.js';
import { indexOfName } from './column-names.js';
import { describeColumn, MANY_DECIMALS, shapeOfNumbers } from './describe-column.js';
import { folderColumns, folderValue } from './folder-columns.js';
import { areUniform } from './json/json-members.js';
import { adviceOnAbsent, valueAt, valueEnds } from './json/json-paths.js';
import { WHITESPACE } from './lines/line-fields.js';
import type { ReadOptions } from './options.js';
import { styleOf } from './options.js';
import type { HeadRow } from './table/head-rows.js';
import { readTableHead } from './table/table-layout.js';

const SEP_LINE = /^"?sep=([^\r\n"])"?[,;\t|]*(?:\r\n?|\n|$)/i;
const DECIMAL_COMMA = /^[+-]?\d[\d. ]*,(?:\d{1,2}|\d{4,})$/;
const POINT_GROUPED = /^[+-]?[1-9]\d{0,2}(?:\.\d{3})*$|^0?$/;
const STARTS_AS_JSON = /^\s*(?:\[\s*)?\{\s*"[^"\r\n]*"\s*:/;
const EMPTY_JSON = /^\s*(?:\[\s*\]|\{\s*\})\s*(?:$|[[{])/;
const PADDED_NUMBER = /\.\d*0\s*[,}]/;
const SAMPLED_JSON_ROWS = 100;

export interface Head {
  layout: Layout;
  /** How many bytes and lines lie above the first record, and how many of those lines are titles. */
  size: number;
  lines: number;
  titles: number;
  /** For a Parquet file. */
  rowGroups?: RowGroup[];
}

/** JSON Lines, unless the first lines show values that span lines, share one, or lie in an array. */
function jsonLayoutOf(text: string, named: InputFormatName): InputFormatName {
  const [first = '', second] = text
    .trimStart()
    .split(/[\r\n]\s*/, 2)
    .map((line) => line.trimEnd());
  const isWhole = tryJson(first) !== undefined;
  // Files named .json hold JSON Lines as often as arrays.
  if (first[0] === '[') return first === '[' || (named === 'json' && !(second && isWhole)) ? 'json' : 'jsonl';
  if (isWhole || first[0] !== '{') return 'jsonl';
  // One damaged line among whole ones is a bad record.
  const spansLines =
    first === '{' ||
    (!!second &&
      (/[,:[{]$/.test(first) || second[0] !== '{') &&
      !(second[0] === '{' && tryJson(second) && !first.endsWith('[')));
  return spansLines || (!second && valueEnds(first).length > 1) ? 'json' : 'jsonl';
}

/** A job that reads records takes them in any format. */
export function chooseFormat(
  format: Format,
  file: string,
  head: Buffer,
  options: ReadOptions & { flag: InputFormatName | undefined },
): InputFormatName {
  const { flag, comment, jsonPath } = options;
  if (options.pattern || options.delimiter === WHITESPACE) return 'csv';
  const text = withoutComments(head.toString(), comment);

  const looksLikeJson = format.lenient && (STARTS_AS_JSON.test(text) || EMPTY_JSON.test(text));
  const name = flag ?? formatNamed(file) ?? (looksLikeJson || jsonPath ? 'json' : (format.name as InputFormatName));
  if (name === 'lines')
    throw new UsageError(`${optionName('inputFormat')}: expected csv, tsv, jsonl, json or parquet, got "lines"`);
  if (name === 'parquet')
    throw new DataError(
      head.length < 12
        ? 'the Parquet file is cut short'
        : 'this is not Parquet, since it does not start as a Parquet file does',
    );
  if (name !== 'json' && name !== 'jsonl') return name;
  return jsonPath ? 'json' : jsonLayoutOf(text, name);
}

function withoutComments(text: string, comment: string | undefined): string {
  return comment === undefined ? text : text.replace(/^.+/gm, (line) => (line[0] === comment ? '' : line));
}

/** The delimiter of a table whose comments and escapes have not been undone yet. */
export function delimiterOf(head: Buffer, name: InputFormatName, format: Format, options: ReadOptions): string {
  const text = withoutComments(head.toString('latin1'), options.comment);
  const plain =
    options.escape === undefined
      ? text
      : text.replace(new RegExp(`\\x${options.escape.charCodeAt(0).toString(16)}.`, 'gs'), (pair) =>
          /\w/.test(pair[1]!) ? pair : '_',
        );
  return readHead(
    Buffer.from(plain, 'latin1'),
    name,
    { lenient: { sources: new Map(), optional: new Set(), headerNames: undefined }, ...format },
    options,
  ).layout.table!.delimiter;
}

function declaredNames(format: Format): string[] {
  return readColumns(format).map(([name]) => name);
}

/** `asTyped` has the row of each value, in which a number may be its text. */
function shapeOfJsonNumbers(name: string, values: readonly unknown[], asTyped: readonly unknown[]): string | undefined {
  const numbers = values.flatMap((value, index) => {
    if (value === undefined || value === null) return [];
    return typeof value === 'number' ? String(valueAt(asTyped[index], name)) : '';
  });
  return shapeOfNumbers(numbers);
}

function describeJson(
  head: Buffer,
  format: Format,
  options: ReadOptions,
  style: CellStyle,
): Pick<Layout, 'names' | 'isUniform' | 'columns'> {
  const lines = head
    .toString()
    .split(/[\r\n]+/, SAMPLED_JSON_ROWS)
    .filter((line) => isPlainObject(tryJson(line)));
  const rows = lines.map(tryJson);
  // Only the text of a line shows the zero of `7.0`.
  const asTyped = lines.map((line, index) => (PADDED_NUMBER.test(line) ? tryJson(quoteNumbers(line)) : rows[index]));
  const columns = declaredNames(format).map((name) => {
    const values = rows.map((row) => valueAt(row, name));
    const cells = values.flatMap((value) =>
      typeof value === 'string' || typeof value === 'boolean' ? String(value).trim() : [],
    );
    const described = describeColumn(name, -1, cells, style);
    const advice = values.every((value) => value === undefined) && {
      advice: adviceOnAbsent(name, rows, !!options.requireNames),
    };
    return {
      ...described,
      ...(values.some((value) => typeof value === 'number') && {
        kind: 'number' as const,
        hasManyDecimals: values.some((value) => typeof value === 'number' && MANY_DECIMALS.test(String(value))),
        numberShape: shapeOfJsonNumbers(name, values, asTyped),
      }),
      ...advice,
    };
  });
  const namesOfRows = lines.map((line, index) => namesAsTyped(line, rows[index] as object));
  const isUniform = !format.columns && areUniform(lines, namesOfRows, rows[0] as object);
  return { names: [...new Set(namesOfRows.flat())], isUniform, columns };
}

/** `800` beside `1.600` is how thousands are grouped. Decimals would be `800.000` or `1.6`. */
function hasGroupingPoints(sample: HeadRow[]): boolean {
  return (sample[0]?.cells ?? []).some((_, index) => {
    const column = sample.map((row) => row.cells[index] ?? '');
    const has = (form: RegExp): boolean => column.some((cell) => form.test(cell));
    return (
      column.every((cell) => POINT_GROUPED.test(cell)) && (has(/\..*\./) || (has(/\.\d\d0$/) && has(/^\D?\d\d\d?$/)))
    );
  });
}

/** `head` is whole lines of UTF-8 with no byte order mark. */
export function readHead(
  head: Buffer,
  name: InputFormatName,
  format: Format,
  options: ReadOptions,
  file?: string,
): Head {
  const { decimal, maxRecordSize, comment } = options;
  const layout: Layout = {
    format: name,
    style: styleOf(options),
    maxRecordSize,
    decimal,
    names: [],
    columns: [],
    warnings: [],
  };
  if (name !== 'csv' && name !== 'tsv') {
    const described = name === 'lines' ? { comment } : describeJson(head, format, options, layout.style);
    return { layout: { ...layout, ...described }, size: 0, lines: 0, titles: 0 };
  }
  if (!options.pattern && options.delimiter !== WHITESPACE && STARTS_AS_JSON.test(head.toString('utf8', 0, 1024)))
    throw new DataError(`this looks like JSON, not a table; say so with ${option('inputFormat', 'jsonl', 'json')}`, {
      line: 1,
    });
  const [sepLine = '', announced] = SEP_LINE.exec(head.toString('latin1', 0, 1024)) ?? [];
  const isAnnounced = !options.pattern && announced !== undefined && announced < '\x80';
  const skipped = isAnnounced ? sepLine.length : 0;
  const delimiter = options.delimiter ?? (isAnnounced ? announced : undefined);
  const usual = name === 'tsv' ? '\t' : ',';
  const { table, header, titles, sample, warnings } = readTableHead(
    head.subarray(skipped),
    format,
    { ...options, delimiter },
    usual,
    folderColumns(file).map(([folder]) => folder),
  );
  const hasDecimalCommas = sample.some((row) => row.cells.some((cell) => DECIMAL_COMMA.test(cell)));
  const seemsGrouped = table.delimiter === ';' || (table.delimiter !== ',' && hasGroupingPoints(sample));
  const mayGroupWithPoints = decimal === undefined && (seemsGrouped || hasDecimalCommas);
  const columns = declaredNames(format).map((column, index) => {
    const position = table.positions[index]!;
    return describeColumn(
      column,
      position,
      sample.map((row) => row.cells[position] ?? ''),
      layout.style,
      table.delimiter,
    );
  });
  // A column's own mark outweighs a stray comma.
  const marks = columns.flatMap((column) => column.decimal ?? []);
  const usesCommas = marks.length > 0 ? marks.includes(',') : hasDecimalCommas;
  return {
    layout: {
      ...layout,
      table,
      names: table.names,
      columns,
      warnings: warnings.map((warning) => (file ? `${file}: ${warning}` : warning)),
      style: { ...layout.style, mayGroupWithPoints },
      decimal: decimal ?? (usesCommas ? ',' : undefined),
    },
    size: skipped + (header?.nextOffset ?? 0),
    lines: Number(isAnnounced) + (header?.nextLine ?? 0),
    titles,
  };
}

/** Adds the columns that the file lacks and its folders give. */
export function withFolders(head: Head, file: string | undefined): Head {
  const { layout } = head;
  const folders = folderColumns(file).filter(([name]) => {
    const isBound = layout.columns.some((column) => column.position >= 0 && indexOfName([column.name], name) === 0);
    return !isBound && indexOfName(layout.names, name) < 0;
  });
  if (folders.length === 0 || layout.format === 'lines') return head;
  const columns = layout.columns.map((column) => {
    const value = folderValue(folders, column.name);
    return value === undefined ? column : describeColumn(column.name, -1, [value], layout.style);
  });
  return { ...head, layout: { ...layout, folders, columns } };
}
