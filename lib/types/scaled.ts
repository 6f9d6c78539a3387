import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { EXACT_LIMIT } from '../kernels/layouts.js';
import { mismatch } from '../support/errors.js';
import { addIntegers, type Integer, narrow, readInteger, writeInteger, writeSafeInteger } from './integer-codec.js';
import { bigPowerOfTen, Digits, formatUnits, toNumeral } from './numerals.js';
import { EXACT_DIGITS, POWERS_OF_TEN } from './short-number.js';

function shifted(units: Integer, digits: number): Integer {
  if (digits === 0) return units;
  const product = typeof units === 'number' ? units * POWERS_OF_TEN[digits]! : Number.NaN;
  return Number.isSafeInteger(product) ? product : narrow(BigInt(units) * bigPowerOfTen(digits));
}

/** `units` × 10^-`scale`, as a number if that prints as the same digits. */
export function numeralOf(units: Integer, scale: number): number | Digits {
  if (typeof units === 'number' && (scale === 0 || (Math.abs(units) < EXACT_LIMIT && scale <= EXACT_DIGITS)))
    return units / POWERS_OF_TEN[scale]!;
  return numeralOfText(formatUnits(units, scale));
}

/** The same for digits with no exponent, and no zero that they could do without. */
export function numeralOfText(text: string): number | Digits {
  const number = Number(text);
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && String(number) === text ? number : new Digits(text);
}

/** The exact sum of `count` decimals of any length: `units` × 10^-`scale`. A number stands for the digits it prints as. */
export class Scaled {
  units: Integer = 0;
  scale = 0;
  count = 0;

  static read(from: Reader): Scaled {
    const total = new Scaled();
    total.units = readInteger(from);
    total.scale = readInteger(from) as number;
    total.count = readInteger(from) as number;
    return total;
  }

  write(out: Writer): void {
    writeInteger(out, this.units);
    writeSafeInteger(out, this.scale);
    writeSafeInteger(out, this.count);
  }

  get value(): number | Digits {
    return numeralOf(this.units, this.scale);
  }

  get sign(): number {
    return Math.sign(Number(this.units));
  }

  add(value: unknown, sign: 1 | -1 = 1): this {
    this.count++;
    if (typeof value === 'number') {
      for (let scale = 0; scale <= EXACT_DIGITS; scale++) {
        const units = Math.round(value * POWERS_OF_TEN[scale]!);
        if (!(Math.abs(units) < EXACT_LIMIT)) break;
        if (units / POWERS_OF_TEN[scale]! === value) return this.addUnits(sign * units, scale);
      }
    }
    if (!Number.isFinite(value) && typeof value !== 'bigint' && !(value instanceof Digits))
      throw mismatch('a number', value);
    const { units, exponent } = toNumeral(String(value));
    return this.addUnits(shifted(narrow(sign < 0 ? -units : units), Math.max(exponent, 0)), Math.max(-exponent, 0));
  }

  merge(other: Scaled): this {
    this.count += other.count;
    return this.addUnits(other.units, other.scale);
  }

  /** Leaves `count` as it is. */
  addUnits(units: Integer, scale: number): this {
    if (scale > this.scale) {
      this.units = shifted(this.units, scale - this.scale);
      this.scale = scale;
    }
    this.units = addIntegers(this.units, shifted(units, this.scale - scale));
    return this;
  }
}
