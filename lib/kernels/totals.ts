// Counts, sums and extremes as 64-bit integers, which add up exactly and in any order. They lie in the table's slots.
// A plan is a list of 32-bit measures, one for each of a key's totals.

import { copy } from './bytes';
import { fractionOf, orderedBits, swapped, writeInteger } from './codec';
import {
  CELL,
  CHUNK,
  FIELD_CELLS,
  FIELD_FACTOR,
  FIELD_TAGS,
  FLOAT_PART_BITS,
  HEADER,
  MEASURE_COUNT,
  MEASURE_FRACTION,
  MEASURE_GREATEST,
  MEASURE_HIGH_BITS,
  MEASURE_LEAST,
  MEASURE_LOW_BITS,
  MEASURE_ROWS,
  MEASURE_UNITS,
  MEASURE_WHOLE,
  NULL_CELL,
  NUMBER_CELL,
  SLOT_KEY,
} from './layouts';
import { setWrittenEnd, writeHeader } from './record';
import { isTaken, slotKeyLength, slotKeyStart, slotSize, slots, slotsEnd, spareSlots } from './table';

/** A chunk of amounts below this cannot overflow a total that is below 2^62. */
const LARGEST_AMOUNT: f64 = 4503599627370496;
const FLOAT_PART: f64 = f64(i64(1) << i64(FLOAT_PART_BITS));

function amountOf(measure: i32, value: f64, factor: f64): f64 {
  if (measure === MEASURE_UNITS) return nearest(value * factor);
  const whole = trunc(value);
  if (measure === MEASURE_WHOLE) return whole;
  if (measure === MEASURE_FRACTION) return inline.always(fractionOf(value, whole));
  const high = (value - whole) * FLOAT_PART;
  if (measure === MEASURE_HIGH_BITS) return trunc(high);
  if (measure !== MEASURE_LOW_BITS) return f64(i32(value !== whole));
  const low = (high - trunc(high)) * FLOAT_PART;
  return trunc(low) === low ? low : NaN;
}

/** Each caller has a constant `measure`, so that the compiler can give it a loop with no other's branches. */
function measureAmounts(
  measure: i32,
  cells: usize,
  tags: usize,
  factor: f64,
  count: u32,
  amounts: usize,
  leftOut: usize,
): f64 {
  let bits: i64 = 0;
  for (let pair: u32 = 0; pair < count; pair++) {
    const tag = load<u8>(tags + pair);
    const amount = inline.always(amountOf(measure, load<f64>(cells + pair * CELL), factor));
    let units: i64 = 0;
    if (tag === NUMBER_CELL && abs(amount) < LARGEST_AMOUNT) units = i64(amount);
    else if (tag !== NULL_CELL) store<u8>(leftOut + pair, 1);
    store<i64>(amounts + pair * CELL, units);
    bits |= abs(units);
  }
  return f64(bits) * f64(count);
}

/**
 * Writes one measure of `count` cells of a field, from `first` on, to `amounts`. Marks in `leftOut` the pairs that it
 * cannot measure. Returns a bound on how much they can change a total.
 */
export function measureField(measure: i32, field: usize, first: u32, count: u32, amounts: usize, leftOut: usize): f64 {
  const cells = load<u32>(field, FIELD_CELLS) + first * CELL;
  const tags = load<u32>(field, FIELD_TAGS) + first;
  if (measure === MEASURE_UNITS)
    return inline.always(
      measureAmounts(MEASURE_UNITS, cells, tags, load<f64>(field, FIELD_FACTOR), count, amounts, leftOut),
    );
  if (measure === MEASURE_WHOLE)
    return inline.always(measureAmounts(MEASURE_WHOLE, cells, tags, 1, count, amounts, leftOut));
  if (measure === MEASURE_FRACTION)
    return inline.always(measureAmounts(MEASURE_FRACTION, cells, tags, 1, count, amounts, leftOut));
  if (measure === MEASURE_ROWS || measure === MEASURE_COUNT) {
    for (let pair: u32 = 0; pair < count; pair++)
      store<i64>(amounts + pair * CELL, i64(measure === MEASURE_ROWS || load<u8>(tags + pair) !== NULL_CELL));
    return f64(count);
  }
  if (measure < MEASURE_LEAST) return inline.always(measureAmounts(measure, cells, tags, 1, count, amounts, leftOut));
  const flip: u64 = measure === MEASURE_GREATEST ? 0 : u64.MAX_VALUE;
  for (let pair: u32 = 0; pair < count; pair++) {
    const tag = load<u8>(tags + pair);
    store<u64>(
      amounts + pair * CELL,
      tag === NUMBER_CELL ? inline.always(orderedBits(load<f64>(cells + pair * CELL))) ^ flip : 0,
    );
    if (tag !== NUMBER_CELL && tag !== NULL_CELL) store<u8>(leftOut + pair, 1);
  }
  return 0;
}

/** Adds a chunk to the slots that were found for it. Each total's amounts are a whole chunk after those of the one before. */
export function addTotals(plan: usize, width: u32, found: usize, count: u32, allAmounts: usize): void {
  for (let index: u32 = 0; index < width; index++) {
    const amounts = allAmounts + index * CHUNK * CELL;
    const offset = SLOT_KEY + index * CELL;
    const isExtreme = load<i32>(plan + (index << 2)) >= MEASURE_LEAST;
    for (let pair: u32 = 0; pair < count; pair++) {
      const total = load<u32>(found + (pair << 2)) + offset;
      const amount = load<u64>(amounts + pair * CELL);
      store<u64>(total, isExtreme ? max(load<u64>(total), amount) : load<u64>(total) + amount);
    }
  }
}

function writeRecord(
  to: usize,
  key: usize,
  length: u32,
  plan: usize,
  width: u32,
  totals: usize,
  stride: u32,
  origin: u32,
): usize {
  inline.always(copy(to + HEADER, key, length));
  let at = to + HEADER + length;
  for (let index: u32 = 0; index < width; index++) {
    const total = load<i64>(totals + index * stride);
    if (load<i32>(plan + (index << 2)) < MEASURE_LEAST) at = inline.always(writeInteger(at, total));
    else {
      store<u64>(at, swapped(total));
      at += CELL;
    }
  }
  inline.always(writeHeader(to, to + HEADER + length, at, origin));
  return at;
}

/** Writes a record for each pair of a chunk that has no slot and is not left out. No `found` means that none has a slot. */
export function writeMissed(
  plan: usize,
  width: u32,
  spans: usize,
  found: usize,
  leftOut: usize,
  count: u32,
  amounts: usize,
  origin: u32,
  to: usize,
): u32 {
  let at = to;
  let written: u32 = 0;
  for (let pair: u32 = 0; pair < count; pair++) {
    if (load<u8>(leftOut + pair) || (found !== 0 && load<usize>(found + (pair << 2)) !== spareSlots)) continue;
    const key = load<u32>(spans + pair * CELL);
    at = inline.always(
      writeRecord(
        at,
        key,
        load<u32>(spans + pair * CELL, 4) - key,
        plan,
        width,
        amounts + pair * CELL,
        CHUNK * CELL,
        origin,
      ),
    );
    written++;
  }
  setWrittenEnd(at);
  return written;
}

let flushed: usize = 0;

/** Writes a record for each taken slot until they pass `limit`, going on from the last call. Returns how many. */
export function writeTotals(plan: usize, width: u32, isFirst: bool, origin: u32, to: usize, limit: usize): u32 {
  let at = to;
  let written: u32 = 0;
  let slot = isFirst ? slots : flushed;
  for (; slot < slotsEnd && at < limit; slot += slotSize) {
    if (!inline.always(isTaken(slot))) continue;
    at = inline.always(
      writeRecord(at, slotKeyStart(slot), slotKeyLength(slot), plan, width, slot + SLOT_KEY, CELL, origin),
    );
    written++;
  }
  flushed = slot;
  setWrittenEnd(at);
  return written;
}
