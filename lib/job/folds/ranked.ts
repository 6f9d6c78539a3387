// Folds that need a group's values in order. A large group is sorted on disk.

import type { Reader } from '../../bytes/reader.js';
import { mismatch, show, UsageError } from '../../support/errors.js';
import { CompositeType } from '../../types/composite.js';
import { ExactType } from '../../types/exact.js';
import type { Integer } from '../../types/integer-codec.js';
import { addIntegers, multiplyIntegers, narrow } from '../../types/integer-codec.js';
import { NumeralType } from '../../types/numeral-type.js';
import type { Digits } from '../../types/numerals.js';
import { bigPowerOfTen, nearestFloat } from '../../types/numerals.js';
import { numeralOf, Scaled } from '../../types/scaled.js';
import { t } from '../../types/t.js';
import type { AnyType } from '../../types/type.js';
import { inUnits, UNIT_BITS } from './float-total.js';
import type { NewBag } from './fold.js';
import { type Bag, Fold, type Folding, type Numeric } from './fold.js';
import type { Pack } from './pack.js';
import type { FoldSource } from './source.js';
import { checkNumeric } from './totals.js';

/** Stored values are copied as they are, where that form sorts by value. Others are stored again, as a key would be. */
function bagged(source: FoldSource, newBag: NewBag, finish: (bag: Bag) => unknown): Folding<Bag> {
  const { type } = source;
  const stored = type instanceof CompositeType ? undefined : source.stored;
  const addStored = (bag: Bag, from: Reader): Bag => {
    if (stored!.seek && !stored!.seek(from)) return bag;
    const start = from.at;
    if (stored!.last) from.at = from.end;
    else type.skip(from, false);
    bag.addStored(from.bytes, start, from.at);
    return bag;
  };
  const add = (bag: Bag, from: Reader): Bag => {
    const value = source.value(from);
    if (value === null) return bag;

    bag.add(value);
    return bag;
  };
  const keyType = type.forKey();
  return {
    init: () => newBag(keyType, stored?.last ?? true),
    step: stored ? addStored : add,
    finish,
    isUnordered: true,
  };
}

/** The value that lies `part` of `whole` of the way from `low` to `high`. `whole` is a power of ten. */
function between(type: AnyType, low: unknown, high: unknown, part: Integer, whole: Integer): unknown {
  const weighted = (a: Integer, b: Integer): Integer =>
    addIntegers(multiplyIntegers(a, addIntegers(whole, -part)), multiplyIntegers(b, part));
  if (type instanceof NumeralType) {
    const a = new Scaled().add(low);
    const b = new Scaled().add(high).addUnits(0, a.scale);
    return numeralOf(weighted(a.addUnits(0, b.scale).units, b.units), b.scale + String(whole).length - 1);
  }
  if (type instanceof ExactType)
    return nearestFloat(
      BigInt(weighted(type.toUnits(low), type.toUnits(high))),
      BigInt(whole) * bigPowerOfTen(type.scale),
    );
  const [a, b] = [low as number, high as number];
  if (!Number.isFinite(a) || !Number.isFinite(b)) return part === 0 ? a : a + b;
  return nearestFloat(BigInt(weighted(inUnits(a), inUnits(b))), BigInt(whole) << UNIT_BITS);
}

function ranked(p: number, name: string): Fold<number | bigint | Digits, Numeric> {
  const { units, scale } = new Scaled().add(p);
  const whole = bigPowerOfTen(scale + 2);
  return new Fold((source, newBag) => {
    checkNumeric(source, name);
    const finish = (bag: Bag): unknown => {
      const rank = BigInt(units) * BigInt(Math.max(bag.size - 1, 0));
      const below = Number(rank / whole);
      const part = narrow(rank % whole);
      const [low, high] = bag.valuesAt(below, below + Number(part > 0));
      return bag.size === 0 ? null : between(source.type, low, high, part, narrow(whole));
    };
    const step = (bag: Bag, from: Reader): Bag => {
      const value = source.value(from);
      if (value === null) return bag;
      if (typeof value !== 'number' && source.type === t.any) throw mismatch('a number', value);
      bag.addNumber(value);
      return bag;
    };
    const keyType = source.type.forKey();
    const { column } = source;
    const stepPack = (bag: Bag, pack: Pack): Bag => {
      bag.addColumn(pack, column!);
      return bag;
    };
    return {
      init: () => newBag(keyType, true),
      step,
      ...(column !== undefined && { stepPack }),
      finish,
      isUnordered: true,
    };
  });
}

/** The value that `p` percent of the way through the sorted values would have, on a line between its two neighbours. */
export function percentile(p: number): Fold<number | bigint | Digits, Numeric> {
  if (typeof p === 'number' && p >= 0 && p <= 100) return ranked(p, 'percentile');
  throw new UsageError(`percentile: expected a number from 0 to 100, got ${show(p)}`);
}

/** The middle value, or the mean of the middle two. */
export const median: Fold<number | bigint | Digits, Numeric> = ranked(50, 'median');

/** How many different values there are. */
export const distinct: Fold<unknown, number> = new Fold((source, newBag) => ({
  ...bagged(source, newBag, (bag) => bag.countDistinct()),
  ignoresRepeats: true,
}));
