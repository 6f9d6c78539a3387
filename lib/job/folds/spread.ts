// The variance comes from exact sums of the values and of their squares, so it does not depend on their order.

import type { Reader } from '../../bytes/reader.js';
import type { Writer } from '../../bytes/writer.js';
import { ExactType } from '../../types/exact.js';
import type { Integer } from '../../types/integer-codec.js';
import type { Digits } from '../../types/numerals.js';
import { bigPowerOfTen, nearestFloat } from '../../types/numerals.js';
import { Scaled } from '../../types/scaled.js';
import { POWERS_OF_TEN } from '../../types/short-number.js';
import { readText, writeText } from '../../types/text.js';
import type { Folding } from './fold.js';
import { Fold } from './fold.js';
import type { Pack } from './pack.js';
import { checkNumeric } from './totals.js';

/** Units below LIMB² are split in two, so that the products of the halves can be added up as numbers. */
const LIMB = 2 ** 20;
const LONG_LIMB = BigInt(LIMB);
const SHORT = LIMB * LIMB;
/** The sums of this many such products are still exact. */
const MOST_PENDING = 4096;

/** Of decimals that are counted in units of 10^-`scale`. A number stands for the digits that it prints as. */
class Moments {
  private count = 0;
  private scale = 0;
  private sum = 0n;
  private squares = 0n;
  /** What is yet to be added to those. */
  private pending = 0;
  private shortSum = 0;
  private highs = 0;
  private mixed = 0;
  private lows = 0;

  static read(from: Reader): Moments {
    const [count, scale, sum, squares] = readText(from, false).split(' ');
    return Object.assign(new Moments(), {
      count: Number(count),
      scale: Number(scale),
      sum: BigInt(sum!),
      squares: BigInt(squares!),
    });
  }

  /** As text, because squares can pass the limit of a stored integer. */
  write(out: Writer): void {
    this.settle(this.scale);
    writeText(out, `${this.count} ${this.scale} ${this.sum} ${this.squares}`, false);
  }

  add(value: unknown): this {
    const factor = POWERS_OF_TEN[this.scale]!;
    const units = typeof value === 'number' ? Math.round(value * factor) : Number.NaN;
    if (Math.abs(units) < SHORT && units / factor === value) return this.addUnits(units, this.scale);
    const exact = new Scaled().add(value);
    return this.addUnits(exact.units, exact.scale);
  }

  /** As `add`, for those of a column that are not null. */
  addColumn(pack: Pack, column: number): this {
    for (let at = this.addShort(pack, column); at < pack.end; at = this.addShort(pack, at + pack.width))
      if (!Number.isNaN(pack.numbers[at])) this.add(pack.numbers[at]);
    return this;
  }

  /** Takes a column's numbers from `start` on, while they are short at this scale. Gives the place of the first one left. */
  private addShort({ numbers, width, end }: Pack, start: number): number {
    const factor = POWERS_OF_TEN[this.scale] ?? Number.NaN;
    let { pending, shortSum, highs, mixed, lows } = this;
    let at = start;
    for (; at < end && pending < MOST_PENDING; at += width, pending++) {
      const units = Math.floor(numbers[at]! * factor + 0.5);
      if (!(Math.abs(units) < SHORT && units / factor === numbers[at])) break;
      const high = Math.trunc(units / LIMB);
      const low = units - high * LIMB;
      shortSum += units;
      highs += high * high;
      mixed += high * low;
      lows += low * low;
    }
    this.count += pending - this.pending;
    this.pending = pending;
    this.shortSum = shortSum;
    this.highs = highs;
    this.mixed = mixed;
    this.lows = lows;
    return at;
  }

  addUnits(units: Integer, scale: number): this {
    if (this.count === 0) this.scale = scale;
    if (scale > this.scale || this.pending === MOST_PENDING) this.settle(Math.max(scale, this.scale));
    this.count++;
    if (typeof units === 'number' && scale === this.scale && Math.abs(units) < SHORT) {
      const high = Math.trunc(units / LIMB);
      const low = units - high * LIMB;
      this.pending++;
      this.shortSum += units;
      this.highs += high * high;
      this.mixed += high * low;
      this.lows += low * low;
    } else {
      const long = BigInt(units) * bigPowerOfTen(this.scale - scale);
      this.sum += long;
      this.squares += long * long;
    }
    return this;
  }

  merge(other: Moments): this {
    const scale = Math.max(this.scale, other.scale);
    this.settle(scale);
    other.settle(scale);
    this.count += other.count;
    this.sum += other.sum;
    this.squares += other.squares;
    return this;
  }

  /** Of a sample, so it takes two values. */
  get variance(): number | null {
    if (this.count < 2) return null;
    this.settle(this.scale);
    const count = BigInt(this.count);
    return nearestFloat(count * this.squares - this.sum * this.sum, count * (count - 1n) * 100n ** BigInt(this.scale));
  }

  /** Adds what is pending, and goes on at a scale that is no less. */
  private settle(scale: number): void {
    this.sum += BigInt(this.shortSum);
    this.squares += (BigInt(this.highs) * LONG_LIMB + BigInt(2 * this.mixed)) * LONG_LIMB + BigInt(this.lows);
    this.pending = this.shortSum = this.highs = this.mixed = this.lows = 0;
    if (scale === this.scale) return;
    const factor = bigPowerOfTen(scale - this.scale);
    this.sum *= factor;
    this.squares *= factor * factor;
    this.scale = scale;
  }
}

function spread(name: string, result: (variance: number) => number): Fold<number | bigint | Digits, number | null> {
  return new Fold((source): Folding<Moments> => {
    checkNumeric(source, name);
    const { type, column } = source;
    return {
      init: () => new Moments(),
      step(moments, from) {
        const value = type instanceof ExactType ? source.units(from) : source.value(from);
        if (value === null) return moments;
        return type instanceof ExactType ? moments.addUnits(value as Integer, type.scale) : moments.add(value);
      },
      ...(column !== undefined && { stepPack: (moments: Moments, pack: Pack) => moments.addColumn(pack, column) }),
      finish: ({ variance }) => (variance === null ? null : result(variance)),
      partials: {
        merge: (earlier, later) => earlier.merge(later),
        write: (out, moments) => moments.write(out),
        read: Moments.read,
        anyOrder: true,
        weight: 240,
        givesValue: false,
      },
    };
  });
}

/** The float nearest to the exact sample variance. With fewer than two values it is null. */
export const variance: Fold<number | bigint | Digits, number | null> = spread('variance', (value) => value);

/** The square root of `variance`. */
export const stddev: Fold<number | bigint | Digits, number | null> = spread('stddev', Math.sqrt);
