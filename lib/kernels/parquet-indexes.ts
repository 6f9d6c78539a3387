// Works on a page's indexes into its dictionary, once they have been checked. These may go up to three rows past the last.

import { CELL, NULL_CELL } from './layouts';
import { INDEX_SIZE } from './parquet-layouts';

export function lookUpCells(indexes: usize, count: u32, entries: usize, cells: usize): void {
  let cell = cells;
  let at = indexes;
  for (const fours = indexes + (count & ~3) * INDEX_SIZE; at < fours; at += 4 * INDEX_SIZE, cell += 4 * CELL) {
    store<u64>(cell, load<u64>(entries + load<u32>(at) * CELL));
    store<u64>(cell, load<u64>(entries + load<u32>(at, 4) * CELL), 8);
    store<u64>(cell, load<u64>(entries + load<u32>(at, 8) * CELL), 16);
    store<u64>(cell, load<u64>(entries + load<u32>(at, 12) * CELL), 24);
  }
  for (const end = indexes + count * INDEX_SIZE; at < end; at += INDEX_SIZE, cell += CELL)
    store<u64>(cell, load<u64>(entries + load<u32>(at) * CELL));
}

/** Gives each row's code one more digit, which is its index. */
export function extendCodes(codes: usize, count: u32, radix: u32, indexes: usize, extended: usize): void {
  const radixes = i32x4.splat(radix);
  for (let at: u32 = 0; at < count * INDEX_SIZE; at += 16)
    v128.store(extended + at, i32x4.add(i32x4.mul(v128.load(codes + at), radixes), v128.load(indexes + at)));
}

function addOne(counts: usize, code: u32): void {
  store<u32>(counts + (code << 2), load<u32>(counts + (code << 2)) + 1);
}

/** Adds each row to the 32-bit count of its code. */
export function countCodes(codes: usize, count: u32, counts: usize): void {
  let at = codes;
  for (const fours = codes + (count & ~3) * INDEX_SIZE; at < fours; at += 4 * INDEX_SIZE) {
    inline.always(addOne(counts, load<u32>(at)));
    inline.always(addOne(counts, load<u32>(at, 4)));
    inline.always(addOne(counts, load<u32>(at, 8)));
    inline.always(addOne(counts, load<u32>(at, 12)));
  }
  for (const end = codes + count * INDEX_SIZE; at < end; at += INDEX_SIZE) addOne(counts, load<u32>(at));
}

/** Lists the codes that have been counted, and moves their counts together. Returns how many there are. */
export function listCodes(counts: usize, possible: u32, codes: usize): u32 {
  let listed: u32 = 0;
  for (let code: u32 = 0; code < possible; code++) {
    const count = load<u32>(counts + (code << 2));
    store<u32>(counts + (listed << 2), count);
    store<u32>(codes + listed * INDEX_SIZE, code);
    listed += u32(count > 0);
  }
  return listed;
}

/** Takes the last digit off each code, and writes the cell and the tag of that index. */
export function takeDigits(
  codes: usize,
  count: u32,
  radix: u32,
  entries: usize,
  nullIndex: u32,
  tag: i32,
  cells: usize,
  tags: usize,
): void {
  for (let row: u32 = 0; row < count; row++) {
    const code = load<u32>(codes + row * INDEX_SIZE);
    const index = code % radix;
    store<u32>(codes + row * INDEX_SIZE, code / radix);
    store<u64>(cells + row * CELL, load<u64>(entries + index * CELL));
    store<u8>(tags + row, index === nullIndex ? NULL_CELL : tag);
  }
}
