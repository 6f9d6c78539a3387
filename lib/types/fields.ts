// A key or a value as a list of fields, each of which travels in a vector of its own.

import type { Heap, HeapPlan } from '../bytes/heap.js';
import {
  ANY_KEY_FIELD,
  ANY_VALUE_FIELD,
  BOOL_FIELD,
  CELL,
  EXACT_FIELD,
  EXACT_LIMIT,
  FIELD,
  FIELD_CELLS,
  FIELD_FACTOR,
  FIELD_FLAGS,
  FIELD_KIND,
  FIELD_TAGS,
  FLOAT_FIELD,
  FRACTION_DIGITS,
  IS_DESCENDING,
  IS_LAST,
  IS_OPTIONAL,
  JSON_KEY_FIELD,
  LEAST_LONG,
  NUMERAL_FIELD,
  OPAQUE_FIELD,
  TEXT_FIELD,
} from '../kernels/layouts.js';
import { DynamicType, JsonValueType } from './any.js';
import { BoolType } from './bool.js';
import { CompositeType } from './composite.js';
import { BigIntType, DecimalType, IntType } from './exact.js';
import { FloatType } from './float.js';
import { NumeralType } from './numeral-type.js';
import { parseIsoDay } from './short-date.js';
import { TextualType } from './text.js';
import { DateType, LATEST_INSTANT, TimestampType } from './time.js';
import type { AnyType } from './type.js';
import { Descending, Filled, Optional } from './type.js';

/** A wider tuple or record travels as one field of stored bytes. */
const MOST_FIELDS = 64;
const FRACTION_FACTOR = 10 ** FRACTION_DIGITS;

/** In a branch that has never run, V8 would look `Number.NaN` or an import up, and so box the number of the branch beside it. */
const NO_NUMBER = Number.NaN;

export interface Field {
  /** With its modifiers. */
  type: AnyType;
  /** One of the kinds and some of the flags of lib/kernels/layouts.ts. */
  kind: number;
  flags: number;
  /** How many units an exact number has in 1. */
  factor: number;
  /** Set for a decimal. */
  scale?: number;
  /** What stands in for a missing value. */
  fill: unknown;
  /** The value as a cell's number, or NaN if a cell cannot hold it exactly or it is of the wrong type. */
  asNumber(value: unknown): number;
}

function safeInteger(value: unknown): number {
  return (typeof value === 'number' && (value | 0) === value) || Number.isSafeInteger(value)
    ? (value as number)
    : NO_NUMBER;
}

function safeNumber(value: unknown): number {
  return typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : NO_NUMBER;
}

function shortNumeral(value: unknown): number {
  if (typeof value !== 'number' || Number.isSafeInteger(value)) return safeInteger(value);
  let factor = FRACTION_FACTOR;
  while (factor > 1 && Math.abs(value) * factor >= EXACT_LIMIT) factor /= 10;
  return factor > 1 && Math.round(value * factor) / factor === value ? value : NO_NUMBER;
}

/** Whether a LONG_CELL can hold it. */
export function isLongNumeral(value: unknown): boolean {
  if (typeof value !== 'number') return false;
  const size = Math.abs(value);
  return size < LEAST_LONG ? Math.round(size * EXACT_LIMIT) / EXACT_LIMIT === size : size < EXACT_LIMIT;
}

function shortDecimal(type: DecimalType, factor: number): Field['asNumber'] {
  const largest = EXACT_LIMIT / factor;
  const rounded = (value: number): number => Number(type.toUnits(value)) / factor;
  return (value) => {
    if (typeof value !== 'number' || !(Math.abs(value) < largest)) return NO_NUMBER;
    return Math.floor(value * factor + 0.5) / factor === value ? value : rounded(value);
  };
}

function storageOf(base: AnyType): Pick<Field, 'kind' | 'asNumber' | 'scale'> & { factor?: number } {
  const exact = (asNumber: Field['asNumber'], factor = 1): ReturnType<typeof storageOf> => ({
    kind: EXACT_FIELD,
    asNumber,
    factor,
  });
  if (base instanceof IntType) return exact(safeInteger);
  if (base instanceof DecimalType)
    return { ...exact(shortDecimal(base, 10 ** base.scale), 10 ** base.scale), scale: base.scale };
  if (base instanceof BigIntType)
    return exact((value) => safeInteger(typeof value === 'bigint' ? Number(value) : value));
  if (base instanceof DateType)
    return exact((value) => (typeof value === 'string' ? parseIsoDay(value) : undefined) ?? NO_NUMBER);
  if (base instanceof TimestampType)
    return exact((value) => (Math.abs(safeInteger(value)) <= LATEST_INSTANT ? (value as number) : NO_NUMBER));
  if (base instanceof NumeralType) return { kind: NUMERAL_FIELD, asNumber: shortNumeral };
  if (base instanceof FloatType)
    return { kind: FLOAT_FIELD, asNumber: (value) => (typeof value === 'number' ? value : NO_NUMBER) };
  if (base instanceof BoolType)
    return { kind: BOOL_FIELD, asNumber: (value) => (typeof value === 'boolean' ? Number(value) : NO_NUMBER) };
  if (base instanceof JsonValueType)
    return { kind: base.isKey ? JSON_KEY_FIELD : ANY_VALUE_FIELD, asNumber: safeInteger };
  if (base instanceof DynamicType && base.write === DynamicType.prototype.write)
    return { kind: base.isKey ? ANY_KEY_FIELD : ANY_VALUE_FIELD, asNumber: safeNumber };
  return { kind: base instanceof TextualType ? TEXT_FIELD : OPAQUE_FIELD, asNumber: () => NO_NUMBER };
}

/** The kernels know the modifiers in this order: `or` around `optional` around `desc`. Any other makes the field opaque. */
function fieldOf(type: AnyType, isLast: boolean): Field {
  let [inner, flags] = [type, isLast ? IS_LAST : 0];
  const fill = inner instanceof Filled ? inner.fill : undefined;
  if (inner instanceof Filled) inner = inner.inner;
  if (inner instanceof Optional) [inner, flags] = [inner.inner, flags | IS_OPTIONAL];
  if (inner instanceof Descending) [inner, flags] = [inner.inner, flags | IS_DESCENDING];
  return { type, flags, fill, factor: 1, ...storageOf(inner) };
}

/** Whether the type's own fields are its vectors. */
export function isSpread(type: AnyType): type is CompositeType {
  return type instanceof CompositeType && type.fields.length <= MOST_FIELDS;
}

/** Whether it is a tuple or record that travels as one field, so that its own fields have no vectors. */
export function hidesFields(type: AnyType): boolean {
  return !isSpread(type) && type.base instanceof CompositeType;
}

export function fieldsOf(type: AnyType): Field[] {
  const types = isSpread(type) ? type.fields : [type];
  return types.map((field, index) => fieldOf(field, index === types.length - 1));
}

/** For a member of an untyped object. */
export function memberField(): Field {
  return fieldOf(new DynamicType(), false);
}

export function isDynamic({ kind }: Field): boolean {
  return kind === ANY_KEY_FIELD || kind === ANY_VALUE_FIELD || kind === JSON_KEY_FIELD;
}

/** Whether null is stored as null, and so travels as a cell of that tag. */
export function isNullable(field: Field): boolean {
  return (field.flags & IS_OPTIONAL) !== 0 || isDynamic(field);
}

/** The addresses of a vector's cells and tags. */
export interface Vector {
  cells: number;
  tags: number;
}

export function claimVector(plan: HeapPlan, length: number): Vector {
  return { cells: plan.claim(length * CELL), tags: plan.claim(length) };
}

/** Writes the fields' descriptors from `start` on, for the kernels. */
export function describeFields(
  { view }: Heap,
  start: number,
  fields: readonly Field[],
  vectors: readonly Vector[] = [],
): void {
  for (const [index, { kind, flags, factor }] of fields.entries()) {
    const at = start + index * FIELD;
    view.setInt32(at + FIELD_KIND, kind, true);
    view.setInt32(at + FIELD_FLAGS, flags, true);
    view.setInt32(at + FIELD_CELLS, vectors[index]?.cells ?? 0, true);
    view.setInt32(at + FIELD_TAGS, vectors[index]?.tags ?? 0, true);
    view.setFloat64(at + FIELD_FACTOR, factor, true);
  }
}
