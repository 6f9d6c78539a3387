// Adds records' values to their keys' cells, which are floats that hold whole numbers.
// A plan has an instruction for each stored field, which lib/job/folds/totals-plan.ts lays out.

import { find } from './bytes';
import { HEADER, LAST_SMALL_INTEGER, SAFE_INTEGER_BYTES, SMALL_INTEGER } from './layouts';
import { keyLength } from './record';

const INSTRUCTION: u32 = 56;
const IS_OPTIONAL = 4;
// Where in a key's cells each measure is, or -1.
const COUNT = 8;
const TOTAL = 12;
const FRACTION = 16;
/** Each of these two is followed by the place of its fraction. */
const LEAST = 20;
const GREATEST = 28;
// What the record in hand holds. Nothing is added until all of it is known to fit.
const IS_PRESENT = 36;
const WHOLE = 40;
const PART = 48;

// Kinds of field. Any other is a number of bytes to pass over.
const INTEGER = -1;
const NUMERAL = -2;
const TEXT = -3;

/** The numbers of as many keys as have their cells in the nearest cache at once. */
const STRETCH: u32 = 4 * 128;
const SAFE: f64 = 9007199254740991;
const FRACTION_PAIRS = 4;

const SMALL: u32 = SMALL_INTEGER;
const POSITIVE: u32 = LAST_SMALL_INTEGER;
const SAFE_BYTES: u32 = SAFE_INTEGER_BYTES;

let stopped: usize = 0;

/** Stores the integer at `at` in the instruction. Gives where it ends, or 0 if it is too long. */
function readInteger(at: usize, instruction: usize): usize {
  const head = u32(load<u8>(at));
  if (head - SMALL <= POSITIVE - SMALL) {
    store<f64>(instruction, f64(i32(head - SMALL)), WHOLE);
    return at + 1;
  }
  const size = head < SMALL ? SMALL - head : head - POSITIVE;
  if (size > SAFE_BYTES) return 0;
  const stored = bswap<u64>(load<u64>(at, 1));
  const magnitude = i64((head < SMALL ? ~stored : stored) >> (64 - 8 * size));
  store<f64>(instruction, f64(head < SMALL ? -magnitude : magnitude), WHOLE);
  return at + 1 + size;
}

/** A numeral's fraction, in units of 10^-8. */
function readFraction(from: usize, instruction: usize): usize {
  let at = from;
  let units = 0;
  for (let pairs = load<u8>(at) === 0 ? FRACTION_PAIRS : 0; pairs < FRACTION_PAIRS; pairs++) {
    const byte = i32(load<u8>(at));
    units = units * 100 + max(byte - 1, 0);
    at += usize(byte !== 0);
  }
  store<f64>(instruction, f64(units), PART);
  return load<u8>(at) === 0 ? at + 1 : 0;
}

function fits(cells: usize, offset: i32, addend: f64): bool {
  return offset < 0 || abs(load<f64>(cells + offset) + addend) <= SAFE;
}

function readValue(start: usize, end: usize, plan: usize, planEnd: usize, cells: usize): bool {
  let at = start;
  for (let instruction = plan; instruction < planEnd; instruction += INSTRUCTION) {
    const isPresent = load<i32>(instruction, IS_OPTIONAL) === 0 || load<u8>(at++) === 0;
    store<i32>(instruction, i32(isPresent), IS_PRESENT);
    if (!isPresent) continue;
    const kind = load<i32>(instruction);
    if (kind !== INTEGER && kind !== NUMERAL) {
      at = kind === TEXT ? find(at, end, 0) + 1 : at + kind;
      continue;
    }
    at = inline.always(readInteger(at, instruction));
    if (at !== 0 && kind === NUMERAL) at = inline.always(readFraction(at, instruction));
    if (at === 0 || !inline.always(fits(cells, load<i32>(instruction, TOTAL), load<f64>(instruction, WHOLE))))
      return false;
    if (!inline.always(fits(cells, load<i32>(instruction, FRACTION), load<f64>(instruction, PART)))) return false;
  }
  return true;
}

function add(cells: usize, offset: i32, addend: f64): void {
  if (offset >= 0) store<f64>(cells + offset, load<f64>(cells + offset) + addend);
}

function choose(cells: usize, instruction: usize, measure: usize, sign: f64): void {
  const whole = cells + load<i32>(instruction + measure);
  const fraction = load<i32>(instruction + measure, 4);
  let gain = load<f64>(instruction, WHOLE) - load<f64>(whole);
  if (gain === 0 && fraction >= 0) gain = load<f64>(instruction, PART) - load<f64>(cells + fraction);
  if (sign * gain <= 0 && load<f64>(cells + load<i32>(instruction, COUNT)) !== 0) return;
  store<f64>(whole, load<f64>(instruction, WHOLE));
  if (fraction >= 0) store<f64>(cells + fraction, load<f64>(instruction, PART));
}

function addValue(plan: usize, planEnd: usize, cells: usize): void {
  for (let instruction = plan; instruction < planEnd; instruction += INSTRUCTION) {
    const count = load<i32>(instruction, COUNT);
    if (count < 0 || load<i32>(instruction, IS_PRESENT) === 0) continue;
    const value = load<f64>(instruction, WHOLE);
    if (load<i32>(instruction, LEAST) >= 0) choose(cells, instruction, LEAST, -1);
    if (load<i32>(instruction, GREATEST) >= 0) choose(cells, instruction, GREATEST, 1);
    inline.always(add(cells, count, 1));
    inline.always(add(cells, load<i32>(instruction, TOTAL), value));
    inline.always(add(cells, load<i32>(instruction, FRACTION), load<f64>(instruction, PART)));
  }
}

function addStretch(
  numbers: usize,
  numbersEnd: usize,
  plan: usize,
  planEnd: usize,
  allCells: usize,
  stride: u32,
): usize {
  let record = stopped;
  let number = numbers;
  // The commonest plan, the total of a value that is one integer, at a third of the cost.
  const isPlainSum =
    planEnd === plan + INSTRUCTION &&
    load<i32>(plan) === INTEGER &&
    load<i32>(plan, IS_OPTIONAL) === 0 &&
    stride === 16 &&
    load<i32>(plan, TOTAL) === 8;
  for (; isPlainSum && number < numbersEnd; number += 4) {
    const value = record + HEADER + keyLength(record);
    if (inline.always(readInteger(value, plan)) === 0) break;
    const cells = allCells + (load<u32>(number) << 4);
    const sums = f64x2.add(v128.load(cells), f64x2(1, load<f64>(plan, WHOLE)));
    if (abs(f64x2.extract_lane(sums, 1)) > SAFE) break;
    v128.store(cells, sums);
    record = value + load<u32>(record, 4);
  }
  for (; number < numbersEnd; number += 4) {
    const value = record + HEADER + keyLength(record);
    const end = value + load<u32>(record, 4);
    const cells = allCells + load<u32>(number) * stride;
    if (!inline.always(readValue(value, end, plan, planEnd, cells))) break;
    inline.always(addValue(plan, planEnd, cells));
    record = end;
  }
  stopped = record;
  return number;
}

/** Brings the keys' cells into the cache, in a loop so short that the misses overlap. The result means nothing. */
function touchCells(numbers: usize, numbersEnd: usize, allCells: usize, stride: u32): u32 {
  let touched: u32 = 0;
  for (let number = numbers; number < numbersEnd; number += 4) {
    const cells = allCells + load<u32>(number) * stride;
    touched |= load<u8>(cells) | load<u8>(cells + stride - 1);
  }
  return touched;
}

/**
 * Takes the records from `first` on, whose keys' numbers are in `[numbers, numbersEnd)`, until one does not fit its cells.
 * Returns where that one's number is, or `numbersEnd`.
 */
export function addTotals(
  first: usize,
  numbers: usize,
  numbersEnd: usize,
  plan: usize,
  planEnd: usize,
  allCells: usize,
  stride: u32,
): usize {
  stopped = first;
  for (let number = numbers; number < numbersEnd; number += STRETCH) {
    const end = min(number + STRETCH, numbersEnd);
    store<u32>(plan, touchCells(number, end, allCells, stride), IS_PRESENT);
    const reached = addStretch(number, end, plan, planEnd, allCells, stride);
    if (reached < end) return reached;
  }
  return numbersEnd;
}

/** The record after those that `addTotals` took. */
export function stoppedAt(): usize {
  return stopped;
}
