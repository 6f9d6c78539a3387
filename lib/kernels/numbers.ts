// Reads numbers of the plain form. Digits are taken eight at a time.

import { EXACT_LIMIT, FRACTION_DIGITS, MANY_DECIMALS } from './layouts';
import { floatOfDigits, floatPowerOfTen, MOST_DIGITS } from './long-numerals';

/** The last power of ten that a float holds exactly. */
const MOST_EXACT_POWER: f64 = 22;
const PAST_SAFE: u64 = u64(1) << 53;
/** Ten times this still fits 64 bits. */
const MOST_UNITS: u64 = 1000000000000000000;

/** Eight digits, less '0' each, with the first in the lowest byte. */
function eightDigits(digits: u64): u64 {
  const pairs = ((digits * 2561) >> 8) & 0x00ff00ff00ff00ff;
  const fours = ((pairs * 6553601) >> 16) & 0x0000ffff0000ffff;
  return (fours * 42949672960001) >> 32;
}

function digitsAt(at: u32): u64 {
  return load<u64>(at) ^ 0x3030303030303030;
}

/** The last plain number without its mark, and how many digits followed that. */
let plainUnits: i64 = 0;
let plainDecimals: u32 = 0;

/** NaN for anything but digits with a mark. Bit n of `points` or `commas` allows that mark before n decimals. */
export function plainNumber(start: u32, end: u32, points: u32, commas: u32): f64 {
  if (end - start - 1 >= u32(MOST_DIGITS)) return NaN;
  let units: i64 = 0;
  let divisor: i64 = 0;
  plainDecimals = 0;
  for (let at = start; at < end; at++) {
    const byte = u32(load<u8>(at));
    const allowed = byte === 0x2e ? points : byte === 0x2c ? commas : 0;
    if (byte - 0x30 < 10) {
      units = units * 10 + (byte - 0x30);
      divisor *= 10;
    } else if (divisor === 0 && at > start && (allowed >> (end - at - 1)) & 1) {
      divisor = 1;
      plainDecimals = end - at - 1;
    } else return NaN;
  }
  plainUnits = units;
  return f64(units) / f64(max<i64>(divisor, 1));
}

/** As `plainNumber`, for longer text. NaN unless a float stands for just those digits. */
export function longNumber(start: u32, end: u32, points: u32, commas: u32): f64 {
  let units: u64 = 0;
  let scale = 0;
  for (let at = start; at < end; at++) {
    const byte = u32(load<u8>(at));
    if (byte - 0x30 < 10 && units < MOST_UNITS) {
      units = units * 10 + (byte - 0x30);
      continue;
    }
    if (scale !== 0 || at === start) return NaN;
    scale = end - at - 1;
    const allowed = byte === 0x2e ? points : byte === 0x2c ? commas : 0;
    if (!(allowed & (scale > FRACTION_DIGITS ? MANY_DECIMALS : 1 << scale))) return NaN;
  }
  if (scale > 0 && scale <= MOST_DIGITS && units < u64(EXACT_LIMIT)) return f64(i64(units)) / floatPowerOfTen(scale);
  for (; scale > 0 && units % 10 === 0; scale--) units /= 10;
  if (scale > 0) return floatOfDigits(units, scale);
  return start < end && units < PAST_SAFE ? f64(i64(units)) : NaN;
}

/**
 * As `plainNumber`, with an exponent after it. NaN unless the digits and the power of ten are both exact as floats,
 * for only then does one rounding give the nearest float. One that `isNumeral` must also fit a cell.
 */
export function scientificNumber(start: u32, end: u32, points: u32, commas: u32, isNumeral: bool): f64 {
  let letter = start;
  while (letter < end && (load<u8>(letter) | 0x20) !== 0x65) letter++;
  const sign = u32(load<u8>(letter + 1));
  const digits = letter + 1 + u32(sign === 0x2b || sign === 0x2d);
  const exponent = digits < end ? plainNumber(digits, end, 0, 0) : NaN;
  const mantissa = plainNumber(start, letter, points, commas);
  if (isNaN(mantissa + exponent)) return NaN;
  const power = (sign === 0x2d ? -exponent : exponent) - f64(plainDecimals);
  if (abs(power) > MOST_EXACT_POWER) return NaN;
  const factor = floatPowerOfTen(i32(abs(power)));
  const value = power < 0 ? f64(plainUnits) / factor : f64(plainUnits) * factor;
  return isNumeral && (power < f64(-MOST_DIGITS) || value >= EXACT_LIMIT) ? NaN : value;
}

function nonDigits(digits: u64): u64 {
  return ((digits + 0x7676767676767676) | digits) & 0x8080808080808080;
}

/** The commonest of the plain numbers, with no sign and at most eight digits on either side of a point. Otherwise -1. */
export function commonNumber(start: u32, length: u32, points: u32): f64 {
  const digits = inline.always(digitsAt(start));
  const whole = min(u32(ctz(inline.always(nonDigits(digits)))) >> 3, length);
  if (whole === 0) return -1;
  const high = inline.always(eightDigits(digits << u64(64 - 8 * whole)));
  if (whole === length) return f64(i32(high));
  const decimals = length - whole - 1;
  if (
    whole > 7 ||
    decimals > 8 ||
    length > u32(MOST_DIGITS) ||
    load<u8>(start + whole) !== 0x2e ||
    !((points >> decimals) & 1)
  )
    return -1;
  const fraction = inline.always(digitsAt(start + whole + 1)) & (u64.MAX_VALUE >> u64(64 - 8 * decimals));
  return inline.always(nonDigits(fraction)) === 0
    ? f64(i64(high * 100000000 + inline.always(eightDigits(fraction)))) / 1e8
    : -1;
}
