// Numbers as text. Each function writes at `to` and returns where it ended.

import { printFloat } from './host';

const ZERO: u32 = 0x30;

function printDigits(to: usize, value: u64): usize {
  let end = to + 1;
  for (let bound: u64 = 10; bound <= value; bound *= 10) end++;
  let at = end;
  let wide = value;
  for (; wide > u64(u32.MAX_VALUE); wide /= 10) store<u8>(--at, ZERO + u32(wide % 10));
  for (let rest = u32(wide); at > to; rest /= 10) store<u8>(--at, ZERO + (rest % 10));
  return end;
}

export function printInteger(to: usize, value: i64): usize {
  store<u8>(to, 0x2d);
  return inline.always(printDigits(to + usize(value < 0), abs(value)));
}

/** Prints `units` / `factor`, where `factor` is a power of ten. */
export function printFixed(to: usize, units: i64, factor: i64, mark: u32, keepsZeros: bool): usize {
  if (factor === 1) return printInteger(to, units);
  store<u8>(to, 0x2d);
  const point = printDigits(to + usize(units < 0), abs(units) / factor);
  const fraction = abs(units) % factor;
  if (fraction === 0 && !keepsZeros) return point;
  // The leading 1 keeps the fraction's leading zeros, and the mark takes its place.
  let end = printDigits(point, factor + fraction);
  store<u8>(point, mark);
  while (!keepsZeros && load<u8>(end - 1) === ZERO) end--;
  return end;
}

/** The value must be within the safe integers. */
export function printNumber(to: usize, value: f64, mark: u32): usize {
  if (trunc(value) === value) return printInteger(to, i64(value));
  const end = printFloat(to, value);
  for (let at = to; at < end; at++) if (load<u8>(at) === 0x2e) store<u8>(at, mark);
  return end;
}
