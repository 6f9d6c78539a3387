// Folds that keep some of the values. Among equals they keep the earliest.

import type { Reader } from '../../bytes/reader.js';
import { detach } from '../../bytes/slice.js';
import { valueAt } from '../../formats/input/json/json-paths.js';
import { FROM_GREATEST, FROM_LEAST, MEASURE_GREATEST, MEASURE_LEAST, MEASURE_SEEN } from '../../kernels/layouts.js';
import { show, UsageError } from '../../support/errors.js';
import { DynamicType } from '../../types/any.js';
import { formatDay } from '../../types/calendar.js';
import { BigIntType, ExactType } from '../../types/exact.js';
import { FloatType } from '../../types/float.js';
import { readInteger, writeSafeInteger } from '../../types/integer-codec.js';
import { NumeralType } from '../../types/numeral-type.js';
import { compareValues } from '../../types/order.js';
import { DateType, TimestampType } from '../../types/time.js';
import type { AnyType } from '../../types/type.js';
import { type By, Fold, type Folding, type Many, type Ranking, type Same } from './fold.js';
import { type FoldSource, keeper, totalsOf } from './source.js';
import { WHOLE_VALUE } from './totals-plan.js';

type FieldName = string | number;
type Having<F extends FieldName> = { readonly [N in F]: unknown };
type Challenge = (kept: unknown, from: Reader) => unknown;

/** About how much memory a number takes in a state. */
const NUMBER_WEIGHT = 24;
/** A list of more numbers than this is no small state. */
const MOST_SMALL = 100;

interface Choice {
  /** Neither is null. */
  replaces(later: unknown, kept: unknown): boolean;
  /** Where it is cheaper than decoding each value for `replaces`. */
  challenge?: Challenge;
  anyOrder?: boolean;
  ranking: Ranking | undefined;
}

function rankingBy({ place }: FoldSource, prefers: Ranking['prefers'], most = 1): Ranking | undefined {
  return place === undefined ? undefined : { place, prefers, most };
}

function choosing(source: FoldSource, { replaces, anyOrder = false, ranking, ...choice }: Choice): Folding {
  const read = keeper(source);
  const type = source.type.optional();
  const winner = (kept: unknown, later: unknown): unknown =>
    later !== null && (kept === null || replaces(later, kept)) ? later : null;
  const { challenge = (kept, from) => winner(kept, read(from)) } = choice;
  return {
    init: () => null,
    step: (kept, from) => challenge(kept, from) ?? kept,
    finish: (kept) => kept,
    print: type.printer(false),
    ranking,
    partials: {
      merge: (kept, later) => winner(kept, later) ?? kept,
      challenge,
      write: (out, kept) => type.write(out, kept, false),
      read: (from) => (type.holdsSlices ? detach(type.read(from, false)) : type.read(from, false)),
      anyOrder,
      weight: anyOrder ? NUMBER_WEIGHT : 96,
      givesValue: true,
    },
  };
}

/** How a cell's number becomes a value again. Undefined for a type whose values are not small numbers. */
function valueOfCell(type: AnyType): ((cell: number) => unknown) | undefined {
  if (type instanceof DateType) return formatDay;
  if (type instanceof BigIntType) return BigInt;
  return [ExactType, FloatType, NumeralType, TimestampType].some((kind) => type instanceof kind)
    ? (cell) => cell
    : undefined;
}

/** Totals do not know when a number came, so it wins a tie with a bigint wherever it is. */
function isNumberForBigInt(later: unknown, kept: unknown): boolean {
  return typeof kept === 'bigint' && typeof later === 'number';
}

function extreme(sign: 1 | -1): Fold<unknown, Same> {
  return new Fold((source) => {
    const toValue = valueOfCell(source.type);
    const folding = choosing(source, {
      replaces: (later, kept) => (sign * compareValues(later, kept) || Number(isNumberForBigInt(later, kept))) > 0,
      anyOrder: !!toValue,
      ranking: rankingBy(source, sign > 0 ? 'greatest' : 'least'),
    });
    // Of untyped values, the totals take those that are numbers.
    const fromCell = source.type.constructor === DynamicType ? Number : toValue;
    const fromTotals =
      fromCell &&
      totalsOf(source, ({ indexOf }, field) => {
        const total = indexOf(field, sign > 0 ? MEASURE_GREATEST : MEASURE_LEAST);
        return {
          stateOf: (totals) => (Number.isNaN(totals[total]) ? null : fromCell(totals[total] as number)),
          results: [{ source: sign > 0 ? FROM_GREATEST : FROM_LEAST, field, count: -1, total }],
        };
      });
    return { ...folding, partials: { ...folding.partials!, fromTotals } };
  });
}

/** Gives a value whose field beats that of `rival`, or any if there is no rival. Of a loser, only the field is decoded. */
function challengeBy(source: FoldSource, field: FieldName, sign: 1 | -1): Challenge {
  const [readField, read, path] = [keeper(source.field(field)), keeper(source), String(field)];
  return (rival, from) => {
    const start = from.at;
    const rank = readField(from);
    if (rank === null || (rival !== null && sign * compareValues(rank, valueAt(rival, path)) <= 0)) return null;
    from.at = start;
    return read(from);
  };
}

function byField(field: FieldName): (a: unknown, b: unknown) => number {
  const path = String(field);
  return (a, b) => compareValues(valueAt(a, path), valueAt(b, path));
}

function extremeBy<F extends FieldName>(field: F, sign: 1 | -1): Fold<Having<F>, By<F>> {
  const compare = byField(field);
  return new Fold((source) =>
    choosing(source, {
      replaces: (later, kept) => sign * compare(later, kept) > 0,
      challenge: challengeBy(source, field, sign),
      ranking: rankingBy(source.field(field), sign > 0 ? 'greatest' : 'least'),
    }),
  );
}

export const min: Fold<unknown, Same> = extreme(-1);
export const max: Fold<unknown, Same> = extreme(1);
/** The first value in the group's order, which for equal keys is the input's. */
export const first: Fold<unknown, Same> = new Fold((source) => {
  const read = keeper(source);
  const folding = choosing(source, {
    replaces: () => false,
    challenge: (kept, from) => (kept === null ? read(from) : null),
    ranking: rankingBy(source, 'first'),
  });
  // So that the folds beside it can have totals. Its own value is in the pair that is left out of those.
  const fromTotals = totalsOf(source, ({ indexOf }, field) => {
    indexOf(field, MEASURE_SEEN);
    return { stateOf: () => null, results: [] };
  });
  return source.place === WHOLE_VALUE ? folding : { ...folding, partials: { ...folding.partials!, fromTotals } };
});
export const last: Fold<unknown, Same> = new Fold((source) =>
  choosing(source, { replaces: () => true, ranking: rankingBy(source, 'last') }),
);

/** The whole value whose field is least. */
export function minBy<F extends FieldName>(field: F): Fold<Having<F>, By<F>> {
  return extremeBy(field, -1);
}

/** The whole value whose field is greatest. */
export function maxBy<F extends FieldName>(field: F): Fold<Having<F>, By<F>> {
  return extremeBy(field, 1);
}

/** The `n` greatest values, or those whose field is, greatest first. */
export function top(n: number): Fold<unknown, Many>;
export function top<F extends FieldName>(n: number, field: F): Fold<Having<F>, Many>;
export function top(n: number, field?: FieldName): Fold<never, Many> {
  if (!Number.isInteger(n) || n < 1) throw new UsageError(`top: expected a positive whole number, got ${show(n)}`);
  const compare = field === undefined ? compareValues : byField(field);
  const insert = (kept: unknown[], value: unknown): unknown[] => {
    if (value === null || (kept.length === n && compare(value, kept[n - 1]) <= 0)) return kept;
    let [low, high] = [0, kept.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (compare(value, kept[middle]) > 0) high = middle;
      else low = middle + 1;
    }
    kept.splice(low, 0, value);
    if (kept.length > n) kept.pop();
    return kept;
  };
  return new Fold((source): Folding<unknown[]> => {
    const { type } = source;
    const print = type.printer(false);
    const read = keeper(source);
    const challenge: Challenge = field === undefined ? (_, from) => read(from) : challengeBy(source, field, 1);
    // Nothing tells equal numbers apart.
    const anyOrder = field === undefined && n <= MOST_SMALL && valueOfCell(type) !== undefined;
    return {
      init: () => [],
      step: (kept, from) => insert(kept, challenge(kept.length === n ? kept[n - 1] : null, from)),
      finish: (kept) => kept,
      print: print && ((kept: never[]) => kept.map(print)),
      ranking: rankingBy(field === undefined ? source : source.field(field), 'greatest', n),
      partials: {
        merge: (earlier, later) => later.reduce(insert, earlier),
        write(out, kept) {
          writeSafeInteger(out, kept.length);
          for (const value of kept) type.write(out, value, false);
        },
        read: (from) => Array.from({ length: readInteger(from) as number }, () => detach(type.read(from, false))),
        anyOrder,
        weight: 160 + (anyOrder ? n * NUMBER_WEIGHT : 0),
        givesValue: false,
      },
    };
  });
}
