import { COMMA, DOT, MINUS, ZERO } from '../bytes/ascii.js';
import type { CellStyle } from './cell-style.js';

/** Every decimal of this many digits survives a trip through a float. */
export const EXACT_DIGITS = 15;
export const POWERS_OF_TEN: readonly number[] = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** Before three digits, a mark that nothing has settled may separate thousands. */
export function isDecimalMark(byte: number, decimals: number, style: CellStyle): boolean {
  if (style.decimal === undefined && style.observer?.hasSeenMark(byte === DOT ? '.' : ',') === false) return false;
  if (byte === DOT) return style.decimal !== ',' && !(decimals === 3 && style.mayGroupWithPoints);
  return byte === COMMA && (style.decimal === ',' || (style.decimal === undefined && decimals !== 3));
}

/**
 * The common cell, such as `-12`, `3.25` or `3,25`, with at most `maxDecimals` after the point.
 * Gives NaN for everything else, which the caller then reads the slow way.
 */
export function parseShortNumber(
  bytes: Buffer,
  start: number,
  end: number,
  maxDecimals: number,
  style: CellStyle,
): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  if (first >= end || end - first > EXACT_DIGITS) return Number.NaN;
  let units = 0;
  let at = first;
  for (; at < end; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit < 0 || digit > 9) break;
    units = units * 10 + digit;
  }
  if (at < end) {
    const decimals = end - at - 1;
    if (!isDecimalMark(bytes[at]!, decimals, style) || decimals === 0 || decimals > maxDecimals) return Number.NaN;
    for (at++; at < end; at++) {
      const digit = bytes[at]! - ZERO;
      if (digit < 0 || digit > 9) return Number.NaN;
      units = units * 10 + digit;
    }
    units /= POWERS_OF_TEN[decimals]!;
  }
  return first === start ? units : 0 - units;
}
