// Adds pairs to the totals of their keys, a chunk at a time. The usual chunks follow each other with no JavaScript between.

import { areAll } from './bytes';
import { forgetCells, noteSlots, recallSlots } from './known-cells';
import { CELL, CHUNK, FIELD, FIELD_TAGS, LARGEST_BOUND, MEASURE_SEEN, NULL_CELL, SLOT_KEY } from './layouts';
import { encodeKeys } from './pairs';
import { findSlots, spareSlot, tableSize } from './table';
import { addTotals, isExtreme, measureField } from './totals';

let plan: usize = 0;
let width: u32 = 0;
/** For each total, the 32-bit index of the value's field that it measures. */
let sources: usize = 0;
/** For each total, a byte that says whether the chunk in hand leaves it as it is. */
let idle: usize = 0;
let amounts: usize = 0;
let spans: usize = 0;
let leftOut: usize = 0;
let found: usize = 0;
let bound: f64 = 0;

/** The last three are the table's places for a chunk. */
export function openAdding(
  measures: usize,
  totalCount: u32,
  measuredFields: usize,
  idleTotals: usize,
  chunkAmounts: usize,
  keySpans: usize,
  keysLeftOut: usize,
  keySlots: usize,
): void {
  plan = measures;
  width = totalCount;
  sources = measuredFields;
  idle = idleTotals;
  amounts = chunkAmounts;
  spans = keySpans;
  leftOut = keysLeftOut;
  found = keySlots;
}

/** Writes a chunk's amounts, and marks the pairs that cannot be measured. Returns a bound on how much they can change a total. */
export function measureChunk(valueFields: usize, first: u32, count: u32): f64 {
  let greatest: f64 = 0;
  for (let index: u32 = 0; index < width; index++) {
    const field = valueFields + load<u32>(sources + (index << 2)) * FIELD;
    const measure = load<i32>(plan + (index << 2));
    const size = measureField(measure, field, first, count, amounts + index * CHUNK * CELL, leftOut);
    store<u8>(idle + index, i32(size === 0 && !isExtreme(plan, index)));
    greatest = max(greatest, size);
  }
  return greatest;
}

/**
 * Multiplies a measured chunk's amounts by the pairs' 32-bit weights, and marks the pairs that could make a total too
 * large. Returns a bound, as `measureChunk` does.
 */
export function weighChunk(weights: usize, count: u32): f64 {
  let totalWeight: f64 = 0;
  for (let pair: u32 = 0; pair < count; pair++) totalWeight += f64(load<u32>(weights + (pair << 2)));
  const largest = i64(LARGEST_BOUND / totalWeight);
  let greatest: i64 = 0;
  for (let index: u32 = 0; index < width; index++) {
    let size: i64 = 0;
    for (let pair: u32 = 0; pair < count && !isExtreme(plan, index); pair++) {
      const at = amounts + (index * CHUNK + pair) * CELL;
      const fits = abs(load<i64>(at)) <= largest;
      const amount = fits ? load<i64>(at) * i64(load<u32>(weights + (pair << 2))) : 0;
      if (!fits) store<u8>(leftOut + pair, 1);
      store<i64>(at, amount);
      size += abs(amount);
    }
    greatest = max(greatest, size);
  }
  return f64(greatest);
}

/** How many more pairs a chunk stands for than it has, but for those that are left out. */
export function pairsSaved(weights: usize, count: u32): u32 {
  let saved: u32 = 0;
  for (let pair: u32 = 0; pair < count; pair++)
    if (!load<u8>(leftOut + pair)) saved += load<u32>(weights + (pair << 2)) - 1;
  return saved;
}

/**
 * Leaves out the pairs of a chunk that may have their key's first value for a MEASURE_SEEN, and takes their slots away.
 * Without `haveSlots`, that is any with a value. Returns how many lost a slot. With `onlyLooks`, it changes nothing.
 */
export function leaveOutFirsts(valueFields: usize, first: u32, count: u32, haveSlots: bool, onlyLooks: bool): u32 {
  let lost: u32 = 0;
  for (let index: u32 = 0; index < width; index++) {
    if (load<i32>(plan + (index << 2)) !== MEASURE_SEEN) continue;
    const tags = load<u32>(valueFields + load<u32>(sources + (index << 2)) * FIELD, FIELD_TAGS) + first;
    for (let pair: u32 = 0; pair < count; pair++) {
      const slot: usize = haveSlots ? load<usize>(found + (pair << 2)) : spareSlot;
      const seen = slot + SLOT_KEY + index * CELL;
      if ((slot !== spareSlot && load<u8>(seen)) || load<u8>(tags + pair) === NULL_CELL) continue;
      lost += u32(slot !== spareSlot);
      if (onlyLooks) continue;
      store<u8>(seen, 1);
      store<u8>(leftOut + pair, 1);
      store<u32>(found + (pair << 2), spareSlot);
    }
  }
  return lost;
}

/** Adds a chunk that has been measured, and whose slots have been found. */
export function addChunk(count: u32): void {
  addTotals(plan, width, idle, found, count, amounts);
}

/**
 * Adds the pairs from `first` on, and returns the first that it left. It stops before a chunk that has a pair with no
 * measure, no slot or a first value, or that could take the table past `mostKeys`. Keys are stored in `[keys, keysEnd)`.
 */
export function addUsualChunks(
  keyFields: usize,
  valueFields: usize,
  first: u32,
  end: u32,
  keys: usize,
  keysEnd: usize,
  known: usize,
  mostKeys: u32,
  keyRoom: u32,
): u32 {
  let knownRoom = valueFields - keyFields === FIELD ? forgetCells(known, end - first) : 0;
  let pair = first;
  memory.fill(leftOut, 0, CHUNK);
  for (bound = 0; pair < end && bound <= LARGEST_BOUND; ) {
    let count = min<u32>(end - pair, CHUNK);
    const isKnown = knownRoom > 0 && recallSlots(known, keyFields, pair, count, found);
    if (!isKnown) {
      if (tableSize() + count > mostKeys) break;
      count = encodeKeys(keyFields, valueFields, pair, pair + count, spans, keys, keysEnd) - pair;
    }
    const size = measureChunk(valueFields, pair, count);
    if (!areAll(leftOut, count, 0)) break;
    if (!isKnown) {
      if (findSlots(spans, count, leftOut, mostKeys, keyRoom, found) > 0) break;
      knownRoom = noteSlots(known, keyFields, pair, count, found, knownRoom);
    }
    if (leaveOutFirsts(valueFields, pair, count, true, true) > 0) break;
    addChunk(count);
    bound += size;
    pair += count;
  }
  return pair;
}

/** A bound on how much the last `addUsualChunks` changed any total. */
export function addedBound(): f64 {
  return bound;
}
