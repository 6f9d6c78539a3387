// Decodes a page of a flat column into a vector. Nothing in a page is trusted, so each kernel checks its bounds.

import { bigEndianHalves } from './bytes';
import { CELL, EXACT_LIMIT, NULL_CELL } from './layouts';
import {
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

/** Each caller has a constant `step`, which is how many indexes lie within any one word. */
function lookUpPacked(step: u32, from: u32, width: u32, entries: u32, size: u32, cells: u32, count: u32): bool {
  const mask = (u64(1) << width) - 1;
  for (let cell = cells, last = cells + count * CELL, bit: u32 = 0; cell < last; cell += step * CELL) {
    const word = load<u64>(from + (bit >> 3)) >> (bit & 7);
    const first = u32(word & mask);
    if (first >= size) return false;
    store<u64>(cell, load<u64>(entries + first * CELL));
    if (step === 4) {
      const second = u32((word >> width) & mask);
      const third = u32((word >> (2 * width)) & mask);
      const fourth = u32((word >> (3 * width)) & mask);
      if (second >= size || third >= size || fourth >= size) return false;
      store<u64>(cell, load<u64>(entries + second * CELL), 8);
      store<u64>(cell, load<u64>(entries + third * CELL), 16);
      store<u64>(cell, load<u64>(entries + fourth * CELL), 24);
    }
    bit += step * width;
  }
  return true;
}

/** Four indexes of up to this many bits lie within one word, wherever in a byte they start. */
const NARROW_INDEX: u32 = 14;

/** Fills cells with the dictionary's entries that a page's indexes name. Returns false if one is missing or past `size`. */
export function lookUpCells(start: u32, end: u32, count: u32, entries: u32, size: u32, cells: u32): bool {
  const width = u32(load<u8>(start));
  if (count > 0 && (start >= end || width > 32)) return false;
  runEnd = start + 1;
  isPacked = false;
  for (let row: u32 = 0; row < count; ) {
    // Some writers leave out the runs of a dictionary with one entry.
    const length = width === 0 ? i32(count) : nextRun(end, width, count - row);
    if (length < 0) return false;
    const to = cells + row * CELL;
    if (isPacked) {
      const eights = width <= NARROW_INDEX ? u32(length) >> 3 : 0;
      const rest = runStart + eights * width;
      if (
        !inline.always(lookUpPacked(4, runStart, width, entries, size, to, 8 * eights)) ||
        !inline.always(lookUpPacked(1, rest, width, entries, size, to + 8 * eights * CELL, length - 8 * eights))
      )
        return false;
    } else {
      const index = u32(load<u64>(runStart) & ((u64(1) << width) - 1));
      if (index >= size) return false;
      const entry = load<u64>(entries + index * CELL);
      for (let cell = to, last = to + length * CELL; cell < last; cell += CELL) store<u64>(cell, entry);
    }
    row += length;
  }
  return true;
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
