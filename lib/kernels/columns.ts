// Turns a window of indexed rows into a vector for each column. Only cells of the plain form are read here. Any other
// is tagged for the general reader, which holds the cell rules.

import { find } from './bytes';
import {
  CELL,
  DICTIONARY_SLOTS,
  IRREGULAR_ROW,
  IS_PADDED,
  LONGEST_SPAN,
  MAY_BE_QUOTED,
  NEEDS_MAP,
  NULL_CELL,
  NUMBER_CELL,
  OTHER_CELL,
  TEXT_CELL,
} from './layouts';

const SPACE: u32 = 0x20;
const QUOTE: u32 = 0x22;
const MINUS: u32 = 0x2d;

const MOST_DIGITS: u32 = 15;

// The window in hand: the index of the scanTable kernel, and for each row its start and its flags.
let fields: usize = 0;
let rows: usize = 0;
let rowCount: u32 = 0;
let starts: usize = 0;
let flags: usize = 0;

function fieldEnd(field: i32): u32 {
  return load<u32>(fields + (field << 2));
}

function flag(row: u32, bits: i32): void {
  store<u8>(flags + row, load<u8>(flags + row) | bits);
}

function mayBeBlank(start: u32, end: u32, delimiter: u32): bool {
  for (let at = start; at < end; at++) {
    const byte = u32(load<u8>(at));
    if (byte !== delimiter && byte > QUOTE) return false;
  }
  return true;
}

/** Opens a window whose vectors the caller fills. */
export function openRows(count: u32, rowFlags: usize): void {
  rowCount = count;
  flags = rowFlags;
  memory.fill(rowFlags, 0, count);
}

/** Opens a window of `count` rows. The word before `firstRow` must hold the last field of the row before, or -1. */
export function openWindow(
  fieldEnds: usize,
  firstRow: usize,
  count: u32,
  start: u32,
  longest: u32,
  rowStarts: usize,
  rowFlags: usize,
): void {
  fields = fieldEnds;
  rows = firstRow;
  starts = rowStarts;
  openRows(count, rowFlags);
  const usual = min<u32>(longest, LONGEST_SPAN);
  let at = start;
  for (let offset: u32 = 0; offset < count << 2; offset += 4) {
    const end = load<u32>(fieldEnds + (load<u32>(firstRow + offset) << 2));
    store<u32>(rowStarts + offset, at);
    if (end - at > usual) flag(offset >> 2, end - at > longest ? IRREGULAR_ROW : NEEDS_MAP);
    at = end + 1 + u32(load<u16>(end) === 0x0a0d);
  }
  store<u32>(rowStarts + (count << 2), at);
}

/**
 * Flags the rows that may be blank or a repeated header, or that lack `width` fields with all past `named` empty.
 * `headerTail` is the header's last two bytes.
 */
export function checkTableRows(width: i32, named: i32, delimiter: u32, headerLength: u32, headerTail: u32): void {
  const tailMask: u32 = headerLength === 1 ? 0xff00 : 0xffff;
  const index = rows;
  const rowStarts = starts;
  const fieldEnds = fields;
  let before = load<i32>(index - 4);
  for (let offset: u32 = 0, size = rowCount << 2; offset < size; offset += 4) {
    const last = load<i32>(index + offset);
    const start = load<u32>(rowStarts + offset);
    const end = load<u32>(fieldEnds + (last << 2));
    const first = u32(load<u8>(start));
    if (
      last - before !== width ||
      ((u32(load<u16>(end - 2)) & tailMask) === headerTail && end - start === headerLength) ||
      ((first <= QUOTE || first === delimiter) && inline.always(mayBeBlank(start, end, delimiter))) ||
      (named !== width && (named === 0 || end - fieldEnd(before + named) !== u32(width - named)))
    )
      flag(offset >> 2, IRREGULAR_ROW);
    before = last;
  }
}

function isVisible(at: u32): bool {
  return u32(load<u8>(at)) - 0x21 < 0x5e;
}

/** Takes the padding and the quotes off a cell, and gives its tag. */
function unwrap(cell: usize, quoting: bool, isPadded: bool): i32 {
  let start = load<u32>(cell);
  let end = load<u32>(cell, 4);
  while (isPadded && start < end && load<u8>(start) === SPACE) start++;
  while (isPadded && start < end && load<u8>(end - 1) === SPACE) end--;
  if (start < end && quoting && load<u8>(start) === QUOTE) {
    if (inline.always(find(++start, end, QUOTE)) !== --end) return OTHER_CELL;
  } else if (start < end && !(isVisible(start) && isVisible(end - 1))) return OTHER_CELL;
  store<u32>(cell, start);
  store<u32>(cell, end, 4);
  return start === end ? NULL_CELL : TEXT_CELL;
}

/** Eight digits, less '0' each, with the first in the lowest byte. */
function eightDigits(digits: u64): u64 {
  const pairs = ((digits * 2561) >> 8) & 0x00ff00ff00ff00ff;
  const fours = ((pairs * 6553601) >> 16) & 0x0000ffff0000ffff;
  return (fours * 42949672960001) >> 32;
}

function digitsAt(at: u32): u64 {
  return load<u64>(at) ^ 0x3030303030303030;
}

/** NaN for anything but digits with a mark. Bit n of `points` or `commas` allows that mark before n decimals. */
function plainNumber(start: u32, end: u32, points: u32, commas: u32): f64 {
  if (end - start - 1 >= MOST_DIGITS) return NaN;
  let units: i64 = 0;
  let divisor: i64 = 0;
  for (let at = start; at < end; at++) {
    const byte = u32(load<u8>(at));
    const allowed = byte === 0x2e ? points : byte === 0x2c ? commas : 0;
    if (byte - 0x30 < 10) {
      units = units * 10 + (byte - 0x30);
      divisor *= 10;
    } else if (divisor === 0 && at > start && (allowed >> (end - at - 1)) & 1) divisor = 1;
    else return NaN;
  }
  const value = f64(units) / f64(max<i64>(divisor, 1));
  return value;
}

function nonDigits(digits: u64): u64 {
  return ((digits + 0x7676767676767676) | digits) & 0x8080808080808080;
}

/** The commonest of the plain numbers, with no sign and at most eight digits on either side of a point. Otherwise -1. */
function commonNumber(start: u32, length: u32, points: u32): f64 {
  const digits = inline.always(digitsAt(start));
  const whole = min(u32(ctz(inline.always(nonDigits(digits)))) >> 3, length);
  if (whole === 0) return -1;
  const high = inline.always(eightDigits(digits << u64(64 - 8 * whole)));
  if (whole === length) return f64(i32(high));
  const decimals = length - whole - 1;
  if (
    whole > 7 ||
    decimals > 8 ||
    length > MOST_DIGITS ||
    load<u8>(start + whole) !== 0x2e ||
    !((points >> decimals) & 1)
  )
    return -1;
  const fraction = inline.always(digitsAt(start + whole + 1)) & (u64.MAX_VALUE >> u64(64 - 8 * decimals));
  return inline.always(nonDigits(fraction)) === 0
    ? f64(i64(high * 100000000 + inline.always(eightDigits(fraction)))) / 1e8
    : -1;
}

function parseCell(row: u32, points: u32, commas: u32, cells: usize, tags: usize): void {
  const cell = cells + row * CELL;
  const start = load<u32>(cell);
  const end = load<u32>(cell, 4);
  const isNegative = load<u8>(start) === MINUS;
  let value = inline.always(commonNumber(start + u32(isNegative), end - start - u32(isNegative), points));
  if (value < 0) value = plainNumber(start + u32(isNegative), end, points, commas);
  // Minus zero is a zero to some types and not to others.
  if (isNegative) value = value === 0 ? NaN : -value;
  const isPlain = !isNaN(value);
  store<f64>(cell, value);
  store<u8>(tags + row, isPlain ? NUMBER_CELL : OTHER_CELL);
  if (!isPlain) flag(row, NEEDS_MAP);
}

/** Sets a cell's span and tag, for any form that it may have. */
function readCell(row: u32, start: u32, end: u32, wrapping: i32, emptyTag: i32, cells: usize, tags: usize): void {
  const cell = cells + row * CELL;
  store<u32>(cell, start);
  store<u32>(cell, end, 4);
  let tag = start === end ? NULL_CELL : TEXT_CELL;
  if (wrapping !== 0 && (wrapping & IS_PADDED || (u32(load<u8>(start)) | 2) === QUOTE))
    tag = inline.always(unwrap(cell, (wrapping & MAY_BE_QUOTED) !== 0, (wrapping & IS_PADDED) !== 0));
  if (tag === NULL_CELL) tag = emptyTag;
  store<u8>(tags + row, tag);
  if (tag === OTHER_CELL) flag(row, NEEDS_MAP);
}

/** Each caller has a constant `isNumber`, so that the compiler gives it a loop of its own. */
function fillColumn(
  isNumber: bool,
  position: i32,
  wrapping: i32,
  emptyTag: i32,
  points: u32,
  commas: u32,
  cells: usize,
  tags: usize,
): void {
  const rowsBefore = rows - 4;
  const rowFlags = flags;
  const rowStarts = starts;
  const ends = fields + (position << 2);
  // A cell that starts with a byte above this has no quotes or padding.
  const bare: u32 = wrapping & IS_PADDED ? 0xff : wrapping === 0 ? 0 : QUOTE;
  // A column pays for signs only from its first negative number on.
  let maySign = false;
  memory.fill(tags, isNumber ? u8(NUMBER_CELL) : u8(TEXT_CELL), rowCount);
  for (let row: u32 = 0, count = rowCount; row < count; row++) {
    if (load<u8>(rowFlags + row) & IRREGULAR_ROW) {
      store<u8>(tags + row, OTHER_CELL);
      continue;
    }
    const before = ends + (load<i32>(rowsBefore + (row << 2)) << 2);
    const start = position === 0 ? load<u32>(rowStarts + (row << 2)) : load<u32>(before) + 1;
    const end = load<u32>(before + 4);
    if (isNumber && maySign) {
      const sign = u32(load<u8>(start) === MINUS);
      const size = inline.always(commonNumber(start + sign, end - start - sign, points));
      store<u64>(cells + row * CELL, reinterpret<u64>(size) | (u64(sign) << 63));
      if (size > 0) continue;
    } else if (isNumber) {
      const value = inline.always(commonNumber(start, end - start, points));
      store<f64>(cells + row * CELL, value);
      if (value >= 0) continue;
      maySign = load<u8>(start) === MINUS;
    }
    if (start !== end && u32(load<u8>(start)) > bare) {
      store<u32>(cells + row * CELL, start);
      store<u32>(cells + row * CELL, end, 4);
    } else {
      readCell(row, start, end, wrapping, emptyTag, cells, tags);
      if (load<u8>(tags + row) !== TEXT_CELL) continue;
    }
    if (isNumber) parseCell(row, points, commas, cells, tags);
  }
}

/** Fills a vector from the field at `position`: with numbers if there are `points`, or else with text. `wrapping` says what may be around it. */
export function readColumn(
  position: i32,
  wrapping: i32,
  emptyTag: i32,
  points: u32,
  commas: u32,
  cells: usize,
  tags: usize,
): void {
  if (position < 0) {
    memory.fill(tags, u8(OTHER_CELL), rowCount);
    for (let row: u32 = 0; row < rowCount; row++) flag(row, NEEDS_MAP);
  } else if (points === 0) inline.always(fillColumn(false, position, wrapping, emptyTag, 0, 0, cells, tags));
  else inline.always(fillColumn(true, position, wrapping, emptyTag, points, commas, cells, tags));
}

/** Fills a vector from one of the scanJson kernel's slots, which is `stride` further on for each row. No `points` takes no numbers. */
export function readJsonColumn(
  firstSlot: usize,
  stride: u32,
  takesText: bool,
  points: u32,
  emptyTag: i32,
  cells: usize,
  tags: usize,
): void {
  for (let row: u32 = 0; row < rowCount; row++) {
    const slot = firstSlot + row * stride;
    const start = load<u32>(slot);
    const cell = cells + row * CELL;
    const first = load<u8>(flags + row) & IRREGULAR_ROW ? 0xff : start === 0 ? 0x6e : u32(load<u8>(start));
    let tag = OTHER_CELL;
    if (first === QUOTE) {
      store<u32>(cell, start + 1);
      store<u32>(cell, load<u32>(slot, 4) - 1, 4);
      if (takesText && load<u32>(slot, 8) === 0) tag = TEXT_CELL;
    } else if (first === 0x6e) {
      store<u64>(cell, 0);
      tag = emptyTag;
    } else if (first <= 0x39 && points !== 0) {
      store<u64>(cell, load<u64>(slot));
      inline.always(parseCell(row, points, 0, cells, tags));
      continue;
    }
    store<u8>(tags + row, tag);
    if (tag === OTHER_CELL) flag(row, NEEDS_MAP);
  }
}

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

/** The first row from `from` on that has a flag, or the window's end. */
export function nextFlaggedRow(from: u32): u32 {
  let row = from;
  while (row + 8 <= rowCount && load<u64>(flags + row) === 0) row += 8;
  while (row < rowCount && load<u8>(flags + row) === 0) row++;
  return row;
}
