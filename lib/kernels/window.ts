// A window of indexed rows: where each starts, and which of them need more than the kernels.

import { IRREGULAR_ROW, LONGEST_SPAN, NEEDS_MAP, UTF8_MARK } from './layouts';

const QUOTE: u32 = 0x22;
const MARK_LENGTH = 3;

// The window in hand: the index of the scanTable kernel, and for each row its start and its flags.
export let fields: usize = 0;
export let rows: usize = 0;
export let rowCount: u32 = 0;
export let starts: usize = 0;
export let flags: usize = 0;

function fieldEnd(field: i32): u32 {
  return load<u32>(fields + (field << 2));
}

export function flag(row: u32, bits: i32): void {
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

/** Where each row starts right after the one before ends. It takes four at a time, and returns how many before a long one. */
function findBareStarts(start: u32, usual: u32): u32 {
  const fieldEnds = fields;
  const lastFields = rows;
  const rowStarts = starts;
  let nexts = i32x4.splat(start);
  let offset: u32 = 0;
  for (const size = (rowCount & ~3) << 2; offset < size; offset += 16) {
    const index = lastFields + offset;
    let ends = v128.load32_zero(fieldEnds + (load<u32>(index) << 2));
    ends = v128.load32_lane(fieldEnds + (load<u32>(index, 4) << 2), ends, 1);
    ends = v128.load32_lane(fieldEnds + (load<u32>(index, 8) << 2), ends, 2);
    ends = v128.load32_lane(fieldEnds + (load<u32>(index, 12) << 2), ends, 3);
    const before = nexts;
    nexts = i32x4.sub(ends, i32x4.splat(-1));
    const four = v128.shuffle<u32>(before, nexts, 3, 4, 5, 6);
    if (v128.any_true(i32x4.gt_s(i32x4.sub(ends, four), i32x4.splat(usual)))) break;
    v128.store(rowStarts + offset, four);
  }
  return offset >> 2;
}

/**
 * Opens a window of `count` rows. The word before `firstRow` must hold the last field of the row before, or -1.
 * A text `isBare` if it has no CR and no byte order mark.
 */
export function openWindow(
  fieldEnds: usize,
  firstRow: usize,
  count: u32,
  start: u32,
  longest: u32,
  isBare: bool,
  rowStarts: usize,
  rowFlags: usize,
): void {
  fields = fieldEnds;
  rows = firstRow;
  starts = rowStarts;
  openRows(count, rowFlags);
  const usual = min<u32>(longest, LONGEST_SPAN);
  const done = isBare ? findBareStarts(start, usual) : 0;
  let at = done === 0 ? start : fieldEnd(load<i32>(firstRow + (done << 2) - 4)) + 1;
  for (let offset = done << 2; offset < count << 2; offset += 4) {
    const end = load<u32>(fieldEnds + (load<u32>(firstRow + offset) << 2));
    // Files that are joined by `cat` keep their byte order marks.
    store<u32>(rowStarts + offset, (load<u32>(at) & 0xffffff) === UTF8_MARK ? at + MARK_LENGTH : at);
    if (end - at > usual) flag(offset >> 2, end - at > longest ? IRREGULAR_ROW : NEEDS_MAP);
    at = end + 1 + u32(load<u16>(end) === 0x0a0d);
  }
  store<u32>(rowStarts + (count << 2), at);
}

function startsPlainly(start: u32, delimiter: u32): i32 {
  return i32(u32(load<u8>(start)) > QUOTE) & i32(u32(load<u8>(start)) !== delimiter);
}

/**
 * Passes over rows that surely have `width` fields, and are neither blank nor as long as the header, four at a time.
 * It takes and returns an offset into the lists of rows.
 */
function skipUsualRows(from: u32, width: i32, delimiter: u32, headerLength: u32): u32 {
  const lastFields = rows;
  const rowStarts = starts;
  let offset = from;
  for (const size = (rowCount & ~3) << 2; offset < size; offset += 16) {
    const four = rowStarts + offset;
    const widths = i32x4.sub(v128.load(lastFields + offset), v128.load(lastFields + offset - 4));
    // Between two rows' starts is a line break of one byte or two, and perhaps a byte order mark.
    const pastHeader = i32x4.sub(i32x4.sub(v128.load(four, 4), v128.load(four)), i32x4.splat(headerLength + 1));
    let firsts = v128.load8_lane(load<u32>(four), i32x4.splat(0), 0);
    firsts = v128.load8_lane(load<u32>(four, 4), firsts, 4);
    firsts = v128.load8_lane(load<u32>(four, 8), firsts, 8);
    firsts = v128.load8_lane(load<u32>(four, 12), firsts, 12);
    const odd = v128.or(i32x4.le_u(pastHeader, i32x4.splat(1 + MARK_LENGTH)), i32x4.eq(firsts, i32x4.splat(delimiter)));
    const usual = v128.and(i32x4.eq(widths, i32x4.splat(width)), i32x4.gt_s(firsts, i32x4.splat(QUOTE)));
    if (i32x4.bitmask(v128.andnot(usual, odd)) !== 15) break;
  }
  return offset;
}

/**
 * Flags the rows that may be blank or a repeated header, or that lack `width` fields with all past `named` empty.
 * `headerTail` is the header's last two bytes.
 */
export function checkTableRows(width: i32, named: i32, delimiter: u32, headerLength: u32, headerTail: u32): void {
  const tailMask: u32 = headerLength === 1 ? 0xff00 : 0xffff;
  const index = rows;
  const rowStarts = starts;
  const size = rowCount << 2;
  for (let four: u32 = 0; four < size; four += 16) {
    if (named === width) four = inline.always(skipUsualRows(four, width, delimiter, headerLength));
    for (let offset = four; offset < min(four + 16, size); offset += 4) {
      const before = load<i32>(index + offset - 4);
      const last = load<i32>(index + offset);
      const start = load<u32>(rowStarts + offset);
      const end = fieldEnd(last);
      if (
        last - before !== width ||
        ((u32(load<u16>(end - 2)) & tailMask) === headerTail && end - start === headerLength) ||
        (!startsPlainly(start, delimiter) && inline.always(mayBeBlank(start, end, delimiter))) ||
        (named !== width && (named === 0 || end - fieldEnd(before + named) !== u32(width - named)))
      )
        flag(offset >> 2, IRREGULAR_ROW);
    }
  }
}

/** The first row from `from` on that has one of these flags, or the window's end. */
export function nextFlaggedRow(from: u32, bits: i32): u32 {
  for (let row = from; row < rowCount; row += 16) {
    const flagged = i8x16.bitmask(i8x16.ne(v128.and(v128.load(flags + row), i8x16.splat(i8(bits))), i8x16.splat(0)));
    if (flagged !== 0) return min<u32>(row + ctz(flagged), rowCount);
  }
  return rowCount;
}
