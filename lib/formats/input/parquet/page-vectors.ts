// How the values of a page reach a job: copied into a window's vector if they are plain, and otherwise one at a time.

import type { Heap } from '../../../bytes/heap.js';
import { Page } from '../../../bytes/page.js';
import {
  CELL,
  EXACT_LIMIT,
  LONGEST_SPAN,
  NULL_CELL,
  NUMBER_CELL,
  OPAQUE_FIELD,
  OTHER_CELL,
} from '../../../kernels/layouts.js';
import type { CellStyle } from '../../../types/cell-style.js';
import { DecimalType } from '../../../types/exact.js';
import { fieldsOf, type Vector } from '../../../types/fields.js';
import { JsonText } from '../../../types/json.js';
import { NumeralType } from '../../../types/numeral-type.js';
import { formatUnits } from '../../../types/numerals.js';
import { EXACT_DIGITS, POWERS_OF_TEN } from '../../../types/short-number.js';
import { TextualType } from '../../../types/text.js';
import { type AnyType, Type } from '../../../types/type.js';
import type { PageVector, ValueRun } from '../block.js';

const SAFE_LIMIT = 2 ** 53;
/** A dictionary of up to this size is copied whole, without a look at which of its texts are in use. */
const SMALL_DICTIONARY = 2 ** 18;

/** Fills a vector with `count` rows of a run, from its row `from` on. */
export type Fill = (from: number, count: number) => void;

/** What the general reader gets for a row. Text that may not be UTF-8 is its bytes. */
export function valueIn({ values, convert, vector, start }: ValueRun, row: number): unknown {
  const index = row - start;
  if (!vector) return convert ? convert(values![index]) : values![index];
  const { kind, scale, tags, spans, numbers, texts, indexes } = vector;
  indexes?.lookUp();
  if (tags[index] === NULL_CELL) return null;
  if (texts?.isUtf8) return texts.bytes.toString(undefined, spans[2 * index], spans[2 * index + 1]);
  if (texts) return texts.bytes.subarray(spans[2 * index], spans[2 * index + 1]);
  const number = numbers[index]!;
  return kind === 'decimal'
    ? new JsonText(formatUnits(Math.round(number * POWERS_OF_TEN[scale]!), scale, true))
    : number;
}

/** Where a type has a quick way with bytes, as dates and numbers have: reads a row's text by that. Null is an empty cell. */
export function textParser(
  { vector, start }: ValueRun,
  { base }: AnyType,
  style: CellStyle,
): ((row: number) => unknown) | undefined {
  if (!vector?.texts?.isAscii || style.nulls || base instanceof TextualType || base.parse === Type.prototype.parse)
    return undefined;
  const [{ spans }, page] = [vector, new Page(vector.texts.bytes)];
  return (row) => base.parse(page, spans[2 * (row - start)]!, spans[2 * (row - start) + 1]!, style);
}

/** The part of a page's bytes that holds the texts of these rows. */
export function spanOfTexts({ spans, texts, isLookedUp }: PageVector, from: number, to: number): [number, number] {
  if (isLookedUp && texts!.bytes.length <= SMALL_DICTIONARY) return [0, texts!.bytes.length];
  // A null's span is zeros, and no text starts at zero.
  let [first, last] = [from, to - 1];
  while (first <= last && spans[2 * first] === 0) first++;
  while (first < last && spans[2 * last] === 0) last--;
  if (first > last) return [0, 0];
  let least = spans[2 * first]!;
  let greatest = spans[2 * last + 1]!;
  for (let row = first; isLookedUp && row <= last; row++) {
    if (spans[2 * row] !== 0) least = Math.min(least, spans[2 * row]!);
    greatest = Math.max(greatest, spans[2 * row + 1]!);
  }
  return [least, greatest];
}

function copyCells(heap: Heap, { cells, tags }: Vector, page: PageVector, from: number, count: number): void {
  heap.words.set(page.spans.subarray(2 * from, 2 * (from + count)), cells / 4);
  heap.bytes.set(page.tags.subarray(from, from + count), tags);
}

/** For texts that have been copied into the heap, `shift` further on than they are in their page. */
export function textsFill(heap: Heap, vector: Vector, page: PageVector, shift: number): Fill {
  const { spans, texts } = page;
  return (from, count) => {
    copyCells(heap, vector, page, from, count);
    heap.kernels.shiftTexts(vector.cells, count, shift);
    if (texts!.longest <= LONGEST_SPAN) return;
    for (let row = from; row < from + count; row++)
      if (spans[2 * row + 1]! - spans[2 * row]! > LONGEST_SPAN) heap.bytes[vector.tags + row - from] = OTHER_CELL;
  };
}

function copyValues(heap: Heap, vector: Vector, values: ArrayLike<unknown>, from: number, count: number): void {
  const [{ floats, bytes }, { cells, tags }] = [heap, vector];
  for (let row = 0; row < count; row++) {
    const value = values[from + row];
    if (typeof value === 'number') floats[cells / CELL + row] = value;
    bytes[tags + row] = typeof value === 'number' ? NUMBER_CELL : value === null ? NULL_CELL : OTHER_CELL;
  }
}

/** For a type whose plain numbers have up to this many `decimals`. Undefined if it takes none of the run's as they are. */
export function numbersFill(
  heap: Heap,
  vector: Vector,
  run: ValueRun,
  { base }: AnyType,
  decimals: number,
): Fill | undefined {
  const { values, vector: page } = run;
  const takesLong = base instanceof NumeralType;
  if (
    (page ? page.texts || (page.scale > decimals && !takesLong) : !values || run.convert) ||
    fieldsOf(base)[0]!.kind === OPAQUE_FIELD
  )
    return undefined;
  const isDecimal = base instanceof DecimalType;
  const factor = isDecimal || decimals < EXACT_DIGITS ? POWERS_OF_TEN[decimals]! : 0;
  const limit = isDecimal ? EXACT_LIMIT / factor : SAFE_LIMIT;
  const areAllPlain = page && page.kind !== 'float' && page.scale <= decimals && !isDecimal;
  return (from, count) => {
    if (page) copyCells(heap, vector, page, from, count);
    else copyValues(heap, vector, values!, from, count);
    if (!areAllPlain) heap.kernels.checkNumbers(vector.cells, vector.tags, count, factor, limit, Number(takesLong));
  };
}
