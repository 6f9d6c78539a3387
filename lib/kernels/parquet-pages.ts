// Decodes a page of a flat column into a vector. Nothing in a page is trusted, so each kernel checks its bounds.

import { bigEndianHalves } from './bytes';
import { CELL, EXACT_LIMIT, NULL_CELL } from './layouts';
import {
  INDEX_SIZE,
  LENGTH_SIZE,
  PLAIN_DOUBLE,
  PLAIN_FLOAT,
  PLAIN_INT32,
  PLAIN_INT64,
  PLAIN_UINT32,
  PLAIN_UINT64,
} from './parquet-layouts';

const SAFE_LIMIT: i64 = i64(1) << 53;

/**
 * Writes the span of each text, from the page's start. Returns the longest length, or -1 if one runs past the page.
 * The lengths between the texts become zeros, so that the page is UTF-8 just if every text is.
 */
export function findTexts(start: u32, end: u32, count: u32, cells: u32): i32 {
  let at = start;
  let longest: u32 = 0;
  for (let cell = cells, last = cells + count * CELL; cell < last; cell += CELL) {
    const length = load<u32>(at);
    if (u64(at) + u64(length) + LENGTH_SIZE > u64(end)) return -1;
    store<u32>(at, 0);
    store<u32>(cell, at + LENGTH_SIZE - start);
    at += LENGTH_SIZE + length;
    store<u32>(cell, at - start, 4);
    longest = max(longest, length);
  }
  return longest;
}

/** Of up to 16 bytes. One that takes more than 64 bits gives the greatest integer. */
function bigEndianInteger(at: u32, size: u32): i64 {
  const halves = inline.always(bigEndianHalves(v128.load(at + size - 16)));
  const low = i64x2.extract_lane(halves, 1);
  const unused = i64((16 - size) * 8);
  if (size <= 8) return (low << unused) >> unused;
  return (i64x2.extract_lane(halves, 0) << unused) >> unused === low >> 63 ? low : i64.MAX_VALUE;
}

function integerAt(form: i32, at: u32, size: u32): i64 {
  if (form === PLAIN_INT64) return load<i64>(at);
  if (form === PLAIN_INT32) return i64(load<i32>(at));
  if (form === PLAIN_UINT32) return i64(load<u32>(at));
  return form === PLAIN_UINT64
    ? i64(min<u64>(load<u64>(at), i64.MAX_VALUE))
    : inline.always(bigEndianInteger(at, size));
}

/**
 * Writes plain values of `size` bytes as floats. An integer is divided by `factor`. Returns false if a float would
 * not hold one of them exactly. The caller checks that the page holds them all.
 */
export function readNumbers(form: i32, size: u32, factor: f64, start: u32, count: u32, cells: u32): bool {
  const last = cells + count * CELL;
  if (form === PLAIN_DOUBLE) memory.copy(cells, start, count * CELL);
  else if (form === PLAIN_FLOAT)
    for (let cell = cells, at = start; cell < last; cell += CELL, at += size) store<f64>(cell, f64(load<f32>(at)));
  else {
    const limit = factor === 1 ? SAFE_LIMIT : i64(EXACT_LIMIT);
    for (let cell = cells, at = start; cell < last; cell += CELL, at += size) {
      const units = inline.always(integerAt(form, at, size));
      if (units >= limit || units <= -limit) return false;
      store<f64>(cell, factor === 1 ? f64(units) : f64(units) / factor);
    }
  }
  return true;
}

// Levels and indexes are stored as runs. A run repeats one value, or has groups of eight values that are packed.
let runStart: u32 = 0;
let runEnd: u32 = 0;
let isPacked = false;

/** Opens the run after the one in hand. Returns how many of the `wanted` values it has, or -1 if it is cut short. */
function nextRun(end: u32, width: u32, wanted: u32): i32 {
  let at = runEnd;
  let header: u64 = 0;
  for (let shift: u64 = 0, byte: u64 = 0x80; byte >= 0x80; shift += 7) {
    if (at >= end || shift > 28) return -1;
    byte = load<u8>(at++);
    header |= (byte & 0x7f) << shift;
  }
  isPacked = (header & 1) !== 0;
  const count = u32(min<u64>((header >> 1) << (isPacked ? 3 : 0), wanted));
  runStart = at;
  runEnd = at + (((isPacked ? count : 1) * width + 7) >> 3);
  return runEnd <= end ? count : -1;
}

/** Gives each row `tag`, or the tag for null. Returns how many have a value, or -1 if the levels are cut short. */
export function readLevels(start: u32, end: u32, rows: u32, tag: i32, tags: u32): i32 {
  let present = 0;
  runEnd = start;
  for (let row: u32 = 0; row < rows; ) {
    const count = nextRun(end, 1, rows - row);
    if (count < 0) return -1;
    const from = runStart;
    if (isPacked)
      for (let index = 0; index < count; index++) {
        const level = (i32(load<u8>(from + (index >> 3))) >> (index & 7)) & 1;
        store<u8>(tags + row + index, select<i32>(tag, NULL_CELL, level !== 0));
        present += level;
      }
    else {
      const level = i32(load<u8>(from)) & 1;
      memory.fill(tags + row, u8(level ? tag : NULL_CELL), count);
      present += level * count;
    }
    row += count;
  }
  return present;
}

/** An index of up to this many bits lies within four bytes, wherever in a byte it starts. */
const NARROW_INDEX: u32 = 25;

/** Where each of four packed indexes starts, in bits. */
function bitsOfFour(first: u32, width: u32): v128 {
  return i32x4(first, first + width, first + 2 * width, first + 3 * width);
}

/** A swizzle that gives each lane the four bytes from its index's first on. */
function bytesOfFour(bits: v128): v128 {
  return i32x4.add(i32x4.mul(i32x4.shr_u(bits, 3), i32x4.splat(0x01010101)), i32x4.splat(0x03020100));
}

/** Factors that move each index to the top of its lane. Lanes cannot be shifted by different amounts, so these are made as floats. */
function liftsOfFour(bits: v128, width: u32): v128 {
  const shifts = i32x4.sub(i32x4.splat(32 - width), v128.and(bits, i32x4.splat(7)));
  return i32x4.trunc_sat_f32x4_u(i32x4.shl(i32x4.add(shifts, i32x4.splat(127)), 23));
}

// For the first and the last four of eight indexes. If these were locals, V8 would work them out again within the loop.
let earlyBytes = i32x4.splat(0);
let lateBytes = i32x4.splat(0);
let earlyLifts = i32x4.splat(0);
let lateLifts = i32x4.splat(0);

/** Writes a page's indexes into its dictionary. Returns false if one is missing or not below `size`. */
export function readIndexes(start: u32, end: u32, count: u32, size: u32, indexes: u32): bool {
  const width = u32(load<u8>(start));
  if (count > 0 && (start >= end || width > 32)) return false;
  const mask = (u64(1) << width) - 1;
  const early = bitsOfFour(0, width);
  const late = bitsOfFour((4 * width) & 7, width);
  earlyBytes = bytesOfFour(early);
  lateBytes = bytesOfFour(late);
  earlyLifts = liftsOfFour(early, width);
  lateLifts = liftsOfFour(late, width);
  let greatest = i32x4.splat(0);
  runEnd = start + 1;
  isPacked = false;
  for (let to = indexes, last = indexes + count * INDEX_SIZE; to < last; ) {
    // Some writers leave out the runs of a dictionary with one entry.
    const length = width === 0 ? i32(count) : nextRun(end, width, (last - to) / INDEX_SIZE);
    if (length < 0) return false;
    const stop = to + length * INDEX_SIZE;
    const step = isPacked ? width : 0;
    let from = runStart;
    for (; isPacked && width <= NARROW_INDEX && to + 8 * INDEX_SIZE <= stop; to += 8 * INDEX_SIZE, from += width) {
      const first = i32x4.shr_u(i32x4.mul(v128.swizzle(v128.load(from), earlyBytes), earlyLifts), 32 - width);
      const rest = v128.swizzle(v128.load(from + (width >> 1)), lateBytes);
      const second = i32x4.shr_u(i32x4.mul(rest, lateLifts), 32 - width);
      v128.store(to, first);
      v128.store(to, second, 16);
      greatest = i32x4.max_u(greatest, i32x4.max_u(first, second));
    }
    for (let bit: u32 = 0; to < stop; to += INDEX_SIZE, bit += step) {
      const index = u32((load<u64>(from + (bit >> 3)) >> (bit & 7)) & mask);
      if (index >= size) return false;
      store<u32>(to, index);
    }
  }
  return count === 0 || i32x4.all_true(i32x4.lt_u(greatest, i32x4.splat(size)));
}

/** As `spreadCells`. A null's index becomes `nullIndex`. */
export function spreadIndexes(indexes: u32, tags: u32, rows: u32, count: u32, nullIndex: u32): void {
  for (let row = rows, next = count; row > next; ) {
    row--;
    const isPresent = load<u8>(tags + row) !== NULL_CELL;
    next -= u32(isPresent);
    store<u32>(indexes + row * INDEX_SIZE, select<u32>(load<u32>(indexes + next * INDEX_SIZE), nullIndex, isPresent));
  }
}

/** Moves the first `count` cells out to the rows that are not null. A null's cell becomes zero. */
export function spreadCells(cells: u32, tags: u32, rows: u32, count: u32): void {
  for (let row = rows, next = count; row > next; ) {
    row--;
    const isPresent = u32(load<u8>(tags + row) !== NULL_CELL);
    next -= isPresent;
    store<u64>(cells + row * CELL, load<u64>(cells + next * CELL) & -u64(isPresent));
  }
}
