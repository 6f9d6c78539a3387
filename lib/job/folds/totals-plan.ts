// Counts, sums and extremes need no object for each key. The kernels keep them as a few integers, the key's totals.

import { Reader } from '../../bytes/reader.js';
import { CELL, MEASURE_COUNT, MEASURE_LEAST, MEASURE_ROWS, MEASURE_SEEN, OPAQUE_FIELD } from '../../kernels/layouts.js';
import { fieldsOf, hidesFields, isNullable, memberField } from '../../types/fields.js';
import { MOST_MEMBERS } from '../../types/flat-objects.js';
import { readFloat } from '../../types/float.js';
import type { Integer } from '../../types/integer-codec.js';
import { readInteger } from '../../types/integer-codec.js';
import type { AnyType } from '../../types/type.js';
import type { Folding } from './fold.js';

/** The field that stands for a tuple or record as a whole. */
export const WHOLE_VALUE = -1;

/** An index among the value's own stored fields, WHOLE_VALUE, or the name of a member of an untyped value. */
export type Place = number | string;

/** A key's totals. A least or greatest value is the number itself, or NaN if there was none. */
export type Totals = readonly Integer[];

/** How a kernel can print a fold's result: the parts of an item of lib/kernels/layouts.ts. An index of -1 is none. */
export interface PrintableResult {
  source: number;
  field: number;
  count: number;
  total: number;
  fraction?: number;
  /** Whatever is finer than the fraction. */
  lowBits?: number;
}

/** Gives the indexes of totals, and adds them to the plan. */
export interface TotalsPlanner {
  fieldAt(place: Place): number;
  indexOf(field: number, measure: number): number;
  /** The index of the field's count, or -1 if it cannot be null and so every key has some value. */
  countIfNullable(field: number): number;
  /** As in `Step`. */
  hasFewDecimals: boolean;
}

/** What a fold makes of the totals that it has asked for. */
export interface FromTotals<S> {
  stateOf(totals: Totals): S;
  results: PrintableResult[];
}

export interface TotalsPlan extends FromTotals<unknown> {
  measures: { field: number; measure: number }[];
  /** The members of an untyped value that are measured. Their fields follow the value's own. */
  members: string[];
  /** Whether each key's first pair is left out of its totals, and goes on whole. */
  leavesFirsts: boolean;
}

/** Undefined where the fold cannot work from totals, or a field is not of a form that the kernels read. */
export function planTotals(valueType: AnyType, { partials }: Folding, hasFewDecimals = false): TotalsPlan | undefined {
  if (!partials?.fromTotals || hidesFields(valueType)) return undefined;
  const fields = fieldsOf(valueType);
  const measures: TotalsPlan['measures'] = [];
  const members: string[] = [];
  const fieldAt = (place: Place): number => {
    if (typeof place === 'number') return place;
    if (!members.includes(place)) {
      members.push(place);
      fields.push(memberField());
    }
    return members.indexOf(place) + 1;
  };
  const canBeNull = (field: number): boolean =>
    field !== WHOLE_VALUE && (isNullable(fields[field]!) || fields[field]!.kind === OPAQUE_FIELD);
  const indexOf = (field: number, measure: number): number => {
    const wanted =
      measure === MEASURE_COUNT && !canBeNull(field)
        ? { field: WHOLE_VALUE, measure: MEASURE_ROWS }
        : { field, measure };
    const index = measures.findIndex((known) => known.field === wanted.field && known.measure === wanted.measure);
    return index < 0 ? measures.push(wanted) - 1 : index;
  };
  const asked = partials.fromTotals({
    fieldAt,
    indexOf,
    hasFewDecimals,
    countIfNullable: (field) => (canBeNull(field) ? indexOf(field, MEASURE_COUNT) : -1),
  });
  const isUnreadable = measures.some(({ field }) => fields[field]?.kind === OPAQUE_FIELD);
  const needsWhole = measures.some(({ field, measure }) => field === 0 && measure !== MEASURE_COUNT);
  if (isUnreadable || measures.length === 0 || members.length > (needsWhole ? 0 : MOST_MEMBERS)) return undefined;
  return { ...asked, measures, members, leavesFirsts: measures.some(({ measure }) => measure === MEASURE_SEEN) };
}

/** Whether only the fold's own code can finish what the combiner passes on, because totals or values lack some part. */
export function needsOwnFold({ members, leavesFirsts }: TotalsPlan): boolean {
  return members.length > 0 || leavesFirsts;
}

const EXTREME = Reader.over(Buffer.alloc(CELL));

function readExtreme(from: Reader, isLeast: boolean): number {
  const { bytes, at } = from;
  from.at += CELL;
  for (let i = 0; i < CELL; i++) EXTREME.bytes[i] = isLeast ? ~bytes[at + i]! : bytes[at + i]!;
  // The zeros that stand for no value read as NaN either way.
  return readFloat(EXTREME.span(0, CELL));
}

/** The fold's state for a record whose value is totals. */
export function readTotals({ measures, stateOf }: TotalsPlan, from: Reader): unknown {
  return stateOf(
    measures.map(({ measure }) =>
      measure < MEASURE_LEAST ? readInteger(from) : readExtreme(from, measure === MEASURE_LEAST),
    ),
  );
}
