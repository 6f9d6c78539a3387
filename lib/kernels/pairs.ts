import { copyRecord } from './bytes';
import { appendField, FRACTION_UNITS, readField, readFloat, readFraction, readTag, readWhole } from './codec';
import {
  CELL,
  EXACT_FIELD,
  EXACT_LIMIT,
  FIELD,
  FIELD_CELLS,
  FIELD_FACTOR,
  FIELD_FLAGS,
  FIELD_KIND,
  FIELD_TAGS,
  HEADER,
  IS_LAST,
  LONGEST_SPAN,
  NUMBER_CELL,
  NUMERAL_FIELD,
  OTHER_CELL,
  PAIRS_AT_ONCE,
  TEXT_FIELD,
} from './layouts';
import { keyLength, recordSize, setWrittenEnd, writeHeader } from './record';

/** The most that a stored number takes, or that text takes beside its bytes and their escapes. */
const FIELD_OVERHEAD: u32 = 16;
/** The kernels' copies write whole vectors, so they may pass the end of a stored field by this much. */
const OVERRUN: u32 = 16;
/** A rough bound up to this wastes no room that matters. */
const SHORT_SPAN: u32 = 127;

/** A bound on the stored size of any of these cells of a field. */
function boundOf(field: usize, first: u32, count: u32): u32 {
  const cells = load<u32>(field, FIELD_CELLS) + first * CELL;
  const tags = load<u32>(field, FIELD_TAGS) + first;
  // The tags of spans are the odd ones.
  let anyTags = i8x16.splat(0);
  for (let pair: u32 = 0; pair < count; pair += 16) anyTags = v128.or(anyTags, v128.load(tags + pair));
  if (!v128.any_true(v128.and(anyTags, i8x16.splat(1)))) return FIELD_OVERHEAD;
  // Two cells at a time. What is no span, or is past the last, can only make the bound higher.
  let lengths = i32x4.splat(0);
  for (let cell = cells, end = cells + count * CELL; cell < end; cell += 2 * CELL) {
    const two = v128.load(cell);
    lengths = v128.or(lengths, i32x4.sub(i64x2.shr_u(two, 32), two));
  }
  let longest = u32(i32x4.extract_lane(lengths, 0) | i32x4.extract_lane(lengths, 2));
  if (longest > SHORT_SPAN) {
    longest = 0;
    for (let pair: u32 = 0; pair < count; pair++) {
      const length = load<u32>(cells + pair * CELL, 4) - load<u32>(cells + pair * CELL);
      longest |= length & -(u32(load<u8>(tags + pair)) & 1);
    }
  }
  return 2 * min<u32>(longest, LONGEST_SPAN) + FIELD_OVERHEAD;
}

/** Gives each pair an empty span in `[to, limit)` with room for its fields. Returns how many pairs that serves, one at least. */
function openSpans(fields: usize, fieldsEnd: usize, first: u32, most: u32, spans: usize, to: usize, limit: usize): u32 {
  let stride = OVERRUN;
  for (let field = fields; field < fieldsEnd; field += FIELD) stride += boundOf(field, first, most);
  const count = min(max<u32>(u32(limit - to) / stride, 1), most);
  const step = i32x4.splat(2 * stride);
  let two = i32x4(i32(to), i32(to), i32(to + stride), i32(to + stride));
  for (let span = spans, end = spans + count * CELL; span < end; span += 2 * CELL, two = i32x4.add(two, step))
    v128.store(span, two);
  return count;
}

/**
 * Writes the pairs from `first` up to `end` as records, until they pass `limit`. Returns the first pair not written.
 * It stores them a field at a time in `[scratch, scratchEnd)`, whose start also holds their spans.
 */
export function encodePairs(
  keyFields: usize,
  valueFields: usize,
  fieldsEnd: usize,
  first: u32,
  end: u32,
  origin: u32,
  scratch: usize,
  scratchEnd: usize,
  to: usize,
  limit: usize,
): u32 {
  const keyEnds = scratch + PAIRS_AT_ONCE * CELL;
  const pairs = keyEnds + PAIRS_AT_ONCE * CELL;
  let at = to;
  let pair = first;
  while (pair < end && at < limit) {
    const count = openSpans(
      keyFields,
      fieldsEnd,
      pair,
      min<u32>(end - pair, PAIRS_AT_ONCE),
      scratch,
      pairs,
      scratchEnd,
    );
    for (let field = keyFields; field < valueFields; field += FIELD) appendField(field, pair, count, scratch);
    memory.copy(keyEnds, scratch, count * CELL);
    for (let field = valueFields; field < fieldsEnd; field += FIELD) appendField(field, pair, count, scratch);
    for (let offset: u32 = 0; offset < count * CELL && at < limit; offset += CELL, pair++) {
      const start = load<u32>(scratch + offset);
      const size = load<u32>(scratch + offset, 4) - start;
      inline.always(writeHeader(at, at + HEADER + load<u32>(keyEnds + offset, 4) - start, at + HEADER + size, origin));
      inline.always(copyRecord(at + HEADER, start, size));
      at += HEADER + size;
    }
  }
  setWrittenEnd(at);
  return pair;
}

/** Writes where each pair's stored key starts and ends to `spans`, for as many as fit `[to, limit)`. Returns the first pair not done. */
export function encodeKeys(
  fields: usize,
  fieldsEnd: usize,
  first: u32,
  end: u32,
  spans: usize,
  to: usize,
  limit: usize,
): u32 {
  // Text that is the whole key is stored as it is.
  if (
    fieldsEnd === fields + FIELD &&
    load<i32>(fields, FIELD_KIND) === TEXT_FIELD &&
    load<i32>(fields, FIELD_FLAGS) === IS_LAST
  ) {
    memory.copy(spans, load<u32>(fields, FIELD_CELLS) + first * CELL, (end - first) * CELL);
    return end;
  }
  const count = openSpans(fields, fieldsEnd, first, end - first, spans, to, limit);
  for (let field = fields; field < fieldsEnd; field += FIELD) appendField(field, first, count, spans);
  return first + count;
}

/** The number that `readField` found, or NaN if a cell cannot hold it exactly. */
function numberRead(field: usize): f64 {
  const kind = load<i32>(field, FIELD_KIND);
  if (kind !== EXACT_FIELD && kind !== NUMERAL_FIELD) return readFloat;
  if (abs(f64(readWhole)) >= EXACT_LIMIT) return NaN;
  if (kind === EXACT_FIELD) return f64(readWhole) / load<f64>(field, FIELD_FACTOR);
  if (readFraction === 0) return f64(readWhole);
  return abs(readWhole) < 9999999 ? f64(readWhole * FRACTION_UNITS + readFraction) / f64(FRACTION_UNITS) : NaN;
}

/**
 * Takes up to `most` records from `start` on. Writes their keys' spans, and fills the vectors of the leading fields of
 * their values. Marks in `leftOut` those whose values it cannot read. Returns how many it took.
 */
export function decodePairs(
  start: usize,
  end: usize,
  most: u32,
  fields: usize,
  fieldsEnd: usize,
  spans: usize,
  leftOut: usize,
): u32 {
  let record = start;
  let pair: u32 = 0;
  for (; pair < most && record < end; pair++) {
    const next = record + recordSize(record);
    let at = record + HEADER + keyLength(record);
    store<u32>(spans + pair * CELL, record + HEADER);
    store<u32>(spans + pair * CELL, at, 4);
    for (let field = fields; field < fieldsEnd; field += FIELD) {
      if (at !== 0) at = readField(at, next, field);
      const value = at !== 0 && readTag === NUMBER_CELL ? numberRead(field) : 0;
      if (isNaN(value)) at = 0;
      store<f64>(load<u32>(field, FIELD_CELLS) + pair * CELL, value);
      store<u8>(load<u32>(field, FIELD_TAGS) + pair, at === 0 ? OTHER_CELL : readTag);
    }
    store<u8>(leftOut + pair, i32(at === 0));
    record = next;
  }
  setWrittenEnd(record);
  return pair;
}

/** Moves the listed pairs, which count from `first`, together at `to`. That must not be past `first`. */
export function keepPairs(fields: usize, fieldsEnd: usize, first: u32, list: usize, count: u32, to: u32): void {
  for (let field = fields; field < fieldsEnd; field += FIELD) {
    const cells = load<u32>(field, FIELD_CELLS);
    const tags = load<u32>(field, FIELD_TAGS);
    for (let index: u32 = 0; index < count; index++) {
      const pair = first + load<u32>(list + (index << 2));
      store<u64>(cells + (to + index) * CELL, load<u64>(cells + pair * CELL));
      store<u8>(tags + to + index, load<u8>(tags + pair));
    }
  }
}
