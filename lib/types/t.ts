import type { Slice } from '../bytes/slice.js';
import { show, UsageError } from '../support/errors.js';
import { DynamicType } from './any.js';
import { BinaryType } from './binary.js';
import { BoolType } from './bool.js';
import { CompositeType } from './composite.js';
import { BigIntType, DecimalType, IntType } from './exact.js';
import { FloatType } from './float.js';
import { ListType } from './list.js';
import { NumeralType } from './numeral-type.js';
import type { Digits } from './numerals.js';
import { BytesType, TextType } from './text.js';
import { DateType, NanosecondsType, TimestampType } from './time.js';
import { type AnyType, type Infer, type InferInput, Type } from './type.js';

const MAX_SCALE = 18;

/** Holds a column's place. */
export interface Skip {
  readonly skipped: true;
}

/** A value of no declared type: the compiler lets your code treat it as whatever you know it to be. */
// biome-ignore lint/suspicious/noExplicitAny: that is the purpose of t.any
export type Untyped = any;

export type Columns = Record<string, AnyType | Skip>;
/** The row that your code receives for some columns. */
export type Row<C extends Columns> = {
  -readonly [N in keyof C as C[N] extends Skip ? never : N]: C[N] extends AnyType ? Infer<C[N]> : never;
} & {};
type RowInput<C extends Columns> = {
  [N in keyof C as C[N] extends Skip ? never : N]: C[N] extends AnyType ? InferInput<C[N]> : never;
} & {};

export interface Types {
  readonly text: Type<string, string | Slice>;
  /** Text that is not decoded, which is faster where it is only passed on or split. */
  readonly bytes: Type<Slice, string | Slice>;
  readonly int: Type<number>;
  readonly bigint: Type<bigint, bigint | number>;
  readonly float: Type<number>;
  /** A decimal of any length, held exactly. It is `Digits` only where a number would lose some. */
  readonly numeral: Type<number | Digits, number | bigint | Digits>;
  readonly bool: Type<boolean>;
  /** `'YYYY-MM-DD'`. */
  readonly date: Type<string>;
  /** Milliseconds since 1970, printed as ISO in UTC. */
  readonly timestamp: Type<number, number | Date>;
  /** Nanoseconds since 1970, printed as ISO in UTC. */
  readonly instant: Type<bigint, bigint | Date>;
  /** Raw bytes, which are base64 in a cell. */
  readonly binary: Type<Uint8Array>;
  readonly any: Type<Untyped>;
  readonly skip: Skip;
  /** A number held exactly, with up to `scale` decimals. */
  decimal(scale: number): Type<number>;
  array<T extends AnyType>(item: T): Type<Infer<T>[], readonly InferInput<T>[]>;
  tuple<F extends AnyType[]>(
    ...fields: F
  ): Type<{ [I in keyof F]: Infer<F[I]> }, { readonly [I in keyof F]: InferInput<F[I]> }>;
  record<C extends Columns>(fields: C): Type<Row<C>, RowInput<C>>;
}

export function checkedType(type: unknown, role: string): AnyType {
  if (type instanceof Type) return type;
  const got = typeof type === 'function' ? 'a function that was not called' : show(type);
  throw new UsageError(`${role}: expected a type such as t.text or t.decimal(2), got ${got}`);
}

/** The columns that are not skipped. */
export function typedColumns(columns: Columns): [name: string, type: AnyType][] {
  return Object.entries(columns)
    .filter(([, type]) => type !== t.skip)
    .map(([name, type]) => [name, checkedType(type, `column ${show(name)}`)]);
}

export const t: Types = {
  text: new TextType(),
  bytes: new BytesType(),
  int: new IntType(),
  bigint: new BigIntType(),
  float: new FloatType(),
  numeral: new NumeralType(),
  bool: new BoolType(),
  date: new DateType(),
  timestamp: new TimestampType(),
  instant: new NanosecondsType(),
  binary: new BinaryType(),
  any: new DynamicType(),
  skip: { skipped: true },
  decimal(scale) {
    if (Number.isInteger(scale) && scale >= 0 && scale <= MAX_SCALE) return new DecimalType(scale);
    throw new UsageError(`t.decimal: expected a scale from 0 to ${MAX_SCALE}, got ${show(scale)}`);
  },
  array: (item) => new ListType(checkedType(item, 't.array')) as Untyped,
  tuple(...fields) {
    return new CompositeType(fields.map((field) => checkedType(field, 't.tuple'))) as Untyped;
  },
  record(fields) {
    const columns = typedColumns(fields);
    return new CompositeType(
      columns.map(([, type]) => type),
      columns.map(([name]) => name),
    ) as Untyped;
  },
};
