// A numeral is stored as its floor, then the rest two digits to a byte, and then a zero. That sorts by value.

import type { Page } from '../bytes/page.js';
import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { EXACT_LIMIT } from '../kernels/layouts.js';
import { mismatch } from '../support/errors.js';
import type { CellStyle } from './cell-style.js';
import { hashInteger, type Integer, narrow, readInteger, writeInteger, writeSafeInteger } from './integer-codec.js';
import { Digits, formatUnits, plainNumber } from './numerals.js';
import { numeralOf, Scaled } from './scaled.js';
import { EXACT_DIGITS, POWERS_OF_TEN, parseShortNumber } from './short-number.js';
import { Type } from './type.js';

const END = 0;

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

function writeLong(out: Writer, units: bigint, scale: number): void {
  const factor = 10n ** BigInt(scale);
  const rest = ((units % factor) + factor) % factor;
  writeInteger(out, (units - rest) / factor);
  const digits = String(rest).padStart(scale, '0').replace(/0+$/, '');
  for (let at = 0; at < digits.length; at += 2) out.byte(Number(digits.slice(at, at + 2).padEnd(2, '0')) + 1);
}

function withPair(units: Integer, pair: number): Integer {
  const result = typeof units === 'number' ? units * 100 + pair : Number.NaN;
  return Math.abs(result) < 2 ** 52 ? result : narrow(BigInt(units) * 100n + BigInt(pair));
}

export class NumeralType extends Type<number | Digits, number | bigint | Digits> {
  readonly expected: string = 'a number';

  write(out: Writer, value: unknown): void {
    if (Number.isSafeInteger(value)) writeSafeInteger(out, value as number);
    else {
      const { units, scale } = new Scaled().add(value);
      if (typeof units === 'number' && Math.abs(units) < 10 ** EXACT_DIGITS && scale <= EXACT_DIGITS)
        writeShort(out, units, scale);
      else writeLong(out, BigInt(units), scale);
    }
    out.byte(END);
  }

  read(from: Reader): number | Digits {
    const { bytes } = from;
    let units = readInteger(from);
    let scale = 0;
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
    for (let byte = bytes[from.at++]!; byte !== END; byte = bytes[from.at++]!, scale += 2)
      units = withPair(units, byte - 1);
    return scale === 0 && typeof units === 'number' ? units : numeralOf(units, scale);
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
