// Counts, sums and extremes as 64-bit integers, which add up exactly and in any order. They lie in the table's slots.
// A plan is a list of 32-bit measures, one for each of a key's totals.

import { areAll, copy, find } from './bytes';
import { FINE_UNITS, FRACTION_UNITS, fractionOf, swapped, writeInteger } from './codec';
import {
  CELL,
  CHUNK,
  FIELD_CELLS,
  FIELD_FACTOR,
  FIELD_TAGS,
  FLOAT_PART_BITS,
  HEADER,
  LONG_CELL,
  MEASURE_COARSE,
  MEASURE_COUNT,
  MEASURE_FINE,
  MEASURE_FRACTION,
  MEASURE_GREATEST,
  MEASURE_HIGH_BITS,
  MEASURE_LEAST,
  MEASURE_LOW_BITS,
  MEASURE_ROWS,
  MEASURE_SEEN,
  MEASURE_UNITS,
  MEASURE_WHOLE,
  NULL_CELL,
  NUMBER_CELL,
  OTHER_CELL,
  SLOT_KEY,
} from './layouts';
import { coarseDecimals, fineDecimals, splitFraction } from './long-numerals';
import { setWrittenEnd, writeHeader } from './record';
import { slotKeyLength, slotKeyStart, slotSize, slots, slotsEnd, spareSlot } from './table';

/** A chunk of amounts below this cannot overflow a total that is below 2^62. */
const LARGEST_AMOUNT: f64 = 2251799813685248;
/** Added to a whole number below LARGEST_AMOUNT, this leaves the number in the low bits of the float. */
const SHIFT: f64 = 3 * LARGEST_AMOUNT;
const FLOAT_PART: f64 = f64(i64(1) << i64(FLOAT_PART_BITS));

/** For two cells at once. NaN where a float has bits that are too small to count. */
function amountsOf(measure: i32, values: v128, factor: v128): v128 {
  if (measure === MEASURE_UNITS) return f64x2.nearest(f64x2.mul(values, factor));
  const wholes = f64x2.trunc(values);
  if (measure === MEASURE_WHOLE) return wholes;
  const rest = f64x2.sub(values, wholes);
  if (measure === MEASURE_FRACTION || measure === MEASURE_COARSE) {
    if (i64x2.all_true(f64x2.lt(f64x2.abs(values), f64x2.splat(1e7)))) return f64x2.nearest(f64x2.mul(rest, factor));
    const first = fractionOf(f64x2.extract_lane(values, 0), f64x2.extract_lane(wholes, 0));
    return f64x2(first, fractionOf(f64x2.extract_lane(values, 1), f64x2.extract_lane(wholes, 1)));
  }
  const high = f64x2.mul(rest, factor);
  if (measure === MEASURE_HIGH_BITS) return f64x2.trunc(high);
  if (measure !== MEASURE_LOW_BITS) return v128.and(f64x2.ne(values, wholes), f64x2.splat(1));
  const low = f64x2.mul(f64x2.sub(high, f64x2.trunc(high)), factor);
  return v128.or(low, f64x2.ne(f64x2.trunc(low), low));
}

/** The bits of `orderedBits`, for two cells at once, inverted by `flip`. */
function measureExtremes(flip: i64, cells: usize, tags: usize, count: u32, amounts: usize, leftOut: usize): void {
  const flips = i64x2.splat(flip);
  for (let at: u32 = 0; at < count * CELL; at += 2 * CELL) {
    const bits = f64x2.add(v128.load(cells + at), f64x2.splat(0));
    const inverted = v128.or(i64x2.lt_s(bits, i64x2.splat(0)), i64x2.splat(i64.MIN_VALUE));
    v128.store(amounts + at, v128.xor(v128.xor(bits, inverted), flips));
  }
  if (areAll(tags, count, NUMBER_CELL)) return;
  for (let pair: u32 = 0; pair < count; pair++) {
    const tag = load<u8>(tags + pair);
    if (tag === NUMBER_CELL || tag === LONG_CELL) continue;
    store<u64>(amounts + pair * CELL, 0);
    if (tag !== NULL_CELL) store<u8>(leftOut + pair, 1);
  }
}

/** One of a numeral's three measures. The fraction is rounded, so that what is finer tends to cancel out. */
function amountOfLong(measure: i32, value: f64): i64 {
  if (measure === MEASURE_WHOLE) return i64(value);
  splitFraction(value);
  const carry = i64(fineDecimals >= FINE_UNITS / 2);
  const amount = measure === MEASURE_COARSE ? coarseDecimals + carry : fineDecimals - carry * FINE_UNITS;
  return value < 0 ? -amount : amount;
}

function measureFine(cells: usize, tags: usize, count: u32, amounts: usize): f64 {
  let size: i64 = 0;
  for (let pair: u32 = 0; pair < count; pair++) {
    const isLong = load<u8>(tags + pair) === LONG_CELL;
    const amount = isLong ? amountOfLong(MEASURE_FINE, load<f64>(cells + pair * CELL)) : 0;
    store<i64>(amounts + pair * CELL, amount);
    size += abs(amount);
  }
  return f64(size);
}

/**
 * Measures as if every cell were a number that fits, and returns the total of the amounts' sizes.
 * Each caller has a constant `measure`, so that the compiler gives it a loop of its own.
 */
function measureAll(measure: i32, cells: usize, factor: f64, count: u32, amounts: usize): f64 {
  const factors = f64x2.splat(factor);
  const shift = f64x2.splat(SHIFT);
  let sizes = f64x2.splat(0);
  for (let at: u32 = 0; at < count * CELL; at += 2 * CELL) {
    const two = inline.always(amountsOf(measure, v128.load(cells + at), factors));
    v128.store(amounts + at, i64x2.sub(f64x2.add(two, shift), shift));
    sizes = f64x2.add(sizes, f64x2.abs(two));
  }
  return f64x2.extract_lane(sizes, 0) + f64x2.extract_lane(sizes, 1);
}

function measureFractions(measure: i32, cells: usize, count: u32, amounts: usize): f64 {
  return measure === MEASURE_FRACTION || measure === MEASURE_COARSE
    ? inline.always(measureAll(MEASURE_FRACTION, cells, f64(FRACTION_UNITS), count, amounts))
    : inline.always(measureAll(measure, cells, FLOAT_PART, count, amounts));
}

/** Puts right the amounts of the cells that are no such numbers, and returns the total again. */
function mendAmounts(measure: i32, cells: usize, tags: usize, count: u32, amounts: usize, leftOut: usize): f64 {
  let size: f64 = 0;
  for (let pair: u32 = 0; pair < count; pair++) {
    const tag = load<u8>(tags + pair);
    const isLong = tag === LONG_CELL && measure !== MEASURE_FRACTION;
    if (isLong) store<i64>(amounts + pair * CELL, amountOfLong(measure, load<f64>(cells + pair * CELL)));
    const amount = abs(reinterpret<f64>(load<i64>(amounts + pair * CELL) + reinterpret<i64>(SHIFT)) - SHIFT);
    if ((tag === NUMBER_CELL || isLong) && amount < LARGEST_AMOUNT) size += amount;
    else {
      store<i64>(amounts + pair * CELL, 0);
      if (tag !== NULL_CELL) store<u8>(leftOut + pair, 1);
    }
  }
  return size;
}

/** Eight cells at a time. Those past `count` can only make it false. */
function areWhole(cells: usize, count: u32): bool {
  for (let at = cells, end = cells + count * CELL; at < end; at += 8 * CELL) {
    const early = v128.or(inline.always(haveFractions(at)), inline.always(haveFractions(at + 2 * CELL)));
    const late = v128.or(inline.always(haveFractions(at + 4 * CELL)), inline.always(haveFractions(at + 6 * CELL)));
    if (v128.any_true(v128.or(early, late))) return false;
  }
  return true;
}

function haveFractions(twoCells: usize): v128 {
  const values = v128.load(twoCells);
  // Unlike a comparison, this is not zero for an infinity.
  return f64x2.sub(values, f64x2.trunc(values));
}

/** Stored bytes of no length stand for a member that was not looked at, which may be null. */
function leaveOutBlanks(cells: usize, tags: usize, count: u32, leftOut: usize): void {
  for (let pair = u32(find(tags, tags + count, OTHER_CELL) - tags); pair < count; pair++)
    if (load<u8>(tags + pair) === OTHER_CELL && load<u64>(cells + pair * CELL) === 0) store<u8>(leftOut + pair, 1);
}

function fillAmounts(amounts: usize, count: u32, amount: i64): void {
  const two = i64x2.splat(amount);
  for (let at = amounts, end = amounts + count * CELL; at < end; at += 2 * CELL) v128.store(at, two);
}

/**
 * Writes one measure of `count` cells of a field, from `first` on, to `amounts`. Marks in `leftOut` the pairs that it
 * cannot measure. Returns a bound on how much they can change a total.
 */
export function measureField(measure: i32, field: usize, first: u32, count: u32, amounts: usize, leftOut: usize): f64 {
  const cells = load<u32>(field, FIELD_CELLS) + first * CELL;
  const tags = load<u32>(field, FIELD_TAGS) + first;
  if (measure === MEASURE_SEEN) {
    leaveOutBlanks(cells, tags, count, leftOut);
    fillAmounts(amounts, count, 0);
    return 0;
  }
  const isCount = measure <= MEASURE_COUNT;
  const isOfFractions = measure >= MEASURE_FRACTION && measure < MEASURE_LEAST;
  const isSameForAll =
    measure === MEASURE_ROWS ||
    ((isCount || measure === MEASURE_FINE || (isOfFractions && areWhole(cells, count))) &&
      areAll(tags, count, NUMBER_CELL));
  if (isSameForAll) {
    fillAmounts(amounts, count, i64(isCount));
    return isCount ? f64(count) : 0;
  }
  if (measure === MEASURE_FINE) return measureFine(cells, tags, count, amounts);
  if (measure === MEASURE_COUNT) {
    for (let pair: u32 = 0; pair < count; pair += 2) {
      const two = i64x2.extend_low_i32x4_u(i32x4.extend_low_i16x8_u(v128.load8x8_u(tags + pair)));
      v128.store(amounts + pair * CELL, i64x2.shr_u(i64x2.ne(two, i64x2.splat(NULL_CELL)), 63));
    }
    leaveOutBlanks(cells, tags, count, leftOut);
    return f64(count);
  }
  if (measure >= MEASURE_LEAST) {
    measureExtremes(measure === MEASURE_GREATEST ? 0 : -1, cells, tags, count, amounts, leftOut);
    return 0;
  }
  let size: f64;
  if (isOfFractions) size = measureFractions(measure, cells, count, amounts);
  else if (measure === MEASURE_WHOLE) size = inline.always(measureAll(MEASURE_WHOLE, cells, 1, count, amounts));
  else size = inline.always(measureAll(MEASURE_UNITS, cells, load<f64>(field, FIELD_FACTOR), count, amounts));
  if (size < LARGEST_AMOUNT && areAll(tags, count, NUMBER_CELL)) return size;
  return mendAmounts(measure, cells, tags, count, amounts, leftOut);
}

export function isExtreme(plan: usize, index: u32): bool {
  return load<i32>(plan + (index << 2)) >= MEASURE_LEAST;
}

/**
 * Adds a chunk to the slots that were found for it, but for the totals marked in `idle`. Each total's amounts are a whole
 * chunk after those of the one before.
 */
export function addTotals(plan: usize, width: u32, idle: usize, found: usize, count: u32, allAmounts: usize): void {
  for (let index: u32 = 0; index < width; index++) {
    if (load<u8>(idle + index)) continue;
    const amounts = allAmounts + index * CHUNK * CELL;
    const offset = SLOT_KEY + index * CELL;
    const end = found + (count << 2);
    let amount = amounts;
    if (isExtreme(plan, index)) {
      for (let slot = found; slot < end; slot += 4, amount += CELL) {
        const total = load<u32>(slot) + offset;
        if (load<u64>(amount) > load<u64>(total)) store<u64>(total, load<u64>(amount));
      }
    } else if (index + 1 < width && !isExtreme(plan, index + 1)) {
      // Neighbours are added in one step.
      index++;
      for (let slot = found; slot < end; slot += 4, amount += CELL) {
        const total = load<u32>(slot) + offset;
        const two = v128.load64_lane(amount + CHUNK * CELL, v128.load64_zero(amount), 1);
        v128.store(total, i64x2.add(v128.load(total), two));
      }
    } else {
      for (let slot = found; slot < end; slot += 4, amount += CELL) {
        const total = load<u32>(slot) + offset;
        store<u64>(total, load<u64>(total) + load<u64>(amount));
      }
    }
  }
}

/** The size of the largest total in the table, but for the extremes. */
export function largestTotal(plan: usize, width: u32): f64 {
  let largest: i64 = 0;
  for (let slot = slots; slot < slotsEnd; slot += slotSize)
    for (let index: u32 = 0; index < width; index++)
      if (!isExtreme(plan, index)) largest = max(largest, abs(load<i64>(slot + index * CELL, SLOT_KEY)));
  return f64(largest);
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
    if (!isExtreme(plan, index)) at = inline.always(writeInteger(at, total));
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
    if (load<u8>(leftOut + pair) || (found !== 0 && load<usize>(found + (pair << 2)) !== spareSlot)) continue;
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

/** Writes a record for each slot until they pass `limit`, going on from the last call. Returns how many. */
export function writeTotals(plan: usize, width: u32, isFirst: bool, origin: u32, to: usize, limit: usize): u32 {
  let at = to;
  let written: u32 = 0;
  let slot = isFirst ? slots : flushed;
  for (; slot < slotsEnd && at < limit; slot += slotSize) {
    at = inline.always(
      writeRecord(at, slotKeyStart(slot), slotKeyLength(slot), plan, width, slot + SLOT_KEY, CELL, origin),
    );
    written++;
  }
  flushed = slot;
  setWrittenEnd(at);
  return written;
}
