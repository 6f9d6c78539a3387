// Byte-range primitives. All may read, and the copies may write, up to 64 bytes past a range:
// every heap and every region in it ends with that much slack.

import { MOST_WORDS } from './layouts';

export function copy(to: usize, from: usize, length: usize): void {
  let done: usize = 0;
  do {
    v128.store(to + done, v128.load(from + done));
    done += 16;
  } while (done < length);
}

/** As `copy`, in longer steps. Records of about one size then take as many, which the processor foresees. */
export function copyRecord(to: usize, from: usize, length: usize): void {
  let done: usize = 0;
  do {
    v128.store(to + done, v128.load(from + done));
    v128.store(to + done, v128.load(from + done, 16), 16);
    v128.store(to + done, v128.load(from + done, 32), 32);
    done += 48;
  } while (done < length);
}

/** Copies text, and says whether it holds a byte up to CR, which callers may have to escape. */
export function copyText(to: usize, from: usize, length: usize): bool {
  const limit = i8x16.splat(14);
  let done: usize = 0;
  let control = 0;
  for (; done + 16 < length; done += 16) {
    const chunk = v128.load(from + done);
    v128.store(to + done, chunk);
    control |= i8x16.bitmask(i8x16.lt_u(chunk, limit));
  }
  const tail = v128.load(from + done);
  v128.store(to + done, tail);
  return (control | (i8x16.bitmask(i8x16.lt_u(tail, limit)) & ((1 << i32(length - done)) - 1))) !== 0;
}

/** The position of the first `byte`, or `end`. */
export function find(start: usize, end: usize, byte: i32): usize {
  const wanted = i8x16.splat(i8(byte));
  for (let at = start; at < end; at += 16) {
    const hits = i8x16.bitmask(i8x16.eq(v128.load(at), wanted));
    if (hits !== 0) return min(at + ctz(hits), end);
  }
  return end;
}

/** Writes the positions of up to `most` of a byte to `to`, and returns how many it wrote. */
export function findAll(start: u32, end: u32, byte: i32, most: u32, to: usize): u32 {
  const wanted = i8x16.splat(i8(byte));
  let count: u32 = 0;
  for (let at = start; at < end && count < most; at += 32) {
    const hits =
      i8x16.bitmask(i8x16.eq(v128.load(at), wanted)) | (i8x16.bitmask(i8x16.eq(v128.load(at, 16), wanted)) << 16);
    let marks = u64(u32(hits)) & ((u64(1) << u64(min<u32>(end - at, 32))) - 1);
    let stored = to + (count << 2);
    count += u32(popcnt(marks));
    for (; marks !== 0; stored += 16) marks = inline.always(storeFour(stored, at, marks));
  }
  return min(count, most);
}

/** Ends each of `count` spans at its `nth` of a byte, and writes the span of what follows that to `rests`. */
export function cutAtNth(spans: usize, count: u32, byte: i32, nth: u32, rests: usize): void {
  for (let offset: u32 = 0; offset < count * 8; offset += 8) {
    const end = load<usize>(spans + offset, 4);
    let cut = inline.always(find(load<u32>(spans + offset), end, byte));
    for (let found: u32 = 1; found < nth && cut < end; found++) cut = inline.always(find(cut + 1, end, byte));
    store<u32>(spans + offset, cut, 4);
    store<u32>(rests + offset, min(cut + 1, end));
    store<u32>(rests + offset, end, 4);
  }
}

function wordEndsOf(chunk: v128): i32 {
  // Each of the five bytes is the only one that this table gives back for its own low half.
  const ends = i8x16(32, 0, 0, 0, 0, 0, 0, 0, 0, 9, 10, 0, 12, 13, 0, 0);
  return i8x16.bitmask(i8x16.eq(i8x16.swizzle(ends, v128.and(chunk, i8x16.splat(15))), chunk));
}

/**
 * Writes where each word starts and ends to `to`, and returns how many there are, up to MOST_WORDS.
 * Words end at a space, tab, LF, FF or CR.
 */
export function findWords(start: u32, end: u32, to: usize): u32 {
  let next = to;
  let afterWord: u64 = 0;
  for (let at = start; at <= end && next < to + 8 * MOST_WORDS; at += 64) {
    const low = inline.always(wordEndsOf(v128.load(at))) | (inline.always(wordEndsOf(v128.load(at, 16))) << 16);
    const high = inline.always(wordEndsOf(v128.load(at, 32))) | (inline.always(wordEndsOf(v128.load(at, 48))) << 16);
    const inText = end - at < 64 ? (u64(1) << u64(end - at)) - 1 : u64.MAX_VALUE;
    const inWord = ~(u64(u32(low)) | (u64(u32(high)) << 32)) & inText;
    let edges = inWord ^ ((inWord << 1) | afterWord);
    afterWord = inWord >> 63;
    let stored = next;
    next += u32(popcnt(edges)) << 2;
    for (; edges !== 0; stored += 32)
      edges = inline.always(storeFour(stored + 16, at, inline.always(storeFour(stored, at, edges))));
  }
  return min<u32>(u32(next - to) >> 3, MOST_WORDS);
}

export function compareBytes(a: usize, aLength: u32, b: usize, bLength: u32): i32 {
  const shared = min(aLength, bLength);
  for (let done: u32 = 0; done < shared; done += 16) {
    const differing = i8x16.bitmask(i8x16.ne(v128.load(a + done), v128.load(b + done)));
    if (differing !== 0) {
      const at = done + ctz(differing);
      if (at >= shared) break;
      return i32(load<u8>(a + at)) - i32(load<u8>(b + at));
    }
  }
  return i32(aLength) - i32(bLength);
}

/** 0xff in each of the first `length` lanes. */
export function firstLanes(length: u32): v128 {
  return i8x16.gt_s(i8x16.splat(i8(min<u32>(length, 16))), i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

export function areAll(start: usize, count: u32, byte: i32): bool {
  const wanted = i8x16.splat(i8(byte));
  let others = i8x16.splat(0);
  let done: u32 = 0;
  for (; done + 16 <= count; done += 16) others = v128.or(others, v128.xor(v128.load(start + done), wanted));
  const last = v128.and(v128.xor(v128.load(start + done), wanted), inline.always(firstLanes(count - done)));
  return !v128.any_true(v128.or(others, last));
}

/** Turns each half into a number whose order is the order of its bytes. */
export function bigEndianHalves(bytes: v128): v128 {
  return i8x16.shuffle(bytes, bytes, 7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
}

/** Stores the positions of the lowest four bits, and returns the others. Spare stores beat a branch per bit. */
export function storeFour(to: usize, base: u32, marks: u64): u64 {
  let bits = marks;
  store<u32>(to, base + u32(ctz(bits)));
  bits &= bits - 1;
  store<u32>(to, base + u32(ctz(bits)), 4);
  bits &= bits - 1;
  store<u32>(to, base + u32(ctz(bits)), 8);
  bits &= bits - 1;
  store<u32>(to, base + u32(ctz(bits)), 12);
  return bits & (bits - 1);
}

/** Stores the positions of all the bits, and up to seven spare ones. Most tables have from five to twelve. */
export function storeBits(to: usize, base: u32, marks: u64): void {
  let bits = inline.always(storeFour(to, base, marks));
  if (bits === 0) return;
  bits = inline.always(storeFour(to + 32, base, inline.always(storeFour(to + 16, base, bits))));
  for (let at = to + 48; bits !== 0; at += 16) bits = inline.always(storeFour(at, base, bits));
}

/** A bit for each of 64 bytes. */
export function bitsOf(a: v128, b: v128, c: v128, d: v128): u64 {
  const low = i8x16.bitmask(a) | (i8x16.bitmask(b) << 16);
  return u64(u32(low)) | (u64(u32(i8x16.bitmask(c) | (i8x16.bitmask(d) << 16))) << 32);
}

export const PREFIX_BYTES: u32 = 7;
/** The last byte of a prefix that does not hold all the bytes. */
export const MORE_BYTES: u64 = 8;

/** A number that sorts as the bytes do: the first PREFIX_BYTES of them, and then how many there are, up to MORE_BYTES. */
export function prefixOf(start: usize, length: u32): u64 {
  const bytes = u64(i64x2.extract_lane(inline.always(bigEndianHalves(v128.load(start))), 0));
  return (bytes & ~(u64.MAX_VALUE >> u64(8 * min(length, PREFIX_BYTES)))) | min(u64(length), MORE_BYTES);
}
