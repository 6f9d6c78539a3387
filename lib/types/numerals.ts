// Decimal numbers as people write them, read and printed without rounding.

import { AmbiguousValue, BadValue, show } from '../support/errors.js';
import { option } from '../support/option-names.js';
import type { CellStyle } from './cell-style.js';

/** `units` × 10^`exponent`. */
export interface Numeral {
  units: bigint;
  exponent: number;
}

/** A number that is printed digit for digit: unquoted in JSON, and with the output's decimal mark in a table. */
export class Digits {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }
}

const MAX_EXPONENT = 400;
const MAX_LENGTH = 1000;
const PLAIN = /^(-?)(\d*)\.?(\d*)(?:e([+-]?\d+))?$/i;
const WITHOUT_EXPONENT = /^-?\d+(?:\.\d+)?$/;
const SPELLED = /^([+\-−]?)([\d.,'’ \u00a0\u202f]*\d[.,]?)(e[+-]?\d+)?$/i;
const SPELLED_PLAINLY = /^-?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i;
const WHOLE = /^-?\d+$/;
const ONE_GROUP = /^[1-9]\d{0,2}[.,]\d{3}$/;
const GROUPED = /^[1-9]\d{0,2}(\D)(?:\d{3}\1)*\d{3}$|^[1-9]\d?,(?:\d\d,)+\d{3}$/;

function decimalMarkOf(digits: string, cell: string, style: CellStyle): string {
  if (style.decimal) return style.decimal;
  const last = digits.lastIndexOf(',') > digits.lastIndexOf('.') ? ',' : '.';
  if (digits.indexOf(last) !== digits.lastIndexOf(last)) return last === ',' ? '.' : ',';
  if (ONE_GROUP.test(digits) && (last === ',' || style.mayGroupWithPoints)) {
    throw new AmbiguousValue(
      `${show(cell)} could be a decimal or have a thousands separator; name the decimal mark with ${option('decimal', '.')} or ${option('decimal', ',')}`,
    );
  }
  return last;
}

/** A sign such as `$`, `€` or `US$`. */
const CURRENCY = /^([+\-−]?)\s?([A-Z]{0,3}\p{Sc})\s?(.*)$|^(.*?)\s?([A-Z]{0,3}\p{Sc})$/u;

/** Takes off one currency sign, and turns an accountant's brackets into a minus. */
export function withoutMoney(cell: string): { number: string; currency: string | undefined } {
  if (/^[\w.,:/ +-]*$/.test(cell)) return { number: cell, currency: undefined };
  const negated = (text: string): string => text.replace(/^\(\s*(.*?)\s*\)$/, '-$1');
  const [, sign = '', before, rest, amount, after] = CURRENCY.exec(negated(cell)) ?? [];
  const currency = before ?? after;
  return { number: currency ? sign + negated(rest ?? amount!) : negated(cell), currency };
}

/** The number as JavaScript would spell it, if `mark` is its decimal mark and the other one groups thousands. */
function withMark([, sign, digits = '', exponent = '']: RegExpExecArray, mark: string): string | undefined {
  const [whole = '', fraction = '', extra] = digits.split(mark);
  if (extra !== undefined || /\D/.test(fraction) || (/\D/.test(whole) && !GROUPED.test(whole))) return undefined;
  return `${sign && sign !== '+' ? '-' : ''}${whole.replace(/\D/g, '') || 0}${fraction && `.${fraction}`}${exponent}`;
}

/** The decimal marks under which the text is a number: none, one, or both. */
export function possibleMarks(number: string): ('.' | ',')[] {
  if (number.length <= MAX_LENGTH && /^\d+$/.test(number)) return ['.', ','];
  const match = number.length > MAX_LENGTH ? null : SPELLED.exec(number);
  return match ? (['.', ','] as const).filter((mark) => withMark(match, mark) !== undefined) : [];
}

/** The cell as JavaScript would spell it, or undefined if it is no number. Throws where it could be two, or is unlike its column. */
export function plainNumber(cell: string, style: CellStyle): string | undefined {
  if (cell.length > MAX_LENGTH) return undefined;
  if ((style.decimal === '.' ? SPELLED_PLAINLY : WHOLE).test(cell)) return cell;
  const { number, currency } = withoutMoney(cell);
  const match = SPELLED.exec(number);
  if (!match) return undefined;
  const digits = match[2]!;
  const mark = decimalMarkOf(digits, cell, style);
  const plain = withMark(match, mark);
  if (plain === undefined && style.isInferred && possibleMarks(number).length > 0)
    throw new BadValue(
      `expected a number with ${show(mark)} as its decimal mark, like others in this column, got ${show(cell)}`,
    );
  if (plain === undefined) return undefined;
  if (currency && currency !== (style.currency ?? currency))
    throw new BadValue(`expected an amount in ${style.currency}, like others in this column, got ${show(cell)}`);
  if (currency) style.observer?.see('currency', currency, cell);
  if (style.decimal === undefined && /[.,]/.test(digits)) style.observer?.see('mark', mark, cell);
  return plain;
}

/** Reads a finite number as JavaScript spells it. */
export function toNumeral(plain: string): Numeral {
  if (WITHOUT_EXPONENT.test(plain)) {
    const point = plain.indexOf('.');
    if (point < 0) return { units: BigInt(plain), exponent: 0 };
    return { units: BigInt(plain.slice(0, point) + plain.slice(point + 1)), exponent: point + 1 - plain.length };
  }
  const [, sign, whole, fraction = '', exponent = 0] = PLAIN.exec(plain) ?? [];
  if (whole === undefined || Math.abs(Number(exponent)) > MAX_EXPONENT) {
    throw new BadValue(`${show(plain)} is out of range`);
  }
  return { units: BigInt(`${sign}${whole}${fraction}`), exponent: Number(exponent) - fraction.length };
}

const bigPowers: bigint[] = [];

export function bigPowerOfTen(power: number): bigint {
  bigPowers[power] ??= 10n ** BigInt(power);
  return bigPowers[power];
}

/** The numeral in units of 10^-`scale`, rounded half to even, and whether that changed nothing. */
export function rescale({ units, exponent }: Numeral, scale: number): { units: bigint; exact: boolean } {
  const shift = exponent + scale;
  if (shift >= 0) return { units: units * bigPowerOfTen(shift), exact: true };
  const divisor = bigPowerOfTen(-shift);
  const size = units < 0n ? -units : units;
  const twiceRest = (size % divisor) * 2n;
  let rounded = size / divisor;
  if (twiceRest > divisor || (twiceRest === divisor && rounded % 2n === 1n)) rounded++;
  return { units: units < 0n ? -rounded : rounded, exact: twiceRest === 0n };
}

/** `units` × 10^-`scale` with no exponent, and with trailing zeros only if asked for. */
export function formatUnits(units: number | bigint, scale: number, keepZeros = false): string {
  const digits = String(units < 0 ? -units : units).padStart(scale + 1, '0');
  const point = digits.length - scale;
  const fraction = keepZeros ? digits.slice(point) : digits.slice(point).replace(/0+$/, '');
  return `${units < 0 ? '-' : ''}${digits.slice(0, point)}${fraction && `.${fraction}`}`;
}

/** The float nearest to a ratio of integers, whose denominator is positive. */
export function nearestFloat(numerator: bigint, denominator: bigint): number {
  if (numerator === 0n) return 0;
  if (numerator < 0n) return -nearestFloat(-numerator, denominator);
  const estimate = Math.floor(Math.log2(Number(numerator) / Number(denominator)));
  if (estimate > -900 && estimate < 60) {
    // With bits to spare, and the last of them set if anything is left over, the quotient rounds as the ratio does.
    const shifted = numerator << BigInt(60 - estimate);
    const quotient = shifted / denominator;
    return Number(quotient * denominator === shifted ? quotient : quotient | 1n) * 2 ** (estimate - 60);
  }
  const magnitude = numerator.toString(2).length - denominator.toString(2).length;
  const inUnitsOf = (exponent: number): [bigint, bigint] =>
    exponent < 0 ? [numerator << BigInt(-exponent), denominator] : [numerator, denominator << BigInt(exponent)];
  let exponent = Math.max(magnitude - 53, -1074);
  let [top, bottom] = inUnitsOf(exponent);
  if (top / bottom >= 2n ** 53n) [top, bottom] = inUnitsOf(++exponent);
  const twiceRest = (top % bottom) * 2n;
  let significand = top / bottom;
  if (twiceRest > bottom || (twiceRest === bottom && significand % 2n === 1n)) significand++;
  return Number(significand) * 2 ** exponent;
}
