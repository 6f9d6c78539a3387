// Numbers the repeated texts of a column, so that each becomes a string once.

import { CELL, DICTIONARY_SLOTS, TEXT_CELL } from './layouts';
import { rowCount } from './window';

/** A text is sought in this many slots of a dictionary, so no input can make the search long. */
const MOST_PROBES = 4;

/**
 * Writes each short text's slot in a dictionary to `numbers`, or -1 where it has none. Returns how many had none.
 * The dictionary starts as zeros, and keeps the texts that come first.
 */
export function numberTexts(dictionary: usize, cells: usize, tags: usize, numbers: usize): u32 {
  let missed: u32 = 0;
  for (let row: u32 = 0; row < rowCount; row++) {
    const start = load<u32>(cells + row * CELL);
    const length = load<u32>(cells + row * CELL, 4) - start;
    let number = -1;
    if (load<u8>(tags + row) === TEXT_CELL && length < 16) {
      const head = load<u64>(start) & (length < 8 ? (u64(1) << u64(8 * length)) - 1 : u64.MAX_VALUE);
      const tail = (length > 8 ? load<u64>(start + length - 8) >> 8 : 0) | (u64(length + 1) << 56);
      const home = i32(((head ^ (head >> 29) ^ rotl<u64>(tail, 17)) * 0x1e3779b97f4a7d) >> 50);
      for (let probe = 0; probe < MOST_PROBES; probe++) {
        const index = (home + probe) & (DICTIONARY_SLOTS - 1);
        const slot = dictionary + (index << 4);
        if (((load<u64>(slot) ^ head) | (load<u64>(slot, 8) ^ tail)) !== 0) {
          if (load<u64>(slot, 8) !== 0) continue;
          store<u64>(slot, head);
          store<u64>(slot, tail, 8);
        }
        number = index;
        break;
      }
    }
    store<i32>(numbers + (row << 2), number);
    missed += u32(number < 0);
  }
  return missed;
}
