// Folds that need a group's values in order. A large group is sorted on disk.

import { mismatch } from '../../support/errors.js';
import { ExactType } from '../../types/exact.js';
import { addIntegers } from '../../types/integer-codec.js';
import { NumeralType } from '../../types/numeral-type.js';
import type { Digits } from '../../types/numerals.js';
import { compareValues } from '../../types/order.js';
import { Scaled } from '../../types/scaled.js';
import { t } from '../../types/t.js';
import type { AnyType } from '../../types/type.js';
import { FloatTotal } from './float-total.js';
import { type Bag, Fold, type Folding, type Numeric } from './fold.js';
import { type FoldSource, keeper } from './source.js';
import { checkNumeric, exactMean } from './totals.js';

function bagged(source: FoldSource, newBag: (type: AnyType) => Bag, finish: (bag: Bag) => unknown): Folding<Bag> {
  const read = keeper(source);
  const type = source.type.forKey();
  return {
    init: () => newBag(type),
    step(bag, from) {
      const value = read(from);
      if (value !== null) bag.add(value);
      return bag;
    },
    finish,
  };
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
  return bagged(source, newBag, (bag) => {
    let [low, high, rank]: [unknown, unknown, number] = [null, null, 0];
    for (const value of bag.sorted()) {
      if (typeof value !== 'number' && source.type === t.any) throw mismatch('a number', value);
      if (rank === Math.floor((bag.size - 1) / 2)) low = value;
      if (rank++ === Math.floor(bag.size / 2)) high = value;
    }
    return low === null ? null : halfway(source.type, low, high);
  });
});

/** How many different values there are. */
export const distinct: Fold<unknown, number> = new Fold((source, newBag) =>
  bagged(source, newBag, (bag) => {
    let different = 0;
    let previous: unknown = null;
    for (const value of bag.sorted()) {
      if (compareValues(value, previous) !== 0) different++;
      previous = value;
    }
    return different;
  }),
);
