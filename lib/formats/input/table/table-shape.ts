// Works out a table's delimiter and header from its first rows, where declared names cannot.

import { DataError, show } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import type { HeadRow } from './head-rows.js';

/** The first rows as one delimiter splits them. */
export interface CandidateSplit {
  delimiter: string;
  rows: HeadRow[];
}

const NUMBER = /^[+-]?\d[\d.,]*$/;
/** A number that may well be a column's name. */
const YEAR = /^(?:19|20)\d\d$/;
const COMMENT = /^#[#\s]/;

function rowsOfWidth(rows: HeadRow[], width: number): number {
  return rows.filter((row) => row.filled <= width && width <= row.cells.length).length;
}

export function commonestWidth(rows: HeadRow[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 0;
}

/** The candidate in which the most rows have the declared number of fields. Earlier candidates win ties. */
export function splitOfWidth(candidates: CandidateSplit[], width: number): CandidateSplit {
  if (width === 1) return candidates[0]!;
  const score = ({ rows }: CandidateSplit): number => rowsOfWidth(rows, width) || Number(commonestWidth(rows) > 1) / 2;
  return candidates.reduce((best, candidate) => (score(candidate) > score(best) ? candidate : best));
}

/** The candidate in which the most rows agree on a number of fields. */
export function steadiestSplit(candidates: CandidateSplit[], tiesToFirst: boolean): CandidateSplit {
  const scores = candidates.map(({ rows }) => {
    const width = commonestWidth(rows);
    const agreeing = width > 1 ? rowsOfWidth(rows, width) : 0;
    // Rows with the wrong number of fields are for the reader to report, if the first is split at all.
    return agreeing || Number((rows[0]?.cells.length ?? 0) > 1) / 2;
  });
  const best = Math.max(...scores);
  const [first, rival] = candidates.filter((_, index) => scores[index] === best);
  if (rival && best >= 1 && !(tiesToFirst && first === candidates[0])) {
    const both = `${show(first!.delimiter)} or by ${show(rival.delimiter)}`;
    throw new DataError(`the fields could be separated by ${both}; say which with ${option('delimiter')}`, { line: 1 });
  }
  return first!;
}

function couldBeHeader(row: HeadRow, width: number): boolean {
  const names = row.cells.filter(Boolean);
  const isWideEnough = names.length > Math.min(1, width - 1) && row.cells.length >= width - 1;
  return isWideEnough && names.some((name) => /\p{L}/u.test(name));
}

/** The index of the header. Titles above it have one cell, or a blank line sets them apart. */
export function headerIndex(rows: HeadRow[]): number {
  const width = commonestWidth(rows);
  const isNarrow = (row: HeadRow): boolean => row.cells.filter(Boolean).length === 1 && row.cells[0] !== '';
  const index = rows.findIndex((row, at) => {
    const isSetApart = rows.slice(at + 1, at + 6).some((later) => later.followsBlank) && row.cells.length < width - 1;
    return !(COMMENT.test(row.raw) || (width > 1 && (isNarrow(row) || isSetApart)));
  });
  if (index <= 0 || !couldBeHeader(rows[index]!, width)) return 0;
  // Above data, a row as wide as that is a header with blank names, and no title.
  const isData = rows[index]!.cells.some((cell) => NUMBER.test(cell) && !YEAR.test(cell));
  return isData && rows[index - 1]!.cells.length >= width ? index - 1 : index;
}

/** The index of a neighbour that could just as well be the header at `at`, going by shape alone. */
export function rivalHeader(rows: HeadRow[], at: number): number | undefined {
  const [above, header, below] = [rows[at - 1], rows[at]!, rows[at + 1]];
  const namesRowsBelow = (index: number): boolean => namesFigures(rows[index]!, rows.slice(index + 1));
  if (namesRowsBelow(at)) return undefined;
  if (below && below.filled > header.filled && !hasNumber(below) && namesRowsBelow(at + 1)) return at + 1;
  return above && !header.followsBlank && !COMMENT.test(above.raw) ? at - 1 : undefined;
}

export function hasNumber(row: HeadRow | undefined): boolean {
  return !!row?.cells.some((cell) => NUMBER.test(cell));
}

/** The row right above, if it is no narrower, as a title would be. */
function wideRowAbove(rows: HeadRow[], at: number): HeadRow | undefined {
  const [above, row] = [rows[at - 1], rows[at]!];
  return above && !above.raw.startsWith('#') && !row.followsBlank && above.filled >= row.filled ? above : undefined;
}

/** Whether a row that holds the wanted names is only data with those values. */
export function isLikeData(rows: HeadRow[], at: number): boolean {
  const row = rows[at]!;
  return !!wideRowAbove(rows, at) && (hasNumber(row) || (row.filled > 1 && !hasNumber(rows[at + 1])));
}

/** Whether what lies above a header is records. Two cells are more likely a label and its value. */
export function hasDataAbove(rows: HeadRow[], at: number): boolean {
  return rows[at]!.filled > 2 && hasNumber(wideRowAbove(rows, at));
}

/** Whether some column has a word for its name, and only numbers or dates below. */
export function namesFigures(header: HeadRow, sample: HeadRow[]): boolean {
  const rows = sample.filter((row) => !row.raw.endsWith(header.raw));
  return header.cells.some((name, index) => {
    const cells = rows.map((row) => row.cells[index]).filter(Boolean);
    return /\p{L}/u.test(name) && cells.length > 0 && cells.every((cell) => /^[+-]?\d[\d.,:/ TZ+-]*$/.test(cell!));
  });
}
