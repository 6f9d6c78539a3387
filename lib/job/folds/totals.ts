import type { Reader } from '../../bytes/reader.js';
import {
  FINE_DIGITS,
  FLOAT_PART_BITS,
  FRACTION_DIGITS,
  FROM_COUNT,
  FROM_MEAN,
  FROM_SUM,
  MEASURE_COARSE,
  MEASURE_COUNT,
  MEASURE_FINE,
  MEASURE_FRACTION,
  MEASURE_HIGH_BITS,
  MEASURE_LOW_BITS,
  MEASURE_NON_INTEGERS,
  MEASURE_UNITS,
  MEASURE_WHOLE,
} from '../../kernels/layouts.js';
import { BadValue, mismatch, UsageError } from '../../support/errors.js';
import { DynamicType } from '../../types/any.js';
import { ExactType } from '../../types/exact.js';
import { FloatType } from '../../types/float.js';
import { addIntegers, type Integer, readInteger, writeInteger, writeSafeInteger } from '../../types/integer-codec.js';
import { NumeralType } from '../../types/numeral-type.js';
import { bigPowerOfTen, type Digits, nearestFloat } from '../../types/numerals.js';
import { Scaled } from '../../types/scaled.js';
import { FloatTotal } from './float-total.js';
import { Fold, type Folding, type Numeric, type Same } from './fold.js';
import type { FoldSource } from './source.js';
import { totalsOf } from './source.js';
import type { Totals } from './totals-plan.js';

/** No values yet. Unlike null, it lets an array of totals hold them unboxed. */
const NONE = Number.NaN;

function addUnits(total: Integer, units: Integer): Integer {
  if (Number.isNaN(total)) return units;
  return Number.isNaN(units) ? total : addIntegers(total, units);
}

function exactSum(source: FoldSource, type: ExactType<unknown>): Folding<Integer> {
  const { units } = source;
  return {
    init: () => NONE,
    step: (total, from) => addUnits(total, units(from) ?? NONE),
    finish: (total) => (Number.isNaN(total) ? null : type.fromUnits(total)),
    print: type.optional().printer(false),
    partials: {
      merge: addUnits,
      write(out, total) {
        out.byte(Number(!Number.isNaN(total)));
        if (!Number.isNaN(total)) writeInteger(out, total);
      },
      read: (from) => (from.bytes[from.at++] === 1 ? readInteger(from) : NONE),
      anyOrder: true,
      weight: 8,
      givesValue: true,
      fromTotals: totalsOf(source, ({ indexOf, countIfNullable }, field) => {
        const [count, total] = [countIfNullable(field), indexOf(field, MEASURE_UNITS)];
        const stateOf = (totals: Totals): Integer => (count >= 0 && totals[count] === 0 ? NONE : totals[total]!);
        return { stateOf, results: [{ source: FROM_SUM, field, count, total }] };
      }),
    },
  };
}

/** The float nearest to `units` × 10^-`scale` / `count`. */
function exactMean(units: Integer, scale: number, count: number): number {
  const divisor = count * 10 ** scale;
  if (typeof units === 'number' && Number.isSafeInteger(divisor)) return units / divisor;
  return nearestFloat(BigInt(units), BigInt(count) * bigPowerOfTen(scale));
}

interface Average {
  total: Integer;
  count: number;
}

function exactAverage(source: FoldSource, { scale }: ExactType<unknown>): Folding<Average> {
  const { units } = source;
  const add = (average: Average, total: Integer, count: number): Average => {
    average.total = addIntegers(average.total, total);
    average.count += count;
    return average;
  };
  return {
    init: () => ({ total: 0, count: 0 }),
    step(average, from) {
      const value = units(from);
      return value === null ? average : add(average, value, 1);
    },
    finish: ({ total, count }) => (count === 0 ? null : exactMean(total, scale, count)),
    partials: {
      merge: (earlier, later) => add(earlier, later.total, later.count),
      write(out, average) {
        writeInteger(out, average.total);
        writeSafeInteger(out, average.count);
      },
      read: (from) => ({ total: readInteger(from), count: readInteger(from) as number }),
      anyOrder: true,
      weight: 64,
      givesValue: false,
      fromTotals: totalsOf(source, ({ indexOf }, field) => {
        const [count, total] = [indexOf(field, MEASURE_COUNT), indexOf(field, MEASURE_UNITS)];
        const stateOf = (totals: Totals): Average => ({ total: totals[total]!, count: totals[count] as number });
        return { stateOf, results: [{ source: FROM_MEAN, field, count, total }] };
      }),
    },
  };
}

function numeralFolding(
  source: FoldSource,
  result: number,
  finish: (total: Scaled) => unknown,
  print?: Folding['print'],
): Folding<Scaled> {
  return {
    init: () => new Scaled(),
    step(total, from) {
      const value = source.value(from);
      return value === null ? total : total.add(value);
    },
    finish: (total) => (total.count === 0 ? null : finish(total)),
    print,
    partials: {
      merge: (earlier, later) => earlier.merge(later),
      write: (out, total) => total.write(out),
      read: Scaled.read,
      anyOrder: true,
      weight: 56,
      givesValue: false,
      fromTotals: totalsOf(source, ({ indexOf, hasFewDecimals }, field) => {
        const [count, total] = [indexOf(field, MEASURE_COUNT), indexOf(field, MEASURE_WHOLE)];
        const fraction = indexOf(field, hasFewDecimals ? MEASURE_FRACTION : MEASURE_COARSE);
        const fine = hasFewDecimals ? -1 : indexOf(field, MEASURE_FINE);
        const stateOf = (totals: Totals): Scaled => {
          const state = new Scaled().addUnits(totals[total]!, 0);
          state.count = totals[count] as number;
          if (totals[fraction] !== 0) state.addUnits(totals[fraction]!, FRACTION_DIGITS);
          return fine >= 0 && totals[fine] ? state.addUnits(totals[fine], FRACTION_DIGITS + FINE_DIGITS) : state;
        };
        return { stateOf, results: [{ source: result, field, count, total, fraction, lowBits: fine }] };
      }),
    },
  };
}

export function checkNumeric(source: FoldSource, fold: string): void {
  const { type } = source;
  if ([ExactType, FloatType, NumeralType, DynamicType].some((kind) => type instanceof kind)) return;
  throw new UsageError(`${fold} needs numbers, but each value is ${type.expected}`);
}

function floatFolding(source: FoldSource, result: number, finish: (total: FloatTotal) => number): Folding<FloatTotal> {
  return {
    init: () => new FloatTotal(),
    step(total, from: Reader) {
      const value = source.value(from);
      if (typeof value === 'number') return total.add(value);
      if (value === null) return total;
      if (typeof value === 'bigint') throw new BadValue(`${value} is a bigint; to add those, declare value: t.bigint`);
      throw mismatch('a number to add', value);
    },
    finish: (total) => (total.count === 0 ? null : finish(total)),
    partials: {
      merge: (earlier, later) => earlier.merge(later),
      write: (out, total) => total.write(out),
      read: FloatTotal.read,
      anyOrder: true,
      weight: 160,
      givesValue: false,
      fromTotals: totalsOf(source, ({ indexOf }, field) => {
        const [count, total] = [indexOf(field, MEASURE_COUNT), indexOf(field, MEASURE_WHOLE)];
        const [fraction, lowBits] = [indexOf(field, MEASURE_HIGH_BITS), indexOf(field, MEASURE_LOW_BITS)];
        const nonIntegers = source.type instanceof FloatType ? -1 : indexOf(field, MEASURE_NON_INTEGERS);
        const stateOf = (totals: Totals): FloatTotal => {
          const state = FloatTotal.ofParts([totals[total]!, totals[fraction]!, totals[lowBits]!], FLOAT_PART_BITS);
          return Object.assign(state, {
            count: totals[count],
            allIntegers: nonIntegers >= 0 && totals[nonIntegers] === 0,
          });
        };
        return { stateOf, results: [{ source: result, field, count, total, fraction, lowBits }] };
      }),
    },
  };
}

/** The exact total. For floats, the float nearest to it. */
export const sum: Fold<number | bigint | Digits, Same> = new Fold((source) => {
  checkNumeric(source, 'sum');
  if (source.type instanceof ExactType) return exactSum(source, source.type);
  if (source.type instanceof NumeralType)
    return numeralFolding(source, FROM_SUM, (total) => total.value, source.type.optional().printer(false));
  return floatFolding(source, FROM_SUM, (total) => {
    const result = total.over(1);
    if (source.type instanceof FloatType || !total.allIntegers || Number.isSafeInteger(result)) return result;
    throw new BadValue(
      `a total near ${result} is too large for a number to hold exactly; declare the value as t.bigint`,
    );
  });
});

/** The float nearest to the exact total over the count. */
export const mean: Fold<number | bigint | Digits, Numeric> = new Fold((source) => {
  checkNumeric(source, 'mean');
  if (source.type instanceof ExactType) return exactAverage(source, source.type);
  if (source.type instanceof NumeralType)
    return numeralFolding(source, FROM_MEAN, ({ units, scale, count }) => exactMean(units, scale, count));
  return floatFolding(source, FROM_MEAN, (total) => total.over(total.count));
});

/** How many values are not null. */
export const count: Fold<unknown, number> = new Fold(
  (source): Folding<number> => ({
    init: () => 0,
    step: (total, from) => (source.value(from) === null ? total : total + 1),
    finish: (total) => total,
    partials: {
      merge: (earlier, later) => earlier + later,
      write: writeSafeInteger,
      read: (from) => readInteger(from) as number,
      anyOrder: true,
      weight: 8,
      givesValue: false,
      fromTotals: totalsOf(source, ({ indexOf }, field) => {
        const count = indexOf(field, MEASURE_COUNT);
        return {
          stateOf: (totals) => totals[count] as number,
          results: [{ source: FROM_COUNT, field, count, total: -1 }],
        };
      }),
    },
  }),
);
