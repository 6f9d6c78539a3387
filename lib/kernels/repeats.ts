// Counts how often a key comes with the same text in a row. A slot's state is that text, its length and the count.

import { copy, firstLanes } from './bytes';
import { CELL, HEADER, REPEAT_COUNT, REPEATED, SLOT_KEY } from './layouts';
import { setWrittenEnd, writeHeader } from './record';
import { slotKeyLength, slotKeyStart, slotSize, slots, slotsEnd, spareSlot } from './table';

const LONGEST_TEXT: u32 = 13;
const TEXT_LENGTH = SLOT_KEY + 13;
const COUNT = SLOT_KEY + 14;
/** A delimiter and a line break. */
const LINE_OVERHEAD: u32 = 2;

let written: u32 = 0;

function writePair(to: usize, key: usize, keySize: u32, text: usize, textSize: u32, count: u32, origin: u32): usize {
  const afterKey = to + HEADER + keySize;
  const isRepeated = u32(count > 1);
  inline.always(copy(to + HEADER, key, keySize));
  inline.always(copy(afterKey, text, textSize));
  store<u16>(afterKey + textSize, count);
  const end = afterKey + textSize + isRepeated * REPEAT_COUNT;
  inline.always(writeHeader(to, afterKey, end, origin | (isRepeated * REPEATED)));
  written++;
  return end;
}

function writeSlot(to: usize, slot: usize, origin: u32): usize {
  const count = u32(load<u16>(slot, COUNT));
  if (count === 0) return to;
  store<u16>(slot, 0, COUNT);
  return writePair(
    to,
    slotKeyStart(slot),
    slotKeyLength(slot),
    slot + SLOT_KEY,
    load<u8>(slot, TEXT_LENGTH),
    count,
    origin,
  );
}

/**
 * Takes the pairs from `first` up to `end` of a chunk, whose slots are in `found`. It writes a record wherever a key's text
 * changes or its lines would pass `mostBytes`, until the records pass `limit`. Returns the first pair left.
 */
export function countRepeats(
  keys: usize,
  texts: usize,
  found: usize,
  first: u32,
  end: u32,
  mostBytes: u32,
  origin: u32,
  to: usize,
  limit: usize,
): u32 {
  let at = to;
  let pair = first;
  for (; pair < end && at < limit; pair++) {
    const slot: usize = load<u32>(found + (pair << 2));
    const key = load<u32>(keys + pair * CELL);
    const keySize = load<u32>(keys + pair * CELL, 4) - key;
    const text = load<u32>(texts + pair * CELL);
    const size = load<u32>(texts + pair * CELL, 4) - text;
    if (slot === spareSlot || size > LONGEST_TEXT) {
      if (slot !== spareSlot) at = writeSlot(at, slot, origin);
      at = writePair(at, key, keySize, text, size, 1, origin);
      continue;
    }
    const state = i8x16.replace_lane(v128.and(v128.load(text), inline.always(firstLanes(size))), 13, i8(size));
    const held = v128.load(slot, SLOT_KEY);
    let count = u32(i16x8.extract_lane_u(held, 7));
    const differs = (i8x16.bitmask(i8x16.ne(state, held)) & 0x3fff) !== 0;
    if (i32(differs) | i32((count + 1) * (keySize + size + LINE_OVERHEAD) > mostBytes)) {
      at = writeSlot(at, slot, origin);
      count = 0;
    }
    v128.store(slot, i16x8.replace_lane(state, 7, i16(count + 1)), SLOT_KEY);
  }
  setWrittenEnd(at);
  return pair;
}

/** Writes what the slots hold, from the one at `index` on, until the records pass `limit`. Returns the next index, or -1. */
export function writeRepeats(index: u32, origin: u32, to: usize, limit: usize): i32 {
  let at = to;
  let slot = slots + index * slotSize;
  for (; slot < slotsEnd && at < limit; slot += slotSize) at = inline.always(writeSlot(at, slot, origin));
  setWrittenEnd(at);
  return slot < slotsEnd ? i32((slot - slots) / slotSize) : -1;
}

/** How many records have been written since it was last asked. */
export function takeRepeatsWritten(): u32 {
  const count = written;
  written = 0;
  return count;
}
