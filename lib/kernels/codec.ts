// Stores and reads the fields of keys and values, in the forms that lib/types defines.

import { areAll, copy } from './bytes';
import {
  ANY_INTEGER,
  ANY_KEY_FIELD,
  ANY_NULL,
  ANY_NUMBER,
  ANY_STRING,
  ANY_VALUE_FIELD,
  BOOL_FIELD,
  CELL,
  EXACT_FIELD,
  EXACT_LIMIT,
  FIELD_CELLS,
  FIELD_FACTOR,
  FIELD_FLAGS,
  FIELD_KIND,
  FIELD_TAGS,
  FLOAT_FIELD,
  IS_DESCENDING,
  IS_LAST,
  IS_OPTIONAL,
  JSON_KEY_FIELD,
  LAST_SMALL_INTEGER,
  LONG_CELL,
  NULL_CELL,
  NUMBER_CELL,
  NUMERAL_FIELD,
  OPAQUE_FIELD,
  OTHER_CELL,
  SMALL_INTEGER,
  TEXT_CELL,
  TEXT_FIELD,
} from './layouts';
import { coarseDecimals, fineDecimals, splitFraction } from './long-numerals';

const SIGN: u64 = u64(1) << 63;
export const SAFE: f64 = 9007199254740991;
/** 2^52. Added to a small whole number, it leaves that in the low bits of the float. */
const WHOLE_IN_LOW_BITS: f64 = 4503599627370496;
export const FRACTION_UNITS: i64 = 100000000;
export const FINE_UNITS: i64 = 10000000000000;

/** It may write past its end. It has no branch, because small and larger values tend to come mixed. */
export function writeInteger(at: usize, value: i64): usize {
  const sign = value >> 63;
  const magnitude = u64((value ^ sign) - sign);
  const unused = clz(magnitude) & 56;
  const size = 8 - (i32(unused) >> 3);
  const longHead = select<i32>(SMALL_INTEGER - size, LAST_SMALL_INTEGER + size, value < 0);
  const isLong = -i32(u64(value) > u64(LAST_SMALL_INTEGER - SMALL_INTEGER));
  store<u8>(at, (longHead & isLong) | ((SMALL_INTEGER + i32(value)) & ~isLong));
  store<u64>(at, inline.always(swapped(magnitude << unused)) ^ sign, 1);
  return at + 1 + (size & isLong);
}

/** With its bytes in the other order. */
export function swapped(word: u64): u64 {
  const lanes = i64x2.splat(word);
  return i64x2.extract_lane(i8x16.shuffle(lanes, lanes, 7, 6, 5, 4, 3, 2, 1, 0, 7, 6, 5, 4, 3, 2, 1, 0), 0);
}

/** Bits that sort as the floats do. */
function orderedBits(value: f64): u64 {
  const bits = reinterpret<u64>(value + 0);
  return bits ^ (u64(i64(bits) >> 63) | SIGN);
}

export function fromOrderedBits(bits: u64): f64 {
  return reinterpret<f64>(bits ^ (u64(i64(~bits) >> 63) | SIGN));
}

/** The fraction of a numeral in a cell, in FRACTION_UNITS. `whole` is the integer next to it. */
export function fractionOf(value: f64, whole: f64): f64 {
  if (abs(value) < 1e7) return nearest((value - whole) * 1e8);
  let factor: f64 = 1e7;
  while (factor > 1 && abs(value) * factor >= EXACT_LIMIT) factor /= 10;
  return nearest((value - whole) * factor) * (1e8 / factor);
}

/** The four pairs of digits of a fraction, as bytes with the first lowest. */
function digitPairs(fraction: u32): u64 {
  const halves = u64(fraction / 10000) | (u64(fraction % 10000) << 32);
  const hundreds = ((halves * 10486) >> 20) & 0x0000007f0000007f;
  const pairs = hundreds | ((halves - hundreds * 100) << 8);
  return (pairs | (pairs >> 16)) & 0xffffffff;
}

function writeNumeral(to: usize, value: f64): usize {
  const whole = floor(value);
  const at = inline.always(writeInteger(to, i64(whole)));
  if (whole === value) {
    store<u8>(at, 0);
    return at + 1;
  }
  const pairs = inline.always(digitPairs(i32(inline.always(fractionOf(value, whole)))));
  const bits = (71 - clz(pairs)) & 56;
  store<u64>(at, pairs + (0x01010101 & ((u64(1) << bits) - 1)));
  return at + (u32(bits) >> 3) + 1;
}

/** Writes the pairs of `digits`, whose first pair counts `unit`s. Unless it is to write `all`, it stops after the last that is not 0. */
function writePairs(to: usize, digits: i64, unit: i64, all: bool): usize {
  let at = to;
  for (let rest = digits, size = unit; size > 0 && (all || rest > 0); size /= 100) {
    store<u8>(at++, i32(rest / size) + 1);
    rest %= size;
  }
  return at;
}

function writeLongNumeral(to: usize, value: f64): usize {
  splitFraction(value);
  let coarse = coarseDecimals;
  // An even number of digits.
  let fine = 10 * fineDecimals;
  if (value < 0 && (coarse | fine) !== 0) {
    coarse = FRACTION_UNITS - coarse - i64(fine > 0);
    if (fine > 0) fine = 10 * FINE_UNITS - fine;
  }
  const afterCoarse = writePairs(writeInteger(to, i64(floor(value))), coarse, FRACTION_UNITS / 100, fine > 0);
  const end = writePairs(afterCoarse, fine, FINE_UNITS / 10, false);
  store<u8>(end, 0);
  return end + 1;
}

function writeEscaped(to: usize, start: usize, end: usize): usize {
  let at = to;
  for (let from = start; from < end; from++) {
    const byte = load<u8>(from);
    if (byte <= 1) store<u8>(at++, 1);
    store<u8>(at++, byte <= 1 ? byte + 1 : byte);
  }
  return at;
}

/** A bit for each byte that is 0 or 1. */
function marksIn(bytes: v128): i32 {
  return i8x16.bitmask(i8x16.eq(v128.and(bytes, i8x16.splat(-2)), i8x16.splat(0)));
}

/** The position of the first byte that is 0 or 1, or any position from `end` on. */
function findMark(start: usize, end: usize): usize {
  let at = start;
  for (; at < end; at += 16) {
    const marks = inline.always(marksIn(v128.load(at)));
    if (marks !== 0) return at + ctz(marks);
  }
  return at;
}

function writeText(to: usize, start: usize, end: usize, isLast: bool): usize {
  const front = v128.load(start);
  const length = u32(end - start);
  // Short text with nothing to escape needs no loop.
  if (u32(ctz(inline.always(marksIn(front)) | 0x10000)) >= length) {
    v128.store(to, front);
    store<u8>(to + length, 0);
    return to + length + u32(!isLast);
  }
  inline.always(copy(to, start, end - start));
  if (isLast) return to + end - start;
  const at = inline.always(findMark(start, end)) < end ? writeEscaped(to, start, end) : to + end - start;
  store<u8>(at, 0);
  return at + 1;
}

function writeFloat(at: usize, value: f64): usize {
  store<u64>(at, swapped(orderedBits(value)));
  return at + 8;
}

function writeAny(at: usize, tag: i32, cell: usize, kind: i32, isLast: bool): usize {
  const value = load<f64>(cell);
  const isInteger = kind === ANY_VALUE_FIELD && trunc(value) === value;
  store<u8>(at, tag === NULL_CELL ? ANY_NULL : tag === TEXT_CELL ? ANY_STRING : isInteger ? ANY_INTEGER : ANY_NUMBER);
  if (tag === NULL_CELL) return at + 1;
  if (tag === TEXT_CELL) return inline.always(writeText(at + 1, load<u32>(cell), load<u32>(cell, 4), isLast));
  if (kind === JSON_KEY_FIELD) return writeNumeral(at + 1, value);
  return isInteger ? writeInteger(at + 1, i64(value)) : writeFloat(at + 1, value);
}

/** Each caller has a constant `kind`, so that the compiler gives it a loop of its own. */
function appendCells(kind: i32, field: usize, first: u32, count: u32, spans: usize): void {
  const flags = load<i32>(field, FIELD_FLAGS);
  const factor = load<f64>(field, FIELD_FACTOR);
  const isLast = (flags & (IS_LAST | IS_DESCENDING)) === IS_LAST;
  let tags = load<u32>(field, FIELD_TAGS) + first;
  let cell = load<u32>(field, FIELD_CELLS) + first * CELL;
  for (let span = spans, spansEnd = spans + count * CELL; span < spansEnd; span += CELL, cell += CELL) {
    const tag = i32(load<u8>(tags++));
    let start = load<usize>(span, 4);
    if (tag === OTHER_CELL) {
      store<u32>(span, inline.always(writeText(start, load<u32>(cell), load<u32>(cell, 4), true)), 4);
      continue;
    }
    if (flags & IS_OPTIONAL) {
      store<u8>(start++, i32(tag === NULL_CELL));
      store<u32>(span, start, 4);
      if (tag === NULL_CELL) continue;
    }
    let end = start + 1;
    if (kind === TEXT_FIELD) end = inline.always(writeText(start, load<u32>(cell), load<u32>(cell, 4), isLast));
    else if (kind === EXACT_FIELD) end = inline.always(writeInteger(start, i64(nearest(load<f64>(cell) * factor))));
    else if (kind === NUMERAL_FIELD && tag === LONG_CELL) end = writeLongNumeral(start, load<f64>(cell));
    else if (kind === NUMERAL_FIELD) end = inline.always(writeNumeral(start, load<f64>(cell)));
    else if (kind === FLOAT_FIELD) end = writeFloat(start, load<f64>(cell));
    else if (kind === BOOL_FIELD) store<u8>(start, i32(load<f64>(cell)));
    else end = inline.always(writeAny(start, tag, cell, kind, isLast));
    if (flags & IS_DESCENDING) for (let at = start; at < end; at += 16) v128.store(at, v128.not(v128.load(at)));
    store<u32>(span, end, 4);
  }
}

/**
 * As `appendCells` for texts, as far as they are short and need no escapes. Each follows `lead` of the `leadBytes`.
 * Returns how many it stored.
 */
function appendShortTexts(cells: usize, count: u32, lead: u32, leadBytes: i32, ending: u32, spans: usize): u32 {
  let offset: u32 = 0;
  for (; offset < count * CELL; offset += CELL) {
    const start = load<u32>(cells + offset);
    const length = load<u32>(cells + offset, 4) - start;
    const text = v128.load(start);
    if (u32(ctz(inline.always(marksIn(text)) | 0x10000)) < length) break;
    const to = load<u32>(spans + offset, 4);
    store<u16>(to, leadBytes);
    v128.store(to + lead, text);
    store<u8>(to + lead + length, 0);
    store<u32>(spans + offset, to + lead + length + ending, 4);
  }
  return offset / CELL;
}

/**
 * As `appendCells` for numbers, four at a time, as far as they are whole and from 0 to below 2^24 after scaling.
 * Returns how many it stored.
 */
function appendSmallIntegers(cells: usize, count: u32, factor: f64, lead: u32, ending: u32, spans: usize): u32 {
  const factors = f64x2.splat(factor);
  const shift = f64x2.splat(WHOLE_IN_LOW_BITS);
  const marks = i32x4.splat(lead + ending);
  const leadBits = u64(lead << 3);
  let offset: u32 = 0;
  for (; offset + 4 * CELL <= count * CELL; offset += 4 * CELL) {
    const early = f64x2.mul(v128.load(cells + offset), factors);
    const late = f64x2.mul(v128.load(cells + offset, 16), factors);
    const earlyBits = f64x2.add(early, shift);
    const lateBits = f64x2.add(late, shift);
    const fractions = v128.or(f64x2.ne(f64x2.sub(earlyBits, shift), early), f64x2.ne(f64x2.sub(lateBits, shift), late));
    const excess = i64x2.shr_u(v128.or(v128.xor(earlyBits, shift), v128.xor(lateBits, shift)), 24);
    if (v128.any_true(v128.or(fractions, excess))) break;
    const values = v128.shuffle<u32>(earlyBits, lateBits, 0, 2, 4, 6);
    // Each is -1 where the magnitude takes at least so many bytes.
    const one = i32x4.gt_s(values, i32x4.splat(LAST_SMALL_INTEGER - SMALL_INTEGER));
    const two = i32x4.gt_s(values, i32x4.splat(0xff));
    const three = i32x4.gt_s(values, i32x4.splat(0xffff));
    const sizes = i32x4.neg(i32x4.add(i32x4.add(one, two), three));
    const raised = v128.bitselect(values, v128.bitselect(i32x4.shl(values, 8), i32x4.shl(values, 16), two), three);
    const digits = i8x16.shuffle(raised, raised, 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12);
    const long = v128.or(digits, i32x4.add(sizes, i32x4.splat(LAST_SMALL_INTEGER)));
    const stored = v128.bitselect(long, i32x4.add(values, i32x4.splat(SMALL_INTEGER)), one);
    const span = spans + offset;
    // The zeros around the four bytes are the mark of a value that is there, and the end of a numeral.
    store<u64>(load<u32>(span, 4), u64(u32(i32x4.extract_lane(stored, 0))) << leadBits);
    store<u64>(load<u32>(span, 12), u64(u32(i32x4.extract_lane(stored, 1))) << leadBits);
    store<u64>(load<u32>(span, 20), u64(u32(i32x4.extract_lane(stored, 2))) << leadBits);
    store<u64>(load<u32>(span, 28), u64(u32(i32x4.extract_lane(stored, 3))) << leadBits);
    const growth = i32x4.add(i32x4.add(sizes, i32x4.splat(1)), marks);
    const none = i32x4.splat(0);
    v128.store(span, i32x4.add(v128.load(span), v128.shuffle<u32>(none, growth, 0, 4, 1, 5)));
    v128.store(span, i32x4.add(v128.load(span, 16), v128.shuffle<u32>(none, growth, 2, 6, 3, 7)), 16);
  }
  return offset / CELL;
}

/** Stores the leading cells that have their field's commonest form, and returns how many. */
function appendUsualCells(kind: i32, field: usize, first: u32, count: u32, spans: usize): u32 {
  const flags = load<i32>(field, FIELD_FLAGS);
  const cells = load<u32>(field, FIELD_CELLS) + first * CELL;
  const lead = u32((flags & IS_OPTIONAL) !== 0);
  const isAnyKey = kind === ANY_KEY_FIELD || kind === JSON_KEY_FIELD;
  const tag = kind === TEXT_FIELD || isAnyKey ? TEXT_CELL : NUMBER_CELL;
  const ending = u32(!(flags & IS_LAST));
  if (flags & IS_DESCENDING || !areAll(load<u32>(field, FIELD_TAGS) + first, count, tag)) return 0;
  if (isAnyKey) return appendShortTexts(cells, count, lead + 1, ANY_STRING << (8 * lead), ending, spans);
  if (kind === TEXT_FIELD) return appendShortTexts(cells, count, lead, 0, ending, spans);
  if (kind === NUMERAL_FIELD) return appendSmallIntegers(cells, count, 1, lead, 1, spans);
  return kind === EXACT_FIELD ? appendSmallIntegers(cells, count, load<f64>(field, FIELD_FACTOR), lead, 0, spans) : 0;
}

function appendAnyCells(kind: i32, field: usize, first: u32, count: u32, spans: usize): void {
  if (kind === TEXT_FIELD) inline.always(appendCells(TEXT_FIELD, field, first, count, spans));
  else if (kind === EXACT_FIELD) inline.always(appendCells(EXACT_FIELD, field, first, count, spans));
  else if (kind === NUMERAL_FIELD) inline.always(appendCells(NUMERAL_FIELD, field, first, count, spans));
  else inline.always(appendCells(kind, field, first, count, spans));
}

/** Stores `count` cells of a field's vector, from `first` on. Each goes at the end of its own span, which grows. */
export function appendField(field: usize, first: u32, count: u32, spans: usize): void {
  const kind = load<i32>(field, FIELD_KIND);
  const done = appendUsualCells(kind, field, first, count, spans);
  if (done < count) appendAnyCells(kind, field, first + done, count - done, spans + done * CELL);
}

// What `readField` found. A number is `readWhole` and `readFraction` for an exact type or a numeral, else `readFloat`.
export let readTag = NULL_CELL;
export let readWhole: i64 = 0;
export let readFraction: i64 = 0;
export let readFloat: f64 = 0;
export let readStart: usize = 0;
export let readEnd: usize = 0;

/** Leaves the integer in `readWhole`. Returns where it ends, or 0 if it may not fit 63 bits. */
export function readInteger(at: usize): usize {
  const head = i32(load<u8>(at));
  if (u32(head - SMALL_INTEGER) <= u32(LAST_SMALL_INTEGER - SMALL_INTEGER)) {
    readWhole = head - SMALL_INTEGER;
    return at + 1;
  }
  const isNegative = head < SMALL_INTEGER;
  const size = isNegative ? SMALL_INTEGER - head : head - LAST_SMALL_INTEGER;
  if (size > 7) return 0;
  const stored = inline.always(swapped(load<u64>(at, 1)));
  const magnitude = i64((isNegative ? ~stored : stored) >> u64(64 - 8 * size));
  readWhole = isNegative ? -magnitude : magnitude;
  return at + 1 + size;
}

function readNumeral(from: usize): usize {
  let at = inline.always(readInteger(from));
  if (at === 0) return 0;
  let fraction: u32 = 0;
  for (let unit: u32 = 1000000; load<u8>(at) !== 0; unit /= 100) {
    if (unit === 0) return 0;
    fraction += (u32(load<u8>(at++)) - 1) * unit;
  }
  readFraction = fraction;
  return at + 1;
}

function readText(at: usize, end: usize, isLast: bool): usize {
  readTag = TEXT_CELL;
  readStart = at;
  readEnd = isLast ? end : inline.always(findMark(at, end));
  if (isLast) return end;
  return load<u8>(readEnd) === 0 ? readEnd + 1 : 0;
}

function readStoredFloat(at: usize): usize {
  readFloat = fromOrderedBits(swapped(load<u64>(at)));
  return abs(readFloat) <= SAFE ? at + 8 : 0;
}

function readAny(at: usize, end: usize, kind: i32, isLast: bool): usize {
  const tag = i32(load<u8>(at));
  if (tag === ANY_STRING) return readText(at + 1, end, isLast);
  if (tag === ANY_NUMBER && kind === JSON_KEY_FIELD) {
    const after = readNumeral(at + 1);
    readFloat = f64(readWhole);
    return readFraction === 0 && abs(readFloat) <= SAFE ? after : 0;
  }
  if (tag === ANY_NUMBER) return readStoredFloat(at + 1);
  if (tag === ANY_NULL) readTag = NULL_CELL;
  if (tag !== ANY_INTEGER) return tag === ANY_NULL ? at + 1 : 0;
  const next = readInteger(at + 1);
  readFloat = f64(readWhole);
  return next;
}

/** Reads a stored field that ends at or before `end`. Returns where it ends, or 0 if only its type's own code can read it. */
export function readField(from: usize, end: usize, field: usize): usize {
  const flags = load<i32>(field, FIELD_FLAGS);
  const kind = load<i32>(field, FIELD_KIND);
  if (kind === OPAQUE_FIELD || flags & IS_DESCENDING) return 0;
  let at = from;
  readTag = NULL_CELL;
  if (flags & IS_OPTIONAL && load<u8>(at++) !== 0) return at;
  readTag = NUMBER_CELL;
  if (kind === TEXT_FIELD) return inline.always(readText(at, end, (flags & IS_LAST) !== 0));
  if (kind === EXACT_FIELD) return inline.always(readInteger(at));
  if (kind === NUMERAL_FIELD) return inline.always(readNumeral(at));
  if (kind === FLOAT_FIELD) return readStoredFloat(at);
  if (kind !== BOOL_FIELD) return readAny(at, end, kind, (flags & IS_LAST) !== 0);
  readFloat = f64(load<u8>(at));
  return at + 1;
}
