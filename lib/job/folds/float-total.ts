import type { Reader } from '../../bytes/reader.js';
import type { Writer } from '../../bytes/writer.js';
import { floatHalves, readFloat, writeFloat } from '../../types/float.js';
import type { Integer } from '../../types/integer-codec.js';
import { readInteger, writeSafeInteger } from '../../types/integer-codec.js';
import { nearestFloat } from '../../types/numerals.js';

/** Every finite float is a whole number of 2^-1074. */
export const UNIT_BITS = 1074n;
/** Sums of floats below this cannot overflow. Larger ones are scaled down by it, which loses nothing. */
const HUGE = 2 ** 512;
const HUGE_BITS = 512n;

export function inUnits(value: number): bigint {
  const [high, low] = floatHalves(value);
  const exponent = (high >>> 20) & 0x7ff;
  const significand = BigInt(((high & 0xfffff) + (exponent > 0 ? 0x100000 : 0)) * 2 ** 32 + (low >>> 0));
  return (high < 0 ? -significand : significand) << BigInt(Math.max(exponent - 1, 0));
}

/** Adds to floats that do not overlap and whose exact sum is the total, as in Shewchuk's expansions. */
function addExactly(parts: number[], value: number): void {
  let carry = value;
  let kept = 0;
  for (let i = 0; i < parts.length; i++) {
    const part = parts[i]!;
    const rounded = carry + part;
    const lost = Math.abs(carry) < Math.abs(part) ? carry - (rounded - part) : part - (rounded - carry);
    if (lost !== 0) parts[kept++] = lost;
    carry = rounded;
  }
  parts[kept++] = carry;
  if (parts.length !== kept) parts.length = kept;
}

/** The exact sum of some floats, which therefore does not depend on their order. */
export class FloatTotal {
  count = 0;
  allIntegers = true;
  private readonly parts: number[] = [];
  private hugeParts: number[] | undefined = undefined;
  /** The sum of the infinities and NaNs. */
  private special = 0;

  static read(from: Reader): FloatTotal {
    const total = new FloatTotal();
    const readParts = (): number[] => Array.from({ length: readInteger(from) as number }, () => readFloat(from));
    total.count = readInteger(from) as number;
    total.allIntegers = readInteger(from) === 1;
    total.parts.push(...readParts());
    total.hugeParts = readParts();
    total.special = readFloat(from);
    return total;
  }

  /** The sum of integers, each of whose units is `bits` binary places smaller than those of the one before. */
  static ofParts(parts: readonly Integer[], bits: number): FloatTotal {
    const total = new FloatTotal();
    for (const [index, part] of parts.entries()) {
      const nearest = Number(part);
      if (part !== 0) addExactly(total.parts, nearest * 2 ** (-bits * index));
      if (typeof part === 'bigint') addExactly(total.parts, Number(part - BigInt(nearest)) * 2 ** (-bits * index));
    }
    if (total.parts.length === 0) total.parts.push(0);
    return total;
  }

  write(out: Writer): void {
    writeSafeInteger(out, this.count);
    writeSafeInteger(out, Number(this.allIntegers));
    for (const parts of [this.parts, this.hugeParts ?? []]) {
      writeSafeInteger(out, parts.length);
      for (const part of parts) writeFloat(out, part);
    }
    writeFloat(out, this.special);
  }

  add(value: number): this {
    this.count++;
    if (!Number.isSafeInteger(value)) this.allIntegers = false;
    if (Math.abs(value) < HUGE) addExactly(this.parts, value);
    else if (Number.isFinite(value)) this.addHuge(value / HUGE);
    else this.special += value;
    return this;
  }

  merge(other: FloatTotal): this {
    this.count += other.count;
    this.allIntegers &&= other.allIntegers;
    this.special += other.special;
    for (const part of other.parts) addExactly(this.parts, part);
    for (const part of other.hugeParts ?? []) this.addHuge(part);
    return this;
  }

  /** The float nearest to the total divided by `divisor`. */
  over(divisor: number): number {
    if (this.special !== 0) return this.special;
    if (this.parts.length === 1 && !this.hugeParts?.length) return this.parts[0]! / divisor;
    const sum = (parts: number[] = []): bigint => parts.reduce((total, part) => total + inUnits(part), 0n);
    return nearestFloat(sum(this.parts) + (sum(this.hugeParts) << HUGE_BITS), BigInt(divisor) << UNIT_BITS);
  }

  private addHuge(scaled: number): void {
    this.hugeParts ??= [];
    addExactly(this.hugeParts, scaled);
  }
}
