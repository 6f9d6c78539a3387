// Gathers the values of each key into packs, so that the sort moves one record for many values. A value is a row of
// floats, one for each of its fields, with NaN for null.

import { copy } from './bytes';
import { SAFE } from './codec';
import {
  CELL,
  CHUNK,
  FIELD,
  FIELD_CELLS,
  FIELD_TAGS,
  HEADER,
  LONG_CELL,
  NULL_CELL,
  NUMBER_CELL,
  SLOT_KEY,
} from './layouts';
import { setWrittenEnd, writeHeader } from './record';
import { slotKeyLength, slotKeyStart, slotSize, slots, slotsEnd, spareSlot } from './table';

/** A slot has its key's number, from 1, and how many rows that key has. */
const NUMBER = SLOT_KEY;
const SIZE = SLOT_KEY + 4;

let rows: usize = 0;
let rowSize: u32 = 0;
/** For each row, the number of its key, or 0. */
let owners: usize = 0;
let rowCount: u32 = 0;
let keyCount: u32 = 0;
let nextSlot: usize = 0;
let nextSorted: usize = 0;

/** The table must be empty. */
export function openPacks(rowsRoom: usize, size: u32, ownersRoom: usize): void {
  rows = rowsRoom;
  rowSize = size;
  owners = ownersRoom;
  rowCount = 0;
  keyCount = 0;
}

/** Writes a chunk's values after the rows that are held. Marks in `leftOut` those that are not rows of plain numbers. */
export function writeRows(fields: usize, fieldsEnd: usize, first: u32, count: u32, leftOut: usize): void {
  const stride = rowSize;
  memory.fill(leftOut, 0, count);
  for (let field = fields, column = rows + rowCount * stride; field < fieldsEnd; field += FIELD, column += CELL) {
    const cells = load<u32>(field, FIELD_CELLS) + first * CELL;
    const tags = load<u32>(field, FIELD_TAGS) + first;
    for (let pair: u32 = 0; pair < count; pair++) {
      const tag = load<u8>(tags + pair);
      // Adding zero makes minus zero a zero, as storing it would.
      const value = load<f64>(cells + pair * CELL) + 0;
      const isPlain = (tag === NUMBER_CELL || tag === LONG_CELL) && abs(value) <= SAFE;
      store<f64>(column + pair * stride, isPlain ? value : NaN);
      if (!isPlain && tag !== NULL_CELL) store<u8>(leftOut + pair, 1);
    }
  }
}

/** Gives those rows to the slots that were found for them. Lists the pairs that have none, and returns how many. */
export function assignRows(found: usize, count: u32, list: usize): u32 {
  const chunkOwners = owners + (rowCount << 2);
  let listed: u32 = 0;
  for (let pair: u32 = 0; pair < count; pair++) {
    const slot: usize = load<u32>(found + (pair << 2));
    if (slot === spareSlot) {
      store<u32>(list + (listed++ << 2), pair);
      store<u32>(chunkOwners + (pair << 2), 0);
      continue;
    }
    if (load<u32>(slot, NUMBER) === 0) store<u32>(slot, ++keyCount, NUMBER);
    store<u32>(chunkOwners + (pair << 2), load<u32>(slot, NUMBER));
    store<u32>(slot, load<u32>(slot, SIZE) + 1, SIZE);
  }
  rowCount += count;
  return listed;
}

/** It takes a few rows at a time, because V8 never optimises a call that is under way. */
function scatterRows(ends: usize, first: u32, end: u32): void {
  const size = rowSize;
  for (let row = first, from = rows + first * size; row < end; row++, from += size) {
    const next = ends + (load<u32>(owners + (row << 2)) << 2);
    const to = load<u32>(next);
    store<u32>(next, to + size);
    store<u64>(to, load<u64>(from));
    for (let done: u32 = CELL; done < size; done += CELL) store<u64>(to + done, load<u64>(from + done));
  }
}

/** A counting sort: copies the rows to `sorted`, slot by slot. `ends` needs a word for each key, and one more. */
export function sortRows(ends: usize, sorted: usize): void {
  const size = rowSize;
  let end = sorted;
  for (let slot = slots; slot < slotsEnd; slot += slotSize) {
    store<u32>(ends + (load<u32>(slot, NUMBER) << 2), end);
    end += load<u32>(slot, SIZE) * size;
  }
  store<u32>(ends, end);
  for (let first: u32 = 0; first < rowCount; first += CHUNK) scatterRows(ends, first, min(first + CHUNK, rowCount));
  nextSlot = slots;
  nextSorted = sorted;
}

/** Then writes packs of up to `most` rows until they pass `limit`, going on from the last call. Returns how many. */
export function writePacks(most: u32, origin: u32, to: usize, limit: usize): u32 {
  let at = to;
  let written: u32 = 0;
  while (nextSlot < slotsEnd && at < limit) {
    const slot = nextSlot;
    const count = min(load<u32>(slot, SIZE), most);
    if (count === 0) {
      nextSlot += slotSize;
      continue;
    }
    const afterKey = at + HEADER + slotKeyLength(slot);
    const end = afterKey + count * rowSize;
    inline.always(copy(at + HEADER, slotKeyStart(slot), slotKeyLength(slot)));
    inline.always(copy(afterKey, nextSorted, count * rowSize));
    nextSorted += count * rowSize;
    store<u32>(slot, load<u32>(slot, SIZE) - count, SIZE);
    inline.always(writeHeader(at, afterKey, end, origin));
    at = end;
    written++;
  }
  setWrittenEnd(at);
  return written;
}
