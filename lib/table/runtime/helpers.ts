// What expressions call: the helpers that users write, and those that the compiler puts in.

import { Slice } from '../../bytes/slice.js';
import { itemText } from '../../formats/output/record-writers.js';
import { mismatch } from '../../support/errors.js';
import type { CellStyle } from '../../types/cell-style.js';
import { PLAIN_STYLE } from '../../types/cell-style.js';
import { bigPowerOfTen, Digits, toNumeral } from '../../types/numerals.js';
import { POWERS_OF_TEN } from '../../types/short-number.js';
import type { Untyped } from '../../types/t.js';
import type { Type } from '../../types/type.js';
import { cell } from './cell-types.js';

/** How a table spells its numbers and dates, for text that an expression has made from its cells. */
export type Spelling = Partial<Pick<CellStyle, 'decimal' | 'dateOrder' | 'epoch' | 'mayGroupWithPoints'>>;

export function isEmpty(value: unknown): boolean {
  if (typeof value === 'object') return value === null || (value instanceof Slice && value.length === 0);
  return value === undefined || value === '' || Number.isNaN(value);
}

/** What is missing, and what arithmetic makes of it, becomes null. */
export function orNull<T>(value: T): T | null {
  return value === undefined || Number.isNaN(value) ? null : value;
}

/** Reads a value as a cell of this type would be read. */
export function readAs<T>(type: Type<T, unknown>, value: unknown, spelling: Spelling = {}): T | null {
  if (isEmpty(value)) return null;
  const given = value instanceof Slice || value instanceof Digits ? String(value) : value;
  const style =
    value instanceof Digits
      ? PLAIN_STYLE
      : { decimal: undefined, dateOrder: undefined, mayGroupWithPoints: false, ...spelling };
  return type.base.acceptPresent(given, style);
}

export function num(value: unknown, spelling?: Spelling): number {
  if (typeof value === 'number' || typeof value === 'boolean') return Number(value);
  return value instanceof Date ? value.getTime() : (readAs(cell.number, value, spelling) ?? Number.NaN);
}

export function text(value: unknown): string {
  return typeof value === 'string' ? value : isEmpty(value) ? '' : itemText(value);
}

/** In milliseconds since 1970, which is also what a number is taken to be. */
export function time(value: unknown, spelling?: Spelling): number {
  return typeof value === 'number' ? value : (readAs(cell.time, value, spelling) ?? Number.NaN);
}

/** As `YYYY-MM-DD`, in UTC. */
export function date(value: unknown, spelling?: Spelling): string {
  return readAs(cell.day, typeof value === 'number' ? Math.floor(value) : value, spelling) ?? '';
}

/** Half away from zero, by the digits that the number prints as: 1.005 gives 1.01. */
export function round(value: unknown, decimals = 0): number {
  const number = num(value);
  const factor = POWERS_OF_TEN[decimals] ?? Number.NaN;
  const scaled = Math.abs(number) * factor;
  if (scaled < 1e9 && Math.abs(scaled - Math.floor(scaled) - 0.5) > 1e-6)
    return (Math.sign(number) * Math.round(scaled)) / factor + 0;
  if (!Number.isInteger(decimals)) throw mismatch('a whole number of decimals', decimals);
  if (!Number.isFinite(number)) return number;
  const { units, exponent } = toNumeral(String(Math.abs(number)));
  const dropped = -exponent - Math.max(decimals, -400);
  if (dropped <= 0) return number;
  const unit = bigPowerOfTen(dropped);
  return Math.sign(number) * Number(`${(units + unit / 2n) / unit}e${-decimals}`) + 0;
}

/** One side of a comparison whose types show only as it runs. Text that meets a number or a Date is read as one. */
export function meet(value: unknown, other: unknown, spelling?: Spelling): Untyped {
  if (typeof value === 'string' && other instanceof Date) return time(value, spelling);
  const meetsNumber = typeof other === 'number' || typeof other === 'bigint';
  return typeof value === 'string' && meetsNumber ? num(value, spelling) : (value ?? Number.NaN);
}

/** `+` on JSON values. What is missing adds nothing to text, and makes a sum empty. */
export function plus(a: unknown, b: unknown): string | number {
  return typeof a === 'string' || typeof b === 'string' ? text(a) + text(b) : num(a) + num(b);
}
