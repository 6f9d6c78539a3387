// Unpacks Snappy, which most Parquet pages are compressed with. It may write up to 64 bytes past its output.

import { copy } from './bytes';

const LITERAL = 0;
const NEAR_COPY = 1;
const COPY = 2;
/** A literal's tag holds its length up to this. Past it, the tag says how many bytes hold the length. */
const LONGEST_SHORT_LITERAL: u32 = 60;

/** Copies bytes that may overlap their copy, and then repeat. */
function repeat(to: usize, distance: u32, length: u32): void {
  if (distance < 8) for (let at = to; at < to + length; at++) store<u8>(at, load<u8>(at - distance));
  else for (let at = to; at < to + length; at += 8) store<u64>(at, load<u64>(at - distance));
}

/** Returns whether the bytes were sound, and unpacked to just `size`. */
export function unpackSnappy(start: u32, end: u32, to: u32, size: u32): bool {
  let from = start;
  let declared: u64 = 0;
  for (let shift: u64 = 0, byte: u64 = 0x80; byte >= 0x80; shift += 7) {
    if (from >= end || shift > 28) return false;
    byte = load<u8>(from++);
    declared |= (byte & 0x7f) << shift;
  }
  if (declared !== u64(size)) return false;
  const full = to + size;
  let at = to;
  while (from < end) {
    const tag = u32(load<u8>(from));
    const next = load<u32>(from, 1);
    const kind = tag & 3;
    let length = (tag >> 2) + 1;
    if (kind === LITERAL) {
      from++;
      if (length > LONGEST_SHORT_LITERAL) {
        const bytes = length - LONGEST_SHORT_LITERAL;
        length = (next & (u32.MAX_VALUE >> (32 - 8 * bytes))) + 1;
        from += bytes;
        if (from > end || length === 0) return false;
      }
      if (length > end - from || length > full - at) return false;
      inline.always(copy(at, from, length));
      from += length;
    } else {
      const isNear = kind === NEAR_COPY;
      const distance = select<u32>(((tag >> 5) << 8) | (next & 0xff), kind === COPY ? next & 0xffff : next, isNear);
      length = select<u32>(((tag >> 2) & 7) + 4, length, isNear);
      from += (1 << (kind - 1)) + 1;
      if (distance - 1 >= at - to || length > full - at) return false;
      if (distance >= min<u32>(length, 16)) inline.always(copy(at, at - distance, length));
      else inline.always(repeat(at, distance, length));
    }
    at += length;
  }
  return from === end && at === full;
}
