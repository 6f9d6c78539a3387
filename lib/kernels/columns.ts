// Turns a window of indexed rows into a vector for each column. Only cells of the plain form are read here. Any other
// is tagged for the general reader, which holds the cell rules.

import { find } from './bytes';
import { FRACTION_UNITS } from './codec';
import { bytesUpTo, fourDecimals, fourIntegers, fourSmallIntegers } from './four-numbers';
import {
  CELL,
  IRREGULAR_ROW,
  IS_PADDED,
  LONG_CELL,
  MAY_BE_QUOTED,
  NEEDS_MAP,
  NULL_CELL,
  NUMBER_CELL,
  OTHER_CELL,
  TAKES_FLOATS,
  TAKES_LONG_CELLS,
  TEXT_CELL,
} from './layouts';
import { isShort } from './long-numerals';
import { commonNumber, longNumber, plainNumber, scientificNumber } from './numbers';
import { fields, flag, flags, nextFlaggedRow, rowCount, rows, starts } from './window';

const SPACE: u32 = 0x20;
const QUOTE: u32 = 0x22;
const MINUS: u32 = 0x2d;
const LONGEST_NUMBER: u32 = 32;
const NINE_DIGITS: f64 = 1e8;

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
  let tag = NUMBER_CELL;
  if (isNaN(value) && points & TAKES_FLOATS && end - start <= LONGEST_NUMBER) {
    const isNumeral = (points & TAKES_LONG_CELLS) !== 0;
    value = longNumber(start + u32(isNegative), end, points, commas);
    if (isNaN(value)) value = scientificNumber(start + u32(isNegative), end, points, commas, isNumeral);
    if (isNumeral && !isShort(value, f64(FRACTION_UNITS))) tag = LONG_CELL;
  }
  // Minus zero is a zero to some types and not to others.
  if (isNegative) value = value === 0 ? NaN : -value;
  const isPlain = !isNaN(value);
  store<f64>(cell, value);
  store<u8>(tags + row, isPlain ? tag : OTHER_CELL);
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

/** As the functions for four numbers. A cell that starts with a byte above `bare` has no quotes or padding. */
function fourTexts(cellStarts: v128, ends: v128, bare: u32, cells: usize): u32 {
  v128.store(cells, v128.shuffle<u32>(cellStarts, ends, 0, 4, 1, 5));
  v128.store(cells, v128.shuffle<u32>(cellStarts, ends, 2, 6, 3, 7), 16);
  let firsts = v128.load32_zero(i32x4.extract_lane(cellStarts, 0));
  firsts = v128.load32_lane(i32x4.extract_lane(cellStarts, 1), firsts, 1);
  firsts = v128.load32_lane(i32x4.extract_lane(cellStarts, 2), firsts, 2);
  firsts = v128.load32_lane(i32x4.extract_lane(cellStarts, 3), firsts, 3);
  const isBare = i32x4.gt_s(v128.and(firsts, i32x4.splat(0xff)), i32x4.splat(bare));
  return i32x4.bitmask(v128.andnot(isBare, i32x4.eq(cellStarts, ends))) ^ 15;
}

/** What a column's cells are expected to be. */
const TEXTS = 0;
const SMALL_INTEGERS = 1;
const INTEGERS = 2;
const DECIMALS = 3;

/** The rows that `readFours` stopped at and did not read, as a bit for each of four. */
let unread: u32 = 0;
/** The rows from the one in hand up to this one are regular. */
let regularEnd: u32 = 0;
/** The column's tags, and what turns a tag into that of an empty cell. It is negative where those need the general reader. */
let columnTags: usize = 0;
let toEmpty: i32 = 0;

/** Settles those of four rows' cells that are empty, if it can. Returns the lanes that are left. */
function tagEmpties(row: u32, lanes: u32, empties: u32): u32 {
  if (toEmpty < 0) return lanes;
  const aByteEach = (empties * 0x204081) & 0x01010101;
  store<u32>(columnTags + row, load<u32>(columnTags + row) ^ (aByteEach * toEmpty));
  return lanes & ~empties;
}

/**
 * Reads four rows at a time from `from` on, and returns the first four with a cell of another form.
 * Each caller has a constant `form`, so that the compiler gives it a loop of its own.
 */
function readFours(form: i32, from: u32, position: i32, rule: u32, cells: usize): u32 {
  const rowStarts = starts;
  const before = load<i32>(rows + (from << 2) - 4);
  // Regular rows all have the same number of fields.
  const stride = (load<i32>(rows + (from << 2)) - before) << 2;
  if (from >= regularEnd) regularEnd = nextFlaggedRow(from, IRREGULAR_ROW);
  let row = from;
  let others: u32 = 15;
  // For each row, the place in the index that has where the field before the cell ends, and then where the cell does.
  for (let a = fields + ((before + position) << 2), end = regularEnd & ~3; row < end; row += 4, a += 4 * stride) {
    const b = a + stride;
    const c = b + stride;
    const d = c + stride;
    const early = v128.load64_lane(b, v128.load64_zero(a), 1);
    const late = v128.load64_lane(d, v128.load64_zero(c), 1);
    const cellEnds = v128.shuffle<u32>(early, late, 1, 3, 5, 7);
    let cellStarts = i32x4.sub(v128.shuffle<u32>(early, late, 0, 2, 4, 6), i32x4.splat(-1));
    if (position === 0) cellStarts = v128.load(rowStarts + (row << 2));
    const to = cells + row * CELL;
    let lanes: u32;
    if (form === TEXTS) lanes = inline.always(fourTexts(cellStarts, cellEnds, rule, to));
    else if (form === DECIMALS) lanes = inline.always(fourDecimals(cellStarts, cellEnds, rule, to));
    else if (form === SMALL_INTEGERS) {
      let bytes = v128.load32_zero(load<u32>(a, 4) - 4);
      bytes = v128.load32_lane(load<u32>(b, 4) - 4, bytes, 1);
      bytes = v128.load32_lane(load<u32>(c, 4) - 4, bytes, 2);
      bytes = v128.load32_lane(load<u32>(d, 4) - 4, bytes, 3);
      lanes = inline.always(fourSmallIntegers(bytes, i32x4.sub(cellEnds, cellStarts), to));
    } else {
      const earlyBytes = inline.always(bytesUpTo(load<u32>(a, 4), load<u32>(b, 4)));
      const lateBytes = inline.always(bytesUpTo(load<u32>(c, 4), load<u32>(d, 4)));
      lanes = inline.always(fourIntegers(earlyBytes, lateBytes, i32x4.sub(cellEnds, cellStarts), to));
    }
    if (lanes === 0) continue;
    lanes = inline.always(tagEmpties(row, lanes, i32x4.bitmask(i32x4.eq(cellStarts, cellEnds))));
    if (lanes === 0) continue;
    others = lanes;
    break;
  }
  unread = others;
  return row;
}

// V8 optimises a whole function at a time, so a run pays only for the forms that it meets.

function readFourTexts(from: u32, position: i32, bare: u32, cells: usize): u32 {
  return inline.always(readFours(TEXTS, from, position, bare, cells));
}

function readFourSmallIntegers(from: u32, position: i32, cells: usize): u32 {
  return inline.always(readFours(SMALL_INTEGERS, from, position, 0, cells));
}

function readFourIntegers(from: u32, position: i32, cells: usize): u32 {
  return inline.always(readFours(INTEGERS, from, position, 0, cells));
}

function readFourDecimals(from: u32, position: i32, points: u32, cells: usize): u32 {
  return inline.always(readFours(DECIMALS, from, position, points, cells));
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
    return;
  }
  const bare: u32 = wrapping & IS_PADDED ? 0xff : wrapping === 0 ? 0 : QUOTE;
  let form = points === 0 ? TEXTS : SMALL_INTEGERS;
  const usualTag = form === TEXTS ? TEXT_CELL : NUMBER_CELL;
  memory.fill(tags, u8(usualTag), rowCount);
  columnTags = tags;
  regularEnd = 0;
  toEmpty = emptyTag === OTHER_CELL ? -1 : emptyTag ^ usualTag;
  for (let four: u32 = 0; four < rowCount; four += 4) {
    const tried = form;
    if (form === TEXTS) four = readFourTexts(four, position, bare, cells);
    else if (form === SMALL_INTEGERS) four = readFourSmallIntegers(four, position, cells);
    else if (form === INTEGERS) four = readFourIntegers(four, position, cells);
    else four = readFourDecimals(four, position, points, cells);
    for (let lanes = unread; lanes !== 0; lanes &= lanes - 1) {
      const row = four + ctz(lanes);
      if (row >= rowCount) break;
      if (load<u8>(flags + row) & IRREGULAR_ROW) {
        store<u8>(tags + row, OTHER_CELL);
        continue;
      }
      const before = fields + ((position + load<i32>(rows + (row << 2) - 4)) << 2);
      const start = position === 0 ? load<u32>(starts + (row << 2)) : load<u32>(before) + 1;
      inline.always(readCell(row, start, load<u32>(before, 4), wrapping, emptyTag, cells, tags));
      if (form === TEXTS || load<u8>(tags + row) !== TEXT_CELL) continue;
      const isWrapped = load<u32>(cells + row * CELL) !== start;
      inline.always(parseCell(row, points, commas, cells, tags));
      // So small a number most likely has a sign or a mark. A column pays for those only from its first on.
      if (tried === SMALL_INTEGERS) form = INTEGERS;
      else if (!isWrapped && load<f64>(cells + row * CELL) < NINE_DIGITS) form = DECIMALS;
    }
  }
}

function readJsonCell(
  row: u32,
  slot: usize,
  takesText: bool,
  points: u32,
  emptyTag: i32,
  cells: usize,
  tags: usize,
): void {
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
    return;
  }
  store<u8>(tags + row, tag);
  if (tag === OTHER_CELL) flag(row, NEEDS_MAP);
}

/** As the functions for four numbers, from four rows' slots. It reads none unless each row is regular and has the field. */
function fourJsonIntegers(row: u32, slot: usize, stride: u32, cells: usize): u32 {
  const early = v128.load64_lane(slot + stride, v128.load64_zero(slot), 1);
  const late = v128.load64_lane(slot + 3 * stride, v128.load64_zero(slot + 2 * stride), 1);
  const cellStarts = v128.shuffle<u32>(early, late, 0, 2, 4, 6);
  if (load<u32>(flags + row) & (IRREGULAR_ROW * 0x01010101) || !i32x4.all_true(cellStarts)) return 15;
  const earlyBytes = inline.always(bytesUpTo(load<u32>(slot, 4), load<u32>(slot + stride, 4)));
  const lateBytes = inline.always(bytesUpTo(load<u32>(slot + 2 * stride, 4), load<u32>(slot + 3 * stride, 4)));
  const lengths = i32x4.sub(v128.shuffle<u32>(early, late, 1, 3, 5, 7), cellStarts);
  return inline.always(fourIntegers(earlyBytes, lateBytes, lengths, cells + row * CELL));
}

/** Writes spans for as long as the values are strings with no escapes, and returns the first row left. The loop is kept bare for speed. */
function readJsonTexts(from: u32, firstSlot: usize, stride: u32, cells: usize): u32 {
  const rowFlags = flags;
  let row = from;
  for (let slot = firstSlot + from * stride, count = rowCount; row < count; row++, slot += stride) {
    const start = load<u32>(slot);
    if (load<u8>(rowFlags + row) & IRREGULAR_ROW || start === 0) break;
    if ((u32(load<u8>(start)) ^ QUOTE) | load<u32>(slot, 8)) break;
    store<u32>(cells + row * CELL, start + 1);
    store<u32>(cells + row * CELL, load<u32>(slot, 4) - 1, 4);
  }
  return row;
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
  const count = rowCount;
  let row: u32 = 0;
  // A column is read as integers until four rows in a row have none.
  for (let lanes: u32 = 0; points !== 0 && lanes !== 15 && row + 4 <= count; row += 4) {
    lanes = inline.always(fourJsonIntegers(row, firstSlot + row * stride, stride, cells));
    store<u32>(tags + row, NUMBER_CELL * 0x01010101);
    for (let left = lanes; left !== 0; left &= left - 1) {
      const other = row + ctz(left);
      readJsonCell(other, firstSlot + other * stride, takesText, points, emptyTag, cells, tags);
    }
  }
  memory.fill(tags + row, u8(TEXT_CELL), count - row);
  for (; row < count; row++) {
    if (takesText) row = inline.always(readJsonTexts(row, firstSlot, stride, cells));
    if (row < count)
      inline.always(readJsonCell(row, firstSlot + row * stride, takesText, points, emptyTag, cells, tags));
  }
}
