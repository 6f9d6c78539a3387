// Turns masks into the positions of their bits by looking up each byte. `storeBits` has to clear one bit before it can
// find the next, so where bits are many this is faster.

import { OFFSETS_TABLE } from './layouts';

/** Eight offsets, of one byte each. */
const ENTRY = 8;
/** The table has an entry for each low byte of 16 bits, and then for each high one. */
const HIGH_ENTRIES = OFFSETS_TABLE / 2;

export function fillOffsetsTable(table: usize): void {
  for (let bits: u32 = 0; bits < 256; bits++) {
    const offsets = (load<u64>(table + (bits & (bits - 1)) * ENTRY) << 8) | ctz(bits);
    store<u64>(table + bits * ENTRY, offsets);
    store<u64>(table + bits * ENTRY, offsets + 0x0808080808080808, HIGH_ENTRIES);
  }
}

/** Stores two bytes for each of 16 bits that is set, and up to eight spare offsets. It returns where the true ones end. */
export function storeOffsets(to: usize, bits: u32, bases: v128, table: usize): usize {
  const low = bits & 0xff;
  v128.store(to, i16x8.add(v128.load8x8_u(table + low * ENTRY), bases));
  v128.store(to + (popcnt(low) << 1), i16x8.add(v128.load8x8_u(table + (bits >> 8) * ENTRY, HIGH_ENTRIES), bases));
  return to + (popcnt(bits) << 1);
}

/** Makes positions of four bytes from those offsets, with up to 15 spare ones. It returns where the true ones end. */
export function widenOffsets(start: usize, end: usize, base: u32, to: usize): usize {
  const bases = i32x4.splat(base);
  for (let from = start, at = to; from < end; from += 32, at += 64) {
    v128.store(at, i32x4.add(v128.load16x4_u(from), bases));
    v128.store(at, i32x4.add(v128.load16x4_u(from, 8), bases), 16);
    v128.store(at, i32x4.add(v128.load16x4_u(from, 16), bases), 32);
    v128.store(at, i32x4.add(v128.load16x4_u(from, 24), bases), 48);
  }
  return to + ((end - start) << 1);
}
