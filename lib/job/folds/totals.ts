import type { Reader } from '../../bytes/reader.js';
import { BadValue, mismatch, UsageError } from '../../support/errors.js';
import { DynamicType } from '../../types/any.js';
import { ExactType } from '../../types/exact.js';
import { FloatType } from '../../types/float.js';
import { addIntegers, type Integer, readInteger, writeInteger, writeSafeInteger } from '../../types/integer-codec.js';
import { NumeralType } from '../../types/numeral-type.js';
import { type Digits, nearestFloat } from '../../types/numerals.js';
import { Scaled } from '../../types/scaled.js';
import { FloatTotal } from './float-total.js';
import { Fold, type Folding, type Numeric, type Same } from './fold.js';
import { cellsOf, type FoldSource } from './source.js';
import { FRACTION_SCALE } from './totals-plan.js';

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
      fromCells: cellsOf(source, (cell) => {
        const [count, total] = [cell('count'), cell('total')];
        return (cells, at) => (cells[at + count] === 0 ? NONE : cells[at + total]!);
      }),
    },
  };
}

/** The float nearest to `units` × 10^-`scale` / `count`. */
export function exactMean(units: Integer, scale: number, count: number): number {
  const divisor = count * 10 ** scale;
  if (typeof units === 'number' && Number.isSafeInteger(divisor)) return units / divisor;
  return nearestFloat(BigInt(units), BigInt(count) * 10n ** BigInt(scale));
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
      fromCells: cellsOf(source, (cell) => {
        const [count, total] = [cell('count'), cell('total')];
        return (cells, at) => ({ total: cells[at + total]!, count: cells[at + count]! });
      }),
    },
  };
}

function numeralFolding(
  source: FoldSource,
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
      fromCells: cellsOf(source, (cell) => {
        const [count, total, fraction] = [cell('count'), cell('total'), cell('fraction')];
        return (cells, at) => {
          const state = new Scaled().addUnits(cells[at + total]!, 0);
          state.count = cells[at + count]!;
          return cells[at + fraction] === 0 ? state : state.addUnits(cells[at + fraction]!, FRACTION_SCALE);
        };
      }),
    },
  };
}

export function checkNumeric(source: FoldSource, fold: string): void {
  const { type } = source;
  if ([ExactType, FloatType, NumeralType, DynamicType].some((kind) => type instanceof kind)) return;
  throw new UsageError(`${fold} needs numbers, but each value is ${type.expected}`);
}

function floatFolding(source: FoldSource, finish: (total: FloatTotal) => number): Folding<FloatTotal> {
  return {
    init: () => new FloatTotal(),
    step(total, from: Reader) {
      const value = source.value(from);
      if (typeof value === 'number') return total.add(value);
      if (value === null) return total;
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
    },
  };
}

/** The exact total. For floats, the float nearest to it. */
export const sum: Fold<number | bigint | Digits, Same> = new Fold((source) => {
  checkNumeric(source, 'sum');
  if (source.type instanceof ExactType) return exactSum(source, source.type);
  if (source.type instanceof NumeralType)
    return numeralFolding(source, (total) => total.value, source.type.optional().printer(false));
  return floatFolding(source, (total) => {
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
    return numeralFolding(source, ({ units, scale, count }) => exactMean(units, scale, count));
  return floatFolding(source, (total) => total.over(total.count));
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
      fromCells: cellsOf(source, (cell) => {
        const counted = cell('count');
        return (cells, at) => cells[at + counted]!;
      }),
    },
  }),
);
