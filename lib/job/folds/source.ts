import type { Reader } from '../../bytes/reader.js';
import { detach } from '../../bytes/slice.js';
import { valueAt } from '../../formats/input/json/json-paths.js';
import { show, UsageError } from '../../support/errors.js';
import { DynamicType } from '../../types/any.js';
import { CompositeType } from '../../types/composite.js';
import type { ExactType } from '../../types/exact.js';
import { type Integer, readInteger } from '../../types/integer-codec.js';
import { t } from '../../types/t.js';
import { type AnyType, Filled, Optional, PRESENT } from '../../types/type.js';
import type { Partials } from './fold.js';
import type { FromTotals, Place, TotalsPlanner } from './totals-plan.js';
import { WHOLE_VALUE } from './totals-plan.js';

/** A path, a name that listing an object's members would not show, or a very long one. */
const NO_PLAIN_MEMBER = /\.|^(?:length|__proto__)$|.{100}/s;

/** Moves a reader from the start of a stored value to some part of it. Gives false if that part is null. */
export type Seek = (from: Reader) => boolean;

/** The part of each stored value that a fold looks at. Only that part is decoded. */
export interface FoldSource {
  /** Without modifiers. */
  readonly type: AnyType;
  /** Undefined where it lies too deep in the value to have a vector. */
  readonly place?: Place | undefined;
  /** In a pack, its place in each row. */
  readonly column?: number;
  /** Gives null for none. */
  value(from: Reader): unknown;
  /** Where the value is stored as it would be by itself: how to find it, and whether nothing follows it. */
  readonly stored?: { seek: Seek | undefined; last: boolean };
  /** For an exact type: the stored integer, or null. */
  units(from: Reader): Integer | null;
  field(name: string | number): FoldSource;
}

export function fieldIndex(type: AnyType, name: string | number): number {
  const names = type instanceof CompositeType ? (type.names ?? type.fields.map((_, index) => String(index))) : [];
  const index = names.indexOf(String(name));
  if (index >= 0) return index;
  throw new UsageError(`the value has no field ${show(name)}${names.length > 0 ? `; it has ${names.join(', ')}` : ''}`);
}

export function decodedSource(type: AnyType, value: (from: Reader) => unknown): FoldSource {
  return {
    type,
    value,
    units(from) {
      const read = value(from);
      return read === null ? null : (type as ExactType<unknown>).toUnits(read);
    },
    field(name) {
      const fieldType = type instanceof DynamicType ? t.any : (type as CompositeType).fields[fieldIndex(type, name)]!;
      return decodedSource(fieldType.base, (from) => valueAt(value(from), String(name)) ?? null);
    },
  };
}

function storedSource(type: AnyType, seek: Seek | undefined, last: boolean, place?: number): FoldSource {
  if (type instanceof Filled) return storedSource(type.inner, seek, last, place);
  if (type instanceof Optional) {
    return storedSource(type.inner, (from) => (!seek || seek(from)) && from.bytes[from.at++] === PRESENT, last, place);
  }
  const value = (from: Reader): unknown => (!seek || seek(from) ? type.read(from, last) : null);
  if (type !== type.base) return decodedSource(type.base, value);
  if (type instanceof DynamicType) return { ...decodedSource(type, value), place };
  return {
    type,
    place,
    value,
    stored: { seek, last },
    units: seek ? (from) => (seek(from) ? readInteger(from) : null) : readInteger,
    field(name) {
      const index = fieldIndex(type, name);
      const { fields } = type as CompositeType;
      const seekField: Seek = (from) => {
        if (seek && !seek(from)) return false;
        for (let i = 0; i < index; i++) fields[i]!.skip(from, false);
        return true;
      };
      return storedSource(
        fields[index]!,
        index === 0 ? seek : seekField,
        last && index === fields.length - 1,
        place === WHOLE_VALUE ? index : undefined,
      );
    },
  };
}

/** For several folds: an untyped value is decoded once for all of its fields. `begin` says that the next value has come. */
export function sharingFields(whole: FoldSource): { source: FoldSource; begin(): void } {
  let decoded: unknown;
  const begin = (): void => {
    decoded = undefined;
  };
  if (!(whole.type instanceof DynamicType) || whole.column !== undefined) return { source: whole, begin() {} };
  const field = (name: string | number): FoldSource => {
    const [own, path] = [whole.field(name), String(name)];
    const shared = decodedSource(own.type, (from) => {
      const start = from.at;
      decoded ??= whole.value(from);
      const value = valueAt(decoded, path) ?? null;
      from.at = start;
      // A fold may change an object that it is given, so each gets its own.
      return typeof value === 'object' && value !== null ? own.value(from) : value;
    });
    return { ...shared, place: own.place };
  };
  return { source: { ...whole, field }, begin };
}

export function sourceOf(valueType: AnyType): FoldSource {
  const whole = storedSource(valueType, undefined, true, valueType.base instanceof CompositeType ? WHOLE_VALUE : 0);
  if (valueType !== t.any) return whole;
  const placeOf = (name: string): Place | undefined => (NO_PLAIN_MEMBER.test(name) ? undefined : name);
  return { ...whole, field: (name) => ({ ...whole.field(name), place: placeOf(String(name)) }) };
}

/** For `Partials.fromTotals`: `ask` gets the index of this source's own field, if it has one. */
export function totalsOf<S>(
  { place }: FoldSource,
  ask: (planner: TotalsPlanner, field: number) => FromTotals<S>,
): Partials<S>['fromTotals'] {
  return place === undefined ? undefined : (planner) => ask(planner, planner.fieldAt(place));
}

/** Reads values that a fold may keep. */
export function keeper(source: FoldSource): (from: Reader) => unknown {
  return source.type.holdsSlices ? (from) => detach(source.value(from)) : source.value;
}
