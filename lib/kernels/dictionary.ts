// Numbers the repeated texts of a column, so that each becomes a string once.

import { areAll, firstLanes } from './bytes';
import { CELL, DICTIONARY_SLOTS, TEXT_CELL } from './layouts';
import { setWrittenEnd } from './record';
import { rowCount } from './window';

/** A text is sought in this many slots of a dictionary, so no input can make the search long. */
const MOST_PROBES = 4;

let nextFresh: usize = 0;

/** The first of a text's slots from `home` on that has it or can take it, or -1. */
function search(dictionary: usize, home: i32, text: v128, row: u32): i32 {
  for (let probe = 0; probe < MOST_PROBES; probe++) {
    const index = (home + probe) & (DICTIONARY_SLOTS - 1);
    const slot = dictionary + (index << 4);
    if (load<u8>(slot, 15) === 0) {
      v128.store(slot, text);
      store<u32>(nextFresh, row);
      nextFresh += 4;
    }
    if (!v128.any_true(v128.xor(v128.load(slot), text))) return index;
  }
  return -1;
}

/** A text of up to 15 bytes, as a slot holds it. */
function slotFor(start: u32, length: u32): v128 {
  return i8x16.replace_lane(v128.and(v128.load(start), inline.always(firstLanes(length))), 15, i8(length + 1));
}

function homeOf(text: v128): i32 {
  const word = u64(i64x2.extract_lane(text, 0)) ^ rotl<u64>(i64x2.extract_lane(text, 1), 17);
  return i32((word * 0x9e3779b97f4a7c15) >> 52) & (DICTIONARY_SLOTS - 1);
}

/** Numbers texts for as long as they are in their first slots, and returns the first row left. The loop is kept bare for speed. */
function numberAtHome(dictionary: usize, cells: usize, from: u32, numbers: usize): u32 {
  let row = from;
  for (const count = rowCount; row < count; row++) {
    const start = load<u32>(cells + row * CELL);
    const length = load<u32>(cells + row * CELL, 4) - start;
    const text = inline.always(slotFor(start, length & 15));
    const home = inline.always(homeOf(text));
    store<i32>(numbers + (row << 2), home);
    if (i8x16.bitmask(i8x16.eq(v128.load(dictionary + (home << 4)), text)) !== 0xffff) break;
    if (length > 15) break;
  }
  return row;
}

/**
 * Writes each short text's slot in a dictionary to `numbers`, or -1 where it has none. Returns how many had none.
 * The dictionary starts as zeros, and keeps the texts that come first. A slot ends in its text's length plus one.
 * The rows whose texts are new to it are listed at `freshRows`.
 */
export function numberTexts(dictionary: usize, cells: usize, tags: usize, numbers: usize, freshRows: usize): u32 {
  nextFresh = freshRows;
  const areTexts = areAll(tags, rowCount, TEXT_CELL);
  let missed: u32 = 0;
  for (let row: u32 = 0, count = rowCount; row < count; row++) {
    if (areTexts) row = inline.always(numberAtHome(dictionary, cells, row, numbers));
    if (row === count) break;
    const start = load<u32>(cells + row * CELL);
    const length = load<u32>(cells + row * CELL, 4) - start;
    let number = -1;
    if (load<u8>(tags + row) === TEXT_CELL && length < 16) {
      const text = inline.always(slotFor(start, length));
      number = search(dictionary, inline.always(homeOf(text)), text, row);
    }
    store<i32>(numbers + (row << 2), number);
    missed += u32(number) >> 31;
  }
  setWrittenEnd(nextFresh);
  return missed;
}
