import type { Reader } from '../../bytes/reader.js';
import type { Writer } from '../../bytes/writer.js';
import type { Untyped } from '../../types/t.js';
import type { AnyType } from '../../types/type.js';
import type { Pack } from './pack.js';
import type { FoldSource } from './source.js';
import type { FromTotals, Place, TotalsPlanner } from './totals-plan.js';

/** What lets a fold be its own combiner. */
export interface Partials<S> {
  merge(earlier: S, later: S): S;
  write(out: Writer, state: S): void;
  read(from: Reader): S;
  /** Whether states may gather from all over the input: they are small, and order does not matter. */
  readonly anyOrder: boolean;
  /** Where a state is just one of the values: gives the value that `from` spans if that takes its place, or else null. */
  challenge?(kept: S, from: Reader): S | null;
  /** About how much memory a state takes. */
  readonly weight: number;
  /** Whether `finish` gives a value that can stand for those it came from. */
  readonly givesValue: boolean;
  /** Where a state can be made from a kernel's totals, this asks for them. */
  readonly fromTotals?: ((planner: TotalsPlanner) => FromTotals<S>) | undefined;
}

/** Says that a fold's result depends only on the `most` values that it prefers. It never prefers a null. */
export interface Ranking {
  /** Of what the values are compared by. */
  place: Place;
  prefers: 'least' | 'greatest' | 'first' | 'last';
  most: number;
}

/** A fold at work on values of one type. */
export interface Folding<S = unknown> {
  init(): S;
  /** `from` spans a stored value. */
  step(state: S, from: Reader): S;
  /** A loop over all the rows of a pack, where that is much faster than `step`. */
  stepPack?(state: S, pack: Pack): S;
  finish(state: S): unknown;
  /** What turns a result into its printed form, if that is not the result. */
  readonly print?: ((result: never) => unknown) | undefined;
  /** Where the result is an object of several folds' results, their names. */
  readonly names?: readonly string[] | undefined;
  readonly partials?: Partials<S> | undefined;
  readonly ranking?: Ranking | undefined;
  /** Whether the order of the values makes no difference, for a fold that has no `partials` to say so. */
  readonly isUnordered?: boolean | undefined;
  /** Whether a value that comes again makes no difference either. */
  readonly ignoresRepeats?: boolean | undefined;
  /** Whether `finish` makes more of the totals than a kernel can print. */
  readonly isMapped?: boolean;
}

/** Any number of stored values. Either question may be asked once, and uses the bag up. */
export interface Bag {
  readonly size: number;
  /** Takes the stored value in `bytes[start, end)`. */
  addStored(bytes: Buffer, start: number, end: number): void;
  add(value: unknown): void;
  /** As `add`, for a bag that is only asked for `valuesAt`. Plain numbers are kept as they are. */
  addNumber(value: unknown): void;
  /** As `addNumber`, for those of a column that are not null. */
  addColumn(pack: Pack, column: number): void;
  /** The values at two places of the sorted order, which are the same or neighbours. */
  valuesAt(low: number, high: number): [unknown, unknown];
  countDistinct(): number;
}

/** `last` is how the values are stored, as for `Type.write`. */
export type NewBag = (type: AnyType, last: boolean) => Bag;

export type Binder = (source: FoldSource, newBag: NewBag) => Folding;

// A fold's result may depend on the job's value type. These stand for it until that is known.
export interface Same {
  readonly result: 'the value';
}
export interface Numeric {
  readonly result: 'a number, or null if the value can be';
}
export interface Many {
  readonly result: 'an array of values';
}
export interface By<Field> {
  readonly result: ['the value, or null if this field can be', Field];
}
export interface Of<Field, R> {
  readonly result: ['of', Field, R];
}
export interface Named<Results> {
  readonly result: ['named', Results];
}

/** What a fold with result `R` gives for values of type `V`. */
export type Folded<R, V> = 0 extends 1 & R
  ? R
  : R extends Same
    ? V
    : R extends Numeric
      ? number | Extract<V, null>
      : R extends Many
        ? NonNullable<V>[]
        : R extends By<infer Field>
          ? V | (Field extends keyof NonNullable<V> ? Extract<NonNullable<V>[Field], null> : never)
          : R extends Of<infer Field, infer Inner>
            ? Folded<Inner, Field extends keyof NonNullable<V> ? NonNullable<V>[Field] : V>
            : R extends Named<infer Results>
              ? { [N in keyof Results]: Folded<Results[N], V> }
              : R;

/** A reducer that takes a group's values one at a time, and so never holds a group. It leaves out nulls. */
export class Fold<in Value = never, out Result = unknown> {
  /** Only for inference; it has no value. */
  declare readonly types: (value: Value) => Result;
  /** @internal */
  readonly bind: Binder;

  /** @internal */
  constructor(bind: Binder) {
    this.bind = bind;
  }

  /** The same fold, with `change` applied to each result. */
  map<Changed>(change: (result: Untyped) => Changed): Fold<Value, Changed> {
    return new Fold((source, newBag) => {
      const folding = this.bind(source, newBag);
      const { finish, partials } = folding;
      return {
        ...folding,
        finish: (state) => change(finish(state)),
        print: undefined,
        names: undefined,
        isMapped: true,
        partials: partials && { ...partials, givesValue: false },
      };
    });
  }

  /** The same fold over one field of each value. */
  of<Field extends string | number>(field: Field): Fold<{ readonly [F in Field]: Value | null }, Of<Field, Result>> {
    return new Fold((source, newBag) => {
      const folding = this.bind(source.field(field), newBag);
      return { ...folding, partials: folding.partials && { ...folding.partials, givesValue: false } };
    });
  }
}
