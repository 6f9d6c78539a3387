// Between vectors of pairs and records. A list of fields runs from one descriptor's address up to another's.

import {
  EXACT_LIMIT,
  FRACTION_UNITS,
  readField,
  readFloat,
  readFraction,
  readTag,
  readWhole,
  writeField,
} from './codec';
import {
  CELL,
  EXACT_FIELD,
  FIELD,
  FIELD_CELLS,
  FIELD_FACTOR,
  FIELD_FLAGS,
  FIELD_KIND,
  FIELD_TAGS,
  HEADER,
  IS_LAST,
  NUMBER_CELL,
  NUMERAL_FIELD,
  OTHER_CELL,
  TEXT_FIELD,
} from './layouts';
import { keyLength, recordSize, setWrittenEnd, writeHeader } from './record';

function writeFields(to: usize, fields: usize, fieldsEnd: usize, pair: u32): usize {
  let at = to;
  for (let field = fields; field < fieldsEnd; field += FIELD) at = inline.always(writeField(at, field, pair));
  return at;
}

/** Writes the pairs from `first` up to `end` as records, until they pass `limit`. Returns the first pair not written. */
export function encodePairs(
  keyFields: usize,
  valueFields: usize,
  fieldsEnd: usize,
  first: u32,
  end: u32,
  origin: u32,
  to: usize,
  limit: usize,
): u32 {
  let at = to;
  let pair = first;
  for (; pair < end && at < limit; pair++) {
    const afterKey = inline.always(writeFields(at + HEADER, keyFields, valueFields, pair));
    const afterValue = inline.always(writeFields(afterKey, valueFields, fieldsEnd, pair));
    inline.always(writeHeader(at, afterKey, afterValue, origin));
    at = afterValue;
  }
  setWrittenEnd(at);
  return pair;
}

/** Writes where each pair's stored key starts and ends to `spans`, until the keys pass `limit`. Returns the first pair not done. */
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
  let at = to;
  let pair = first;
  for (let span = spans; pair < end && at < limit; pair++, span += CELL) {
    store<u32>(span, at);
    at = inline.always(writeFields(at, fields, fieldsEnd, pair));
    store<u32>(span, at, 4);
  }
  return pair;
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
