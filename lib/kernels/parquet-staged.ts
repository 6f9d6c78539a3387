// Goes through a window of staged rows, a column at a time. Each row has a cursor, which is the address of its next
// cell. A kernel moves the cursors over the usual cells, and stops at the first row that needs the general code.

import { bigEndianHalves, copy } from './bytes';
import { EXACT_LIMIT, LONGEST_SPAN } from './layouts';
import {
  BIG_ENDIAN_SIZE,
  LENGTH_SIZE,
  PLAIN_BIG_ENDIAN,
  PLAIN_DOUBLE,
  PLAIN_INT64,
  PLAIN_TEXT,
  STAGED_NULL,
  STAGED_NUMBER,
  STAGED_TEXT,
} from './parquet-layouts';

const NUMBER_CELL_SIZE = 9;

let reached: usize = 0;

/** Where the rows of `listStagedRows`, or the values of `copyStagedCells`, end. */
export function stagedEnd(): usize {
  return reached;
}

/** Sets the cursors of up to `most` rows that start before `stop` and end by `end`. Returns how many there are. */
export function listStagedRows(start: usize, stop: usize, end: usize, cursors: usize, most: u32): u32 {
  let at = start;
  let count: u32 = 0;
  for (; count < most && at < stop && at + LENGTH_SIZE <= end; count++) {
    const length = load<u32>(at);
    if (length > u32(end - at) - LENGTH_SIZE) break;
    store<u32>(cursors + (count << 2), at + LENGTH_SIZE);
    at += LENGTH_SIZE + length;
  }
  reached = at;
  return count;
}

function cellSize(cell: usize): u32 {
  const tag = load<u8>(cell);
  return tag === STAGED_NULL ? 1 : tag === STAGED_NUMBER ? NUMBER_CELL_SIZE : 1 + LENGTH_SIZE + load<u32>(cell, 1);
}

export function skipStagedCells(cursors: usize, count: u32): void {
  for (let cursor = cursors, end = cursors + (count << 2); cursor < end; cursor += 4)
    store<u32>(cursor, load<u32>(cursor) + inline.always(cellSize(load<u32>(cursor))));
}

/** Whether a number is exactly these units, of which `factor` make 1. */
function isShort(value: f64, units: f64, factor: f64): bool {
  return abs(units) < EXACT_LIMIT && (factor === 1 ? units : units / factor) === value;
}

/**
 * Passes over nulls, over text if `takesText`, and over numbers below `bound` that are whole in units of 1 / `factor`.
 * With a factor of 0, it passes over every number. Returns the row that it stopped at.
 */
export function skipKnownCells(cursors: usize, from: u32, count: u32, takesText: bool, factor: f64, bound: f64): u32 {
  for (let row = from; row < count; row++) {
    const cell = load<u32>(cursors + (row << 2));
    const tag = load<u8>(cell);
    if (tag === STAGED_NUMBER) {
      const value = load<f64>(cell, 1);
      if (factor !== 0 && !(abs(value) < bound && inline.always(isShort(value, nearest(value * factor), factor))))
        return row;
    } else if (tag !== STAGED_NULL && !(takesText && tag === STAGED_TEXT)) return row;
    store<u32>(cursors + (row << 2), cell + inline.always(cellSize(cell)));
  }
  return count;
}

/** Each caller has a constant `form`, so that the compiler gives it a loop of its own. */
function copyCells(
  form: i32,
  factor: f64,
  cursors: usize,
  from: u32,
  count: u32,
  to: usize,
  full: usize,
  levels: usize,
): u32 {
  let at = to;
  let row = from;
  for (; row < count && at < full; row++) {
    const cursor = cursors + (row << 2);
    const cell = load<u32>(cursor);
    const tag = load<u8>(cell);
    store<u8>(levels + row, tag !== STAGED_NULL);
    if (tag === STAGED_NULL) store<u32>(cursor, cell + 1);
    else if (form === PLAIN_TEXT) {
      const length = load<u32>(cell, 1);
      if (tag !== STAGED_TEXT || length > u32(LONGEST_SPAN)) break;
      inline.always(copy(at, cell + 1, LENGTH_SIZE + length));
      at += LENGTH_SIZE + length;
      store<u32>(cursor, cell + 1 + LENGTH_SIZE + length);
    } else {
      const value = load<f64>(cell, 1);
      const units = nearest(value * factor);
      if (tag !== STAGED_NUMBER || (form !== PLAIN_DOUBLE && !inline.always(isShort(value, units, factor)))) break;
      if (form === PLAIN_DOUBLE) store<f64>(at, value);
      else if (form === PLAIN_INT64) store<i64>(at, i64(units));
      else v128.store(at, inline.always(bigEndianHalves(i64x2(i64(units) >> 63, i64(units)))));
      at += u32(form === PLAIN_BIG_ENDIAN ? BIG_ENDIAN_SIZE : 8);
      store<u32>(cursor, cell + NUMBER_CELL_SIZE);
    }
  }
  reached = at;
  return row;
}

/**
 * Writes cells as plain values from `to` on, until they reach `full`. An integer is the number times `factor`.
 * Each row gets a byte in `levels`, which is 0 for a null. Returns the row that it stopped at.
 */
export function copyStagedCells(
  form: i32,
  factor: f64,
  cursors: usize,
  from: u32,
  count: u32,
  to: usize,
  full: usize,
  levels: usize,
): u32 {
  if (form === PLAIN_TEXT) return inline.always(copyCells(PLAIN_TEXT, 1, cursors, from, count, to, full, levels));
  if (form === PLAIN_DOUBLE) return inline.always(copyCells(PLAIN_DOUBLE, 1, cursors, from, count, to, full, levels));
  if (form === PLAIN_INT64)
    return inline.always(copyCells(PLAIN_INT64, factor, cursors, from, count, to, full, levels));
  return inline.always(copyCells(PLAIN_BIG_ENDIAN, factor, cursors, from, count, to, full, levels));
}
