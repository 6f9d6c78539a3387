// The exact number types. Each is stored as an integer count of units of 10^-scale.

import type { Page } from '../bytes/page.js';
import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { EXACT_LIMIT } from '../kernels/layouts.js';
import { BadValue, mismatch, show } from '../support/errors.js';
import type { CellStyle } from './cell-style.js';
import { hashInteger, type Integer, narrow, readInteger, writeInteger, writeSafeInteger } from './integer-codec.js';
import { Digits, formatUnits, plainNumber, rescale, toNumeral } from './numerals.js';
import { POWERS_OF_TEN, parseShortNumber } from './short-number.js';
import { Type } from './type.js';

/** Up to this scale, the units of any integer of ten digits are below that limit. */
const SMALL_SCALE = 5;
const SHORT_INTEGER = /^\d{1,10}$/;

export abstract class ExactType<Out, In = Out> extends Type<Out, In> {
  abstract readonly scale: number;

  /** Throws when `Out` cannot hold the number exactly. */
  abstract fromUnits(units: Integer): Out;

  toUnits(value: unknown): Integer {
    return typeof value === 'bigint' ? narrow(value) : (value as number);
  }

  hash(from: Reader): number {
    return hashInteger(readInteger(from));
  }

  parseText(text: string, style: CellStyle): Out {
    const plain = plainNumber(text, style);
    if (plain === undefined) throw mismatch(this.expected, text);
    if (SHORT_INTEGER.test(plain) && this.scale <= SMALL_SCALE) return this.fromUnits(Number(plain) * 10 ** this.scale);
    const { units, exact } = rescale(toNumeral(plain), this.scale);
    if (exact) return this.fromUnits(narrow(units));
    throw mismatch(this.scale === 0 ? 'an integer' : `a number with at most ${this.scale} decimals`, text);
  }
}

export class IntType extends ExactType<number> {
  readonly expected = 'an integer';
  readonly scale = 0;

  write(out: Writer, value: unknown): void {
    writeSafeInteger(out, Number.isSafeInteger(value) ? (value as number) : this.fromOther(value));
  }

  read(from: Reader): number {
    return readInteger(from) as number;
  }

  override parse(page: Page, start: number, end: number, style: CellStyle): number | null {
    const value = parseShortNumber(page.bytes, start, end, 0, style);
    return Number.isNaN(value) ? super.parse(page, start, end, style) : value;
  }

  override acceptPresent(value: unknown, style: CellStyle): number | null {
    return Number.isSafeInteger(value) ? (value as number) : super.acceptPresent(value, style);
  }

  fromUnits(units: Integer): number {
    if (typeof units === 'number') return units;
    throw new BadValue(`${show(units)} does not fit t.int, which ends at ±${Number.MAX_SAFE_INTEGER}; use t.bigint`);
  }

  private fromOther(value: unknown): number {
    if (!Number.isInteger(value)) throw mismatch(this.expected, value);
    return this.fromUnits(BigInt(value as number));
  }
}

export class BigIntType extends ExactType<bigint, bigint | number> {
  readonly expected = 'an integer';
  readonly scale = 0;

  write(out: Writer, value: unknown): void {
    if (typeof value !== 'bigint' && !Number.isSafeInteger(value)) throw mismatch('a bigint or a safe integer', value);
    writeInteger(out, value as Integer);
  }

  read(from: Reader): bigint {
    return BigInt(readInteger(from));
  }

  override parseText(text: string, style: CellStyle): bigint {
    return /^-?\d{1,100}$/.test(text) ? BigInt(text) : super.parseText(text, style);
  }

  override acceptPresent(value: unknown, style: CellStyle): bigint | null {
    if (typeof value === 'number' && !Number.isSafeInteger(value)) throw mismatch('a bigint or a safe integer', value);
    return super.acceptPresent(value, style);
  }

  fromUnits(units: Integer): bigint {
    return BigInt(units);
  }
}

/** Below so many units, a float is within 0.001 of a unit of its printed digits. Only near a half can they round apart. */
const PRECISE_UNITS = 1e12;
const CLEAR_OF_HALF = 0.499;

export class DecimalType extends ExactType<number> {
  readonly expected = 'a number';
  private readonly factor: number;

  constructor(readonly scale: number) {
    super();
    this.factor = POWERS_OF_TEN[scale]!;
  }

  write(out: Writer, value: unknown): void {
    const isSmallWhole = typeof value === 'number' && (value | 0) === value && this.scale <= SMALL_SCALE;
    if (isSmallWhole) writeSafeInteger(out, value * this.factor);
    else writeInteger(out, this.toUnits(value));
  }

  read(from: Reader): number {
    return this.nearest(readInteger(from));
  }

  /** Whole numbers hash as `t.int` does. Their units would all be even, and crowd into a few partitions. */
  override hash(from: Reader): number {
    const units = readInteger(from);
    return hashInteger(typeof units === 'number' && units % this.factor === 0 ? units / this.factor : units);
  }

  override parse(page: Page, start: number, end: number, style: CellStyle): number | null {
    const value = parseShortNumber(page.bytes, start, end, this.scale, style);
    return Number.isNaN(value) ? super.parse(page, start, end, style) : value;
  }

  fromUnits(units: Integer): number {
    const value = this.nearest(units);
    if (Number.isFinite(value) && this.toUnits(value) === units) return value;
    throw new BadValue(`${formatUnits(units, this.scale)} has more digits than a JavaScript number holds exactly`);
  }

  override printer(inColumn: boolean): (value: number) => unknown {
    return (value) =>
      Number.isSafeInteger(value) && !inColumn
        ? value
        : new Digits(formatUnits(this.toUnits(value), this.scale, inColumn));
  }

  private nearest(units: Integer): number {
    return typeof units === 'number' ? units / this.factor : Number(`${units}e-${this.scale}`);
  }

  override toUnits(value: unknown): Integer {
    if (typeof value === 'number') {
      const scaled = value * this.factor;
      const units = Math.floor(scaled + 0.5);
      if (Math.abs(scaled) < PRECISE_UNITS && Math.abs(scaled - units) < CLEAR_OF_HALF) return units;
      if (units / this.factor === value && Math.abs(units) < EXACT_LIMIT) return units;
    }
    if (!Number.isFinite(value)) throw mismatch(this.expected, value);
    return narrow(rescale(toNumeral(String(value)), this.scale).units);
  }
}
