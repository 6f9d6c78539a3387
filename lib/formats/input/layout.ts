// Decides from an input's name and first bytes how all of it is to be read.

import { DataError, show, UsageError } from '../../support/errors.js';
import { option, optionName } from '../../support/option-names.js';
import { typedColumns } from '../../types/t.js';
import type { Format, InputFormatName } from '../format.js';
import type { Layout } from './block.js';
import { valueAt } from './object-rows.js';
import type { ReadOptions } from './options.js';
import type { HeadRow } from './table/head-rows.js';
import { readTableHead } from './table/table-layout.js';

const BY_EXTENSION = new Map<string, InputFormatName>([
  ['csv', 'csv'],
  ['tsv', 'tsv'],
  ['tab', 'tsv'],
  ['jsonl', 'jsonl'],
  ['ndjson', 'jsonl'],
  ['json', 'json'],
]);
const SEP_LINE = /^"?sep=([^\r\n"])"?[,;\t|]*(?:\r\n?|\n|$)/i;
const DECIMAL_COMMA = /^[+-]?\d[\d. ]*,(?:\d{1,2}|\d{4,})$/;
const POINT_GROUPED = /^[+-]?[1-9]\d{0,2}(?:\.\d{3})*$|^0?$/;
const LONGEST_LISTED_PATH = 200;

export interface Head {
  layout: Layout;
  /** How many bytes and lines lie above the first record, and how many of those lines are titles. */
  size: number;
  lines: number;
  titles: number;
}

function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A job that reads lines reads any file as lines. One that reads records takes them in any format. */
export function chooseFormat(format: Format, file: string, head: Buffer, flag?: InputFormatName): InputFormatName {
  if (format.name === 'lines' || format.name === 'verbatim') return 'lines';
  const extension = /\.(\w+)(?:\.gz)?$/.exec(file.toLowerCase())?.[1] ?? '';
  const name = flag ?? BY_EXTENSION.get(extension) ?? format.name;
  if (name === 'lines')
    throw new UsageError(`${optionName('inputFormat')}: expected csv, tsv, jsonl or json, got "lines"`);
  if (name !== 'json' && name !== 'jsonl') return name;
  const [first = '', second] = head
    .toString()
    .trimStart()
    .split(/[\r\n]\s*/, 2)
    .map((line) => line.trimEnd());
  if (name === 'jsonl') return first === '[' ? 'json' : name;
  // Files named .json hold JSON Lines as often as arrays.
  if (first[0] === '[') return second && tryJson(first) !== undefined ? 'jsonl' : 'json';
  return first === '' || /^\{./.test(first) || tryJson(first) !== undefined ? 'jsonl' : 'json';
}

function pathsOf(value: unknown, prefix = ''): string[] {
  const isLeaf = typeof value !== 'object' || value === null || Array.isArray(value);
  if (isLeaf || prefix.length > LONGEST_LISTED_PATH) return prefix ? [prefix.slice(0, -1)] : [];
  return Object.entries(value).flatMap(([name, item]) => pathsOf(item, `${prefix}${name}.`));
}

/** The JSON rows that the head holds whole. */
export function jsonSample(head: Buffer): object[] {
  return head
    .toString()
    .split(/[\r\n]+/)
    .map(tryJson)
    .filter((row) => typeof row === 'object' && row !== null);
}

function checkJsonNames(head: Buffer, format: Format): void {
  const rows = jsonSample(head);
  const absent = typedColumns(format.columns ?? {}).find(([path]) =>
    rows.every((row) => valueAt(row, path) === undefined),
  );
  if (!absent || rows.length === 0) return;
  const paths = [...new Set(rows.flatMap((row) => pathsOf(row)))];
  throw new UsageError(`there is no column ${show(absent[0])}; the columns are ${paths.join(', ')}`);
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
export function readHead(head: Buffer, name: InputFormatName, format: Format, options: ReadOptions): Head {
  const { decimal, dateOrder, maxRecordSize } = options;
  const layout: Layout = {
    format: name,
    style: { decimal, dateOrder, mayGroupWithPoints: false },
    maxRecordSize,
    decimal,
  };
  if (name !== 'csv' && name !== 'tsv') {
    if (name !== 'lines' && options.requireNames) checkJsonNames(head, format);
    return { layout, size: 0, lines: 0, titles: 0 };
  }
  if (/^\s*(?:\[\s*)?\{\s*"[^"\r\n]*"\s*:/.test(head.toString('utf8', 0, 1024))) {
    throw new DataError(`this looks like JSON, not a table; say so with ${option('inputFormat', 'jsonl', 'json')}`, {
      line: 1,
    });
  }

  const [sepLine = '', announced] = SEP_LINE.exec(head.toString('latin1', 0, 1024)) ?? [];
  const isAnnounced = announced !== undefined && announced < '\x80';
  const skipped = isAnnounced ? sepLine.length : 0;
  const delimiter = options.delimiter ?? (isAnnounced ? announced : undefined);
  const usual = name === 'tsv' ? '\t' : ',';
  const { table, header, titles, sample } = readTableHead(
    head.subarray(skipped),
    format.columns,
    { ...options, delimiter },
    usual,
  );
  const hasDecimalCommas = sample.some((row) => row.cells.some((cell) => DECIMAL_COMMA.test(cell)));
  const seemsGrouped = table.delimiter === ';' || (table.delimiter !== ',' && hasGroupingPoints(sample));
  const mayGroupWithPoints = decimal === undefined && (seemsGrouped || hasDecimalCommas);
  return {
    layout: {
      ...layout,
      table,
      style: { ...layout.style, mayGroupWithPoints },
      decimal: decimal ?? (hasDecimalCommas ? ',' : undefined),
    },
    size: skipped + (header?.nextOffset ?? 0),
    lines: Number(isAnnounced) + (header?.nextLine ?? 0),
    titles,
  };
}
