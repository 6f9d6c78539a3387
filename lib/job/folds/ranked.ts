// Folds that need a group's values in order. A large group is sorted on disk.

import type { Reader } from '../../bytes/reader.js';
import { mismatch } from '../../support/errors.js';
import { CompositeType } from '../../types/composite.js';
import { ExactType } from '../../types/exact.js';
import { addIntegers } from '../../types/integer-codec.js';
import { NumeralType } from '../../types/numeral-type.js';
import type { Digits } from '../../types/numerals.js';
import { Scaled } from '../../types/scaled.js';
import { t } from '../../types/t.js';
import type { AnyType } from '../../types/type.js';
import { FloatTotal } from './float-total.js';
import type { NewBag } from './fold.js';
import { type Bag, Fold, type Folding, type Numeric } from './fold.js';
import type { FoldSource } from './source.js';
import { checkNumeric, exactMean } from './totals.js';

/** Stored values are copied as they are, where that form sorts by value. Others are stored again, as a key would be. */
function bagged(
  source: FoldSource,
  newBag: NewBag,
  finish: (bag: Bag) => unknown,
  check?: (value: unknown) => void,
): Folding<Bag> {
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
    check?.(value);
    bag.add(value);
    return bag;
  };
  const keyType = type.forKey();
  return { init: () => newBag(keyType, stored?.last ?? true), step: stored ? addStored : add, finish };
}

function halfway(type: AnyType, low: unknown, high: unknown): unknown {
  if (type instanceof NumeralType) return new Scaled().add(low).add(high).halved().value;
  if (type instanceof ExactType) return exactMean(addIntegers(type.toUnits(low), type.toUnits(high)), type.scale, 2);
  return new FloatTotal()
    .add(low as number)
    .add(high as number)
    .over(2);
}

/** The middle value, or the mean of the middle two. */
export const median: Fold<number | bigint | Digits, Numeric> = new Fold((source, newBag) => {
  checkNumeric(source, 'median');
  const middle = (bag: Bag): unknown => {
    const { size } = bag;
    const [low, high] = bag.valuesAt(Math.floor((size - 1) / 2), Math.floor(size / 2));
    return size === 0 ? null : halfway(source.type, low, high);
  };
  return bagged(source, newBag, middle, (value) => {
    if (typeof value !== 'number' && source.type === t.any) throw mismatch('a number', value);
  });
});

/** How many different values there are. */
export const distinct: Fold<unknown, number> = new Fold((source, newBag) =>
  bagged(source, newBag, (bag) => bag.countDistinct()),
);
