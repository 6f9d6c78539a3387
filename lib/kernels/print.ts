// Reduces whole groups and prints them as lines. It stops before any group that is not plain, such as one with text to
// quote or a total that is too large, and leaves that one to the general reducer.
// The functions that print return where they ended, or 0 for what is not plain.

import { compareBytes, copy } from './bytes';
import {
  FRACTION_UNITS,
  fractionOf,
  fromOrderedBits,
  readEnd,
  readField,
  readFloat,
  readFraction,
  readInteger,
  readStart,
  readTag,
  readWhole,
  SAFE,
  swapped,
} from './codec';
import { printFixed, printInteger, printNumber } from './digits';
import {
  CELL,
  EXACT_FIELD,
  EXACT_LIMIT,
  FIELD_FACTOR,
  FIELD_FLAGS,
  FIELD_KIND,
  FROM_COUNT,
  FROM_KEY,
  FROM_LEAST,
  FROM_MEAN,
  FROM_NOTHING,
  FROM_VALUE,
  HEADER,
  IS_LAST,
  IS_OPTIONAL,
  ITEM,
  ITEM_COUNT,
  ITEM_FIELD,
  ITEM_FLAGS,
  ITEM_FRACTION,
  ITEM_LOW_BITS,
  ITEM_PREFIX,
  ITEM_PREFIX_LENGTH,
  ITEM_SOURCE,
  ITEM_TOTAL,
  JSON_STYLE,
  KEEPS_ZEROS,
  LEAST_LONG,
  MAY_BE_NULL,
  MEASURE_LEAST,
  NULL_CELL,
  NUMERAL_FIELD,
  ORIGIN,
  PARTITION,
  REPEAT_COUNT,
  STARTS_GROUP,
  TABLE_STYLE,
  TEXT_CELL,
  TEXT_FIELD,
  TEXT_STYLE,
  TOTALS,
  VALUE_LENGTH,
  VERBATIM_STYLE,
} from './layouts';
import { isShort } from './long-numerals';
import { keyLength, recordSize, repeatsOf, setWrittenEnd } from './record';

const LF: u32 = 0x0a;
const QUOTE: u32 = 0x22;
const SPACE: u32 = 0x20;
const NULL_TEXT: u32 = 0x6c6c756e;
/** Any two totals below this can be added. */
const LARGEST_TOTAL: i64 = i64(1) << 61;
/** A numeral below this has fewer FRACTION_UNITS than 63 bits hold. */
const LARGEST_WHOLE: i64 = 90000000000;

let items: usize = 0;
let style = TEXT_STYLE;
let delimiter: u32 = 0;
let mark: u32 = 0;
let plan: usize = 0;
let width: u32 = 0;
let totals: usize = 0;
let mostLines: u32 = 0;
let lineCount: u32 = 0;
let groupCount: u32 = 0;
let recordCount: u32 = 0;
/** Whether a line is a key and a value that are one text each, verbatim. */
let isTwoTexts = false;
/** 1 if such a value starts with a byte that says whether it is null. */
let nullMark: u32 = 0;

/** With a `totalCount` of 0, each of a group's first `most` records is a line. Otherwise each group is, and its totals are added up at `room`. */
export function openPrinter(
  firstItem: usize,
  lineStyle: i32,
  delimiterByte: u32,
  decimalMark: u32,
  measures: usize,
  totalCount: u32,
  room: usize,
  most: u32,
): void {
  mostLines = most;
  items = firstItem;
  style = lineStyle;
  delimiter = delimiterByte;
  mark = decimalMark;
  plan = measures;
  width = totalCount;
  totals = room;
  isTwoTexts =
    style === VERBATIM_STYLE &&
    isWholeText(items, FROM_KEY, IS_LAST) &&
    isWholeText(items + ITEM, FROM_VALUE, IS_LAST | IS_OPTIONAL) &&
    load<u32>(items + ITEM, ITEM_PREFIX_LENGTH) === 1;
  nullMark = u32(isTwoTexts && (load<i32>(load<u32>(items + ITEM, ITEM_FIELD), FIELD_FLAGS) & IS_OPTIONAL) !== 0);
}

/** Whether an item shows a text that is all of the key or of the value, and has no flag but those `allowed`. */
function isWholeText(item: usize, source: i32, allowed: i32): bool {
  if (load<i32>(item, ITEM_SOURCE) !== source || !(load<i32>(item, ITEM_FLAGS) & MAY_BE_NULL)) return false;
  const field = load<u32>(item, ITEM_FIELD);
  const flags = load<i32>(field, FIELD_FLAGS);
  return load<i32>(field, FIELD_KIND) === TEXT_FIELD && (flags & IS_LAST) !== 0 && (flags & ~allowed) === 0;
}

function printText(to: usize, start: usize, end: usize): usize {
  const length = u32(end - start);
  if (style === VERBATIM_STYLE) {
    inline.always(copy(to, start, length));
    return to + length;
  }
  const isJson = style === JSON_STYLE;
  const at = to + usize(isJson);
  const controls = i8x16.splat(isJson ? 0x20 : 14);
  const quotes = i8x16.splat(style === TEXT_STYLE ? 0 : i8(QUOTE));
  const others = i8x16.splat(isJson ? 0x5c : i8(delimiter));
  for (let done: u32 = 0; done < length; done += 16) {
    const chunk = v128.load(start + done);
    v128.store(at + done, chunk);
    const special = v128.or(i8x16.lt_u(chunk, controls), v128.or(i8x16.eq(chunk, quotes), i8x16.eq(chunk, others)));
    if (ctz(i8x16.bitmask(special) | 0x10000) < i32(min<u32>(length - done, 16))) return 0;
  }
  if (isJson) {
    store<u8>(to, QUOTE);
    store<u8>(at + length, QUOTE);
    return at + length + 1;
  }
  const isPadded = load<u8>(start) === SPACE || load<u8>(end - 1) === SPACE || load<u16>(start) === 0xbbef;
  return style === TABLE_STYLE && length > 0 && isPadded ? 0 : at + length;
}

/** In the verbatim style, a null is left out along with its delimiter. */
function printNull(to: usize, item: usize): usize {
  if (!(load<i32>(item, ITEM_FLAGS) & MAY_BE_NULL)) return 0;
  if (style === VERBATIM_STYLE) return item === items ? 0 : to - load<u32>(item, ITEM_PREFIX_LENGTH);
  store<u32>(to, NULL_TEXT);
  return style === JSON_STYLE ? to + 4 : to;
}

function printUnits(to: usize, item: usize, units: i64): usize {
  if (abs(f64(units)) >= EXACT_LIMIT) return 0;
  const factor = i64(load<f64>(load<u32>(item, ITEM_FIELD), FIELD_FACTOR));
  return printFixed(to, units, factor, mark, (load<i32>(item, ITEM_FLAGS) & KEEPS_ZEROS) !== 0);
}

function printNumeral(to: usize, whole: i64, fraction: i64): usize {
  if (fraction === 0) return inline.always(printInteger(to, whole));
  return abs(whole) < LARGEST_WHOLE
    ? printFixed(to, whole * FRACTION_UNITS + fraction, FRACTION_UNITS, mark, false)
    : 0;
}

/** Prints what `readField` found. */
function printField(to: usize, item: usize, kind: i32): usize {
  if (readTag === TEXT_CELL) return inline.always(printText(to, readStart, readEnd));
  if (readTag === NULL_CELL) return printNull(to, item);
  if (kind === EXACT_FIELD) return printUnits(to, item, readWhole);
  return kind === NUMERAL_FIELD
    ? inline.always(printNumeral(to, readWhole, readFraction))
    : printNumber(to, readFloat, mark);
}

function totalAt(index: i32): i64 {
  return index < 0 ? 0 : load<i64>(totals + index * CELL);
}

function printExtreme(to: usize, item: usize, kind: i32, value: f64): usize {
  if (abs(value) > SAFE) return 0;
  if (kind === EXACT_FIELD)
    return printUnits(to, item, i64(nearest(value * load<f64>(load<u32>(item, ITEM_FIELD), FIELD_FACTOR))));
  if (kind !== NUMERAL_FIELD) return printNumber(to, value, mark);
  if (isShort(value, f64(FRACTION_UNITS))) return printNumeral(to, i64(value), i64(fractionOf(value, trunc(value))));
  // A tiny one would get an exponent.
  return abs(value) < LEAST_LONG ? 0 : printNumber(to, value, mark);
}

/** The quotient of two safe integers is the float nearest to their ratio. */
function printRatio(to: usize, numerator: f64, denominator: f64): usize {
  return abs(numerator) <= SAFE && denominator <= SAFE ? printNumber(to, numerator / denominator, mark) : 0;
}

function printResult(to: usize, item: usize, source: i32): usize {
  const count = inline.always(totalAt(load<i32>(item, ITEM_COUNT)));
  if (source === FROM_COUNT) return printInteger(to, count);
  const field = load<u32>(item, ITEM_FIELD);
  const kind = load<i32>(field, FIELD_KIND);
  const total = inline.always(totalAt(load<i32>(item, ITEM_TOTAL)));
  if (source >= FROM_LEAST)
    return total === 0
      ? printNull(to, item)
      : printExtreme(to, item, kind, fromOrderedBits(source === FROM_LEAST ? ~total : total));
  if (count === 0 && load<i32>(item, ITEM_COUNT) >= 0) return printNull(to, item);
  const fraction = inline.always(totalAt(load<i32>(item, ITEM_FRACTION)));
  if ((kind !== NUMERAL_FIELD && fraction !== 0) || totalAt(load<i32>(item, ITEM_LOW_BITS)) !== 0) return 0;
  if (abs(fraction) >= LARGEST_WHOLE * 1000000) return 0;
  if (source !== FROM_MEAN)
    return kind === NUMERAL_FIELD ? printNumeral(to, total, fraction) : printUnits(to, item, total);
  if (fraction === 0) return printRatio(to, f64(total), f64(count) * load<f64>(field, FIELD_FACTOR));
  return abs(total) < LARGEST_WHOLE
    ? printRatio(to, f64(total * FRACTION_UNITS + fraction), f64(count) * f64(FRACTION_UNITS))
    : 0;
}

function printLine(to: usize, record: usize): usize {
  let key = record + HEADER;
  const afterKey = key + keyLength(record);
  let value = afterKey;
  let at = to;
  for (let item = items; at !== 0; item += ITEM) {
    const source = load<i32>(item, ITEM_SOURCE);
    // A blank line would be no row of a table.
    if (source === FROM_NOTHING && at === to && style === TABLE_STYLE) return 0;
    inline.always(copy(at, load<u32>(item, ITEM_PREFIX), load<u32>(item, ITEM_PREFIX_LENGTH)));
    at += load<u32>(item, ITEM_PREFIX_LENGTH);
    if (source === FROM_NOTHING) break;
    if (source > FROM_VALUE) {
      at = printResult(at, item, source);
      continue;
    }
    const field = load<u32>(item, ITEM_FIELD);
    const isKey = source === FROM_KEY;
    const next = inline.always(readField(isKey ? key : value, isKey ? afterKey : record + recordSize(record), field));
    if (isKey) key = next;
    else value = next;
    at = next === 0 ? 0 : inline.always(printField(at, item, load<i32>(field, FIELD_KIND)));
  }
  return at;
}

function printTwoTexts(to: usize, record: usize, repeats: u32): usize {
  const length = keyLength(record);
  const value = record + HEADER + length;
  let at = to + length;
  inline.always(copy(to, record + HEADER, length));
  if ((load<u8>(value) & nullMark) === 0) {
    const size = load<u32>(record, VALUE_LENGTH) - nullMark - u32(repeats > 1) * REPEAT_COUNT;
    store<u8>(at++, delimiter);
    inline.always(copy(at, value + nullMark, size));
    at += size;
  }
  store<u8>(at++, LF);
  const size = at - to;
  for (let left = repeats - 1; left > 0; left--, at += size) inline.always(copy(at, to, size));
  return at;
}

/** Prints a record's line, as often as it `repeats`, unless that could pass `limit`. */
function printRecord(to: usize, record: usize, repeats: u32, limit: usize): usize {
  if (to + repeats * recordSize(record) > limit) return 0;
  if (isTwoTexts) return inline.always(printTwoTexts(to, record, repeats));
  return repeats > 1 ? 0 : printLine(to, record);
}

function addRecord(record: usize, isFirst: bool): bool {
  if (!(load<u8>(record, ORIGIN) & TOTALS)) return false;
  let at = record + HEADER + keyLength(record);
  for (let index: u32 = 0; index < width; index++) {
    const total = totals + index * CELL;
    const before = isFirst ? 0 : load<i64>(total);
    if (load<i32>(plan + (index << 2)) >= MEASURE_LEAST) {
      store<u64>(total, max<u64>(before, swapped(load<u64>(at))));
      at += CELL;
      continue;
    }
    at = inline.always(readInteger(at));
    if (at === 0 || abs(before) >= LARGEST_TOTAL) return false;
    store<i64>(total, before + readWhole);
  }
  return true;
}

/**
 * Prints the groups from `start` on, while they are whole before `end`, in the first one's partition, below any `point`
 * and no larger than `largest`. It stops once the lines pass `to + size`, and begins none that could pass `limit`.
 * Returns the first record that it left.
 */
export function printGroups(
  start: usize,
  end: usize,
  point: usize,
  pointLength: u32,
  largest: u32,
  to: usize,
  size: u32,
  limit: usize,
): usize {
  let group = start;
  let printed = to;
  groupCount = 0;
  recordCount = 0;
  lineCount = 0;
  while (printed < to + size && load<u16>(group, PARTITION) === load<u16>(start, PARTITION)) {
    if (point !== 0 && compareBytes(point, pointLength, group + HEADER, keyLength(group)) <= 0) break;
    let record = group;
    let at = printed;
    let records: u32 = 0;
    do {
      const repeats = width === 0 ? inline.always(repeatsOf(record)) : 1;
      records += repeats;
      if (records > largest) at = 0;
      else if (width === 0) at = records > mostLines ? at : inline.always(printRecord(at, record, repeats, limit));
      else if (at + recordSize(record) > limit || !inline.always(addRecord(record, records === 1))) at = 0;
      record += recordSize(record);
    } while (at !== 0 && record < end && !(load<u8>(record, ORIGIN) & STARTS_GROUP));
    if (at !== 0 && record < end && width !== 0) at = printLine(at, group);
    if (at === 0 || record === end) break;
    group = record;
    printed = at;
    groupCount++;
    recordCount += records;
    lineCount += width === 0 ? min(records, mostLines) : 1;
  }
  setWrittenEnd(printed);
  return group;
}

/** As `printGroups`, for the records of an open group, from `start` on. Only the first `lines` of them are printed. */
export function printRecords(start: usize, end: usize, lines: u32, to: usize, size: u32, limit: usize): usize {
  let record = start;
  let printed = to;
  let records: u32 = 0;
  while (record < end && printed < to + size) {
    const repeats = inline.always(repeatsOf(record));
    if (records < lines) {
      const at = inline.always(printRecord(printed, record, repeats, limit));
      if (at === 0) break;
      printed = at;
    }
    records += repeats;
    record += recordSize(record);
    if (load<u8>(record, ORIGIN) & STARTS_GROUP) break;
  }
  groupCount = 0;
  recordCount = records;
  lineCount = min(records, lines);
  setWrittenEnd(printed);
  return record;
}

export function printedGroups(): u32 {
  return groupCount;
}

export function printedRecords(): u32 {
  return recordCount;
}

export function printedLines(): u32 {
  return lineCount;
}
