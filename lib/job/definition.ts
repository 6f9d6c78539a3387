// What a job's author writes, and how types flow through it.

import type { Slice } from '../bytes/slice.js';
import type { Format } from '../formats/format.js';
import type { Untyped } from '../types/t.js';
import type { AnyType, Infer, InferInput } from '../types/type.js';
import type { Context, MapContext } from './context.js';
import type { Fold, Folded } from './folds/fold.js';
import type { Lookup } from './lookup.js';

export const PARTITIONERS = ['hash', 'total-order', 'letter-range', 'random'] as const;
export type PartitionerName = (typeof PARTITIONERS)[number];

/** The methods work as those of an iterator do. */
export interface Sequence<T> extends Iterable<T> {
  map<U>(change: (value: T, index: number) => U): Sequence<U> & IterableIterator<U>;
  filter<U extends T>(test: (value: T, index: number) => value is U): Sequence<U> & IterableIterator<U>;
  filter(test: (value: T, index: number) => unknown): Sequence<T> & IterableIterator<T>;
  take(count: number): Sequence<T> & IterableIterator<T>;
  reduce(step: (state: T, value: T, index: number) => T): T;
  reduce<U>(step: (state: U, value: T, index: number) => U, first: U): U;
  toArray(): T[];
}

/** A group's values in sorted order. They can be read any number of times until `reduce` ends. */
export interface Values<Value, Key = unknown> extends Sequence<Value> {
  readonly length: number;
  first(): Value;
  /** Each value with its full key. */
  entries(): IterableIterator<[key: Key, value: Value]>;
}

export type Emit<K extends AnyType, V extends AnyType> = (key: InferInput<K>, value: InferInput<V>) => void;

/** With no type for its keys, a job still cannot have objects as those. */
type UntypedEmit<V extends AnyType> = <Key>(
  key: Key extends Slice | readonly unknown[]
    ? Key
    : Key extends object
      ? 'an object cannot be a key; emit an array, or declare key: t.record({ … })'
      : Key,
  value: InferInput<V>,
) => void;

/** A job needs one of these. */
export type HasMap = { inputs: unknown } | { map: unknown };

type MapFunction<Row, K extends AnyType, V extends AnyType, Side, Reducers, State> = (
  row: Row,
  emit: [Reducers] extends [0] ? (record: unknown) => void : 0 extends 1 & InferInput<K> ? UntypedEmit<V> : Emit<K, V>,
  context: MapContext<Side, State>,
) => unknown;

type SideRows<Side> = {
  readonly [N in keyof Side]: 0 extends 1 & Side[N]
    ? readonly Untyped[]
    : Side[N] extends Lookup<never, unknown>
      ? Side[N]
      : readonly Detached<Side[N]>[];
};

/** A value once its slices have become strings. */
export type Detached<T> = 0 extends 1 & T
  ? T
  : T extends Slice
    ? string
    : T extends Sequence<infer Item>
      ? Detached<Item>[]
      : T extends Date | Uint8Array | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
        ? T
        : T extends object
          ? { [N in keyof T]: Detached<T[N]> }
          : T;

/** Stands for a part of the definition that was left out. */
export interface Absent {
  readonly absent: true;
}

/** Beside a reducer's own return type, this makes the compiler take the arrays that it gives for tuples. */
type TupleHint = [] | Promise<[]> | Generator<[]> | AsyncGenerator<[]>;

/** The rows that a job takes from an earlier step. With a format of its own, it checks them as it runs. */
export type Accepted<Row, Input> = unknown extends Input ? Row : unknown;

type Reduced<Key, Returned> = 0 extends 1 & Returned
  ? [Key, Untyped]
  : [Returned] extends [Generator<infer R, unknown, never> | AsyncGenerator<infer R, unknown, never>]
    ? R
    : [Key, Awaited<Returned>];

type IsAbsent<T> = 0 extends 1 & T ? false : [T] extends [Absent] ? true : false;

/** The records that a job gives. */
export type RecordOf<K extends AnyType, V extends AnyType, FoldResult, Returned, Reducers> = [Reducers] extends [0]
  ? Untyped
  : Detached<
      IsAbsent<FoldResult> extends false
        ? [Infer<K>, Folded<FoldResult, Infer<V>>]
        : IsAbsent<Returned> extends false
          ? Reduced<Infer<K>, Returned>
          : [Infer<K>, Infer<V>]
    >;

export interface JobDefinition<
  Row,
  K extends AnyType,
  V extends AnyType,
  Side,
  Rows,
  FoldResult,
  Returned,
  Reducers,
  State,
> {
  /** `lines()` by default. */
  input?: Format<Row>;
  /** `t.any` by default. */
  key?: K;
  /** `t.any` by default. */
  value?: V;
  map?: MapFunction<Row, NoInfer<K>, NoInfer<V>, SideRows<NoInfer<Side>>, NoInfer<Reducers>, NoInfer<State>>;
  /** In place of `input` and `map`, for a join. Values with equal keys reach the reducer in this order. */
  inputs?: {
    [N in keyof Rows]: {
      input?: Format<Rows[N]>;
      map: MapFunction<
        unknown extends Rows[N] ? Untyped : Rows[N],
        NoInfer<K>,
        NoInfer<V>,
        SideRows<NoInfer<Side>>,
        NoInfer<Reducers>,
        NoInfer<State>
      >;
    };
  };
  /** Small tables, read whole. */
  sideInputs?: { [N in keyof Side]: Format<Side[N]> };
  /** Called once for each run in each thread that calls the job. What it gives is `context.state`. */
  setup?: (context: Context<SideRows<NoInfer<Side>>, undefined>) => State | PromiseLike<State>;
  /** Awaited before the output is committed, and called after a failure or an abort too. */
  cleanup?: (state: NoInfer<State>) => unknown;
  /** How many async calls of `map` or `reduce` may be in flight in each thread. 1 by default. */
  concurrency?: number;
  /** A fold or a function gives `[key, result]`, and a generator what it yields. Left out, each pair is passed on. */
  reduce?:
    | Fold<NonNullable<Infer<NoInfer<V>>>, FoldResult>
    | ((
        key: Infer<K>,
        values: Values<Infer<V>, Infer<K>>,
        context: Context<SideRows<Side>, NoInfer<State>>,
      ) => Returned | TupleHint);
  /** Replaces some values of one key by the value it returns, or by those it yields. It runs any number of times. */
  combine?:
    | Fold<NonNullable<Infer<NoInfer<V>>>>
    | ((
        key: Infer<K>,
        values: Values<Infer<V>, Infer<K>>,
        context: Context<SideRows<Side>, NoInfer<State>>,
      ) => InferInput<V> | Generator<InferInput<V>>);
  /** How many of a tuple key's fields make a group. */
  groupBy?: NonNullable<Infer<NoInfer<K>>> extends string | number | bigint | boolean | Slice
    ? 0 extends 1 & Infer<K>
      ? number
      : 'groupBy needs a key that is a t.tuple or a t.record'
    : number;
  compare?: (a: Infer<K>, b: Infer<K>, context: Context<SideRows<Side>, NoInfer<State>>) => number;
  sameGroup?: (a: Infer<K>, b: Infer<K>, context: Context<SideRows<Side>, NoInfer<State>>) => boolean;
  /** With `groupBy`, the key has only the fields that make the group. */
  partition?: (groupKey: Infer<K>, reducers: number, context: Context<SideRows<Side>, NoInfer<State>>) => number;
  /** The partitioner to use unless the run names another. */
  partitioner?: PartitionerName;
  /** 0 makes a map-only job, whose `emit` takes a record. */
  reducers?: Reducers;
  output?: Format;
}
