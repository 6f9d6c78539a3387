// Turns a window of indexed rows into a vector for each column. Only cells of the plain form are read here. Any other
// is tagged for the general reader, which holds the cell rules.

import { find } from './bytes';
import {
  CELL,
  IRREGULAR_ROW,
  IS_PADDED,
  MAY_BE_QUOTED,
  NEEDS_MAP,
  NULL_CELL,
  NUMBER_CELL,
  OTHER_CELL,
  TEXT_CELL,
} from './layouts';
import { commonNumber, plainNumber } from './numbers';
import { fields, flag, flags, rowCount, rows, starts } from './window';

const SPACE: u32 = 0x20;
const QUOTE: u32 = 0x22;
const MINUS: u32 = 0x2d;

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
