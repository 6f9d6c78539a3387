// What the first cells of a column say about it. Later cells that contradict this are reported.

import { AmbiguousValue } from '../../support/errors.js';
import { parseMoment } from '../../types/calendar.js';
import type { CellStyle } from '../../types/cell-style.js';
import { possibleMarks, withoutMoney } from '../../types/numerals.js';
import { isEmptyText } from '../../types/type.js';
import type { ColumnDescription } from './block.js';

export interface DescribedColumn extends ColumnDescription {
  /** In a column of dates, the first that is not written as ISO has it. */
  nonIsoDate?: string | undefined;
  /** Of its ISO dates, or of the times of day in a Parquet column. Equal values of two shapes differ as text. */
  shape?: string | undefined;
  /** The same for its numbers: `0.00` where they are padded to two decimals, and `0` where they are not padded. */
  numberShape?: string | undefined;
  /** Whether some number has more than eight decimals, or could have. */
  hasManyDecimals?: boolean;
  /** Whether each is `true` or `false`. */
  isBoolean?: boolean;
}

export const ISO_DATE_START = /^\d{4}-\d\d(?:-\d\d|$)/;

export const ISO_TIME_START = /^\d{4}-\d\d-\d\d[ T]\d/;

export const MANY_DECIMALS = /[.,]\d{9}|\de-\d/i;

/** Such as `sku-148`. It is no number or date, and is quicker to know by this than by trying those. */
const NUMBERED_WORD = /^[a-z][a-z_ -]*\d+[a-z_ -]*$/i;

export const DAY_SHAPE = '0000-00-00';

/** A date or a time with 0 for each digit, but for those of its zone. */
export function shapeOf(text: string): string {
  const zone = /(?<=:\d\d[\d.]* ?)[+-][\d:]+$/.exec(text)?.[0] ?? '';
  return text.slice(0, text.length - zone.length).replace(/\d/g, '0') + zone;
}

/** Undefined if the numbers leave it open, as `1.25` and `3.75` do. */
export function shapeOfNumbers(numbers: readonly string[]): string | undefined {
  if (numbers.length === 0 || !numbers.every((number) => /^-?\d+(?:[.,]\d+)?$/.test(number))) return undefined;
  const fractions = [...new Set(numbers.map((number) => number.replace(/^-?\d+/, '')))];
  const shapes = fractions.map((fraction) => `0${fraction.replace(/\d/g, '0')}`);
  const padded = shapes.find((_, index) => fractions[index]!.endsWith('0'));
  return padded ?? (shapes.includes('0') || new Set(shapes).size > 1 ? '0' : undefined);
}

function isDate(cell: string): boolean {
  try {
    return parseMoment(cell, undefined) !== undefined;
  } catch (error) {
    return error instanceof AmbiguousValue;
  }
}

/** `cell` is trimmed, and not empty. */
export function kindOfCell(cell: string): 'number' | 'date' | 'text' {
  if (NUMBERED_WORD.test(cell)) return 'text';
  return possibleMarks(withoutMoney(cell).number).length > 0 ? 'number' : isDate(cell) ? 'date' : 'text';
}

/** The value that most cells have. The earliest wins a tie. */
function commonest<T>(values: readonly T[]): T | undefined {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** Between commas, a lone `"1,2"` may be a slip. It is no reason to read `1.250` as a thousand and more. */
function settledMark(numbers: readonly string[], delimiter: string | undefined): '.' | ',' | undefined {
  const marked = numbers.filter((number) => /[.,]/.test(number));
  const certain = marked.filter((number) => possibleMarks(number).length === 1);
  const mark = commonest(certain.flatMap(possibleMarks));
  const isDoubtful =
    mark === ',' && delimiter === ',' && marked.some((number) => number.includes('.') && !certain.includes(number));
  return isDoubtful && !certain.some((number) => number.includes('.')) ? undefined : mark;
}

export function describeColumn(
  name: string,
  position: number,
  cells: readonly string[],
  style: CellStyle,
  delimiter?: string,
): DescribedColumn {
  const filled = cells.filter((cell) => !isEmptyText(cell) && !style.nulls?.includes(cell));
  const amounts = filled.map(withoutMoney).filter(({ number }) => possibleMarks(number).length > 0);
  const kind = filled.length === 0 ? 'empty' : amounts.length > 0 ? 'number' : filled.some(isDate) ? 'date' : 'text';
  const iso = filled.find((cell) => ISO_TIME_START.test(cell)) ?? filled.find((cell) => ISO_DATE_START.test(cell));
  return {
    name,
    position,
    kind,
    nonIsoDate: kind === 'date' ? filled.find((cell) => !ISO_DATE_START.test(cell) && isDate(cell)) : undefined,
    shape: kind === 'date' && iso ? shapeOf(iso) : undefined,
    numberShape: shapeOfNumbers(filled),
    hasManyDecimals: filled.some((cell) => MANY_DECIMALS.test(cell)),
    isBoolean: kind === 'text' && filled.every((cell) => /^(?:true|false)$/i.test(cell)),
    decimal: settledMark(
      amounts.map(({ number }) => number),
      delimiter,
    ),
    currency: commonest(amounts.flatMap(({ currency }) => currency ?? [])),
  };
}
