// A numeral is stored as its floor, then the rest two digits to a byte, and then a zero. That sorts by value.

import { ZERO } from '../bytes/ascii.js';
import type { Page } from '../bytes/page.js';
import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { EXACT_LIMIT } from '../kernels/layouts.js';
import { mismatch } from '../support/errors.js';
import type { CellStyle } from './cell-style.js';
import {
  addIntegers,
  hashInteger,
  type Integer,
  readInteger,
  writeInteger,
  writeSafeInteger,
} from './integer-codec.js';
import { bigPowerOfTen, Digits, formatUnits, plainNumber } from './numerals.js';
import { numeralOf, numeralOfText, Scaled } from './scaled.js';
import { EXACT_DIGITS, POWERS_OF_TEN, parseShortNumber } from './short-number.js';
import { Type } from './type.js';

const END = 0;
/** No exponent, and no zero or sign that it could do without. */
const TIDY = /^(?!-0$)-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?$/;
const MOST_DIGITS = 150;
const PAIRS = Array.from({ length: 100 }, (_, pair) => String(pair).padStart(2, '0'));

function writeShort(out: Writer, units: number, scale: number): void {
  const factor = POWERS_OF_TEN[scale]!;
  const floor = Math.floor(units / factor);
  writeSafeInteger(out, floor);
  for (let rest = units - floor * factor, left = scale; rest > 0; left -= 2) {
    const pair = left === 1 ? rest * 10 : Math.floor(rest / POWERS_OF_TEN[left - 2]!);
    out.byte(pair + 1);
    rest = left === 1 ? 0 : rest - pair * POWERS_OF_TEN[left - 2]!;
  }
}

/** One less the fraction with these decimals. The last of them is not 0. */
function complement(decimals: string): string {
  return String(bigPowerOfTen(decimals.length) - BigInt(decimals)).padStart(decimals.length, '0');
}

/** `text` matches TIDY. */
function writeLong(out: Writer, text: string): void {
  const point = text.indexOf('.');
  const whole = point < 0 ? text : text.slice(0, point);
  const truncated = whole.length <= EXACT_DIGITS ? Number(whole) : BigInt(whole);
  const isBelow = point >= 0 && text[0] === '-';
  writeInteger(out, isBelow ? addIntegers(truncated, -1) : truncated);
  const decimals = point < 0 ? '' : isBelow ? complement(text.slice(point + 1)) : text.slice(point + 1);
  for (let at = 0; at < decimals.length; at += 2)
    out.byte(
      10 * (decimals.charCodeAt(at) - ZERO) + (at + 1 < decimals.length ? decimals.charCodeAt(at + 1) - ZERO : 0) + 1,
    );
}

function readLong(floor: Integer, from: Reader): number | Digits {
  const { bytes } = from;
  let decimals = '';
  for (let byte = bytes[from.at++]!; byte !== END; byte = bytes[from.at++]!)
    decimals += PAIRS[byte - 1]!.slice(0, bytes[from.at] === END && byte % 10 === 1 ? 1 : 2);
  if (decimals === '') return numeralOfText(String(floor));
  return numeralOfText(floor < 0 ? `-${-addIntegers(floor, 1)}.${complement(decimals)}` : `${floor}.${decimals}`);
}

export class NumeralType extends Type<number | Digits, number | bigint | Digits> {
  readonly expected: string = 'a number';

  write(out: Writer, value: unknown): void {
    if (Number.isSafeInteger(value)) writeSafeInteger(out, value as number);
    else if (value instanceof Digits && TIDY.test(value.text)) writeLong(out, value.text);
    else {
      const { units, scale } = new Scaled().add(value);
      if (typeof units === 'number' && Math.abs(units) < 10 ** EXACT_DIGITS && scale <= EXACT_DIGITS)
        writeShort(out, units, scale);
      else writeLong(out, formatUnits(units, scale));
    }
    out.byte(END);
  }

  read(from: Reader): number | Digits {
    const { bytes } = from;
    const units = readInteger(from);
    if (typeof units === 'number') {
      // The usual number has few digits, and needs no check for each pair of them.
      let short = units;
      let { at } = from;
      for (let byte = bytes[at++]!; byte !== END; byte = bytes[at++]!) short = short * 100 + (byte - 1);
      const digits = 2 * (at - from.at - 1);
      if (
        digits === 0 ||
        (digits <= EXACT_DIGITS &&
          Math.abs(short) < EXACT_LIMIT &&
          Math.abs(units) * POWERS_OF_TEN[digits]! < EXACT_LIMIT)
      ) {
        from.at = at;
        return short / POWERS_OF_TEN[digits]!;
      }
    }
    return readLong(units, from);
  }

  /** Whole numbers hash as `t.int` does. */
  hash(from: Reader): number {
    let hash = hashInteger(readInteger(from));
    for (let byte = from.bytes[from.at++]!; byte !== END; byte = from.bytes[from.at++]!)
      hash = (Math.imul(hash, 31) + byte) | 0;
    return hash;
  }

  override parse(page: Page, start: number, end: number, style: CellStyle): number | Digits | null {
    const value = parseShortNumber(page.bytes, start, end, EXACT_DIGITS, style);
    return Number.isNaN(value) ? super.parse(page, start, end, style) : value;
  }

  parseText(text: string, style: CellStyle): number | Digits {
    const plain = plainNumber(text, style);
    if (plain === undefined) throw mismatch(this.expected, text);
    // JavaScript would print a tiny number with an exponent, so its text does not show whether a number holds it.
    const isLong = plain.length > EXACT_DIGITS && plain.length < MOST_DIGITS && !plain.includes('0.000000');
    if (isLong && TIDY.test(plain)) return numeralOfText(plain);
    const { units, scale } = new Scaled().add(new Digits(plain));
    if (Math.abs(Number(formatUnits(units, scale))) >= 2 ** 500) throw mismatch('a number below 10^150', text);
    return numeralOf(units, scale);
  }

  override acceptPresent(value: unknown, style: CellStyle): number | Digits | null {
    return value instanceof Digits ? value : super.acceptPresent(value, style);
  }

  /** Never with an exponent. */
  override printer(): (value: number | Digits) => unknown {
    return (value) => {
      if (typeof value !== 'number' || value === 0 || (Math.abs(value) >= 1e-6 && Math.abs(value) < 1e21)) return value;
      const { units, scale } = new Scaled().add(value);
      return new Digits(formatUnits(units, scale));
    };
  }
}
