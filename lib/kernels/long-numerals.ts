// A float stands for the shortest decimal that reads back as it, which is how JavaScript prints it. These find that
// decimal with exact integer arithmetic, for the sizes that a LONG_CELL may have.

import { EXACT_LIMIT, FINE_DIGITS, FRACTION_DIGITS, LEAST_LONG } from './layouts';

/** Of a number below EXACT_LIMIT. */
export const MOST_DIGITS: i32 = 15;
const HIDDEN_BIT: u64 = u64(1) << 52;
const LOW_HALF: u64 = 0xffffffff;
/** Every float is told apart by 17 digits. */
const PAST_DIGITS: u64 = 100000000000000000;

export function fitsLongCell(value: f64): bool {
  return abs(value) >= LEAST_LONG && abs(value) < EXACT_LIMIT;
}

/** Whether the value is whole when multiplied by `largestFactor`, or by as much of it as keeps 15 digits. */
export function isShort(value: f64, largestFactor: f64): bool {
  let factor = largestFactor;
  while (factor > 1 && abs(value) * factor >= EXACT_LIMIT) factor /= 10;
  return nearest(value * factor) / factor === value;
}

/** Up to the 27th. */
function powerOfFive(power: i32): u64 {
  const low = select<u64>(5, 1, power & 1) * select<u64>(25, 1, power & 2) * select<u64>(625, 1, power & 4);
  return low * select<u64>(390625, 1, power & 8) * select<u64>(152587890625, 1, power & 16);
}

/** Up to the 19th. */
function powerOfTen(power: i32): u64 {
  return inline.always(powerOfFive(power)) << power;
}

/** Exact up to the 22nd. */
export function floatPowerOfTen(power: i32): f64 {
  return f64(i64(inline.always(powerOfFive(power)))) * f64(1 << power);
}

/** The upper 64 bits of the product of two numbers below 2^62. */
function upperProduct(a: u64, b: u64): u64 {
  const middle = (a >> 32) * (b & LOW_HALF) + (a & LOW_HALF) * (b >> 32) + (((a & LOW_HALF) * (b & LOW_HALF)) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32);
}

/**
 * The multiple of `step` that is nearest to `digits` + `rest` / 2^`shift`, or 0 if none is close enough. The gaps to
 * the neighbouring floats are in units of 2^-`shift` too.
 */
function nearestWithin(step: u64, digits: u64, rest: u64, shift: u64, gap: u64, isLowerGapHalved: bool): u64 {
  const steps = digits / step;
  const down = ((digits - steps * step) << shift) + rest;
  const up = (step << shift) - down;
  const mayGoDown = down * (isLowerGapHalved ? 4 : 2) < gap;
  const mayGoUp = up * 2 < gap;
  if (mayGoDown && (!mayGoUp || down + (steps & 1) <= up)) return steps * step;
  return mayGoUp ? (steps + 1) * step : 0;
}

/** How many of the digits that `digitsOf` gave are decimals. */
let decimals = 0;

/** The decimal of a positive value, padded with zeros to 17 digits. */
function digitsOf(value: f64): u64 {
  const bits = reinterpret<u64>(value);
  const significand = (bits & (HIDDEN_BIT - 1)) | HIDDEN_BIT;
  const exponent = i32(bits >> 52) - 1023;
  const isPowerOfTwo = significand === HIDDEN_BIT;
  // 1233 / 4096 is the logarithm of two. The first guess may give one digit too many.
  for (decimals = 16 - ((exponent * 1233) >> 12); ; decimals--) {
    const factor = inline.always(powerOfFive(decimals));
    const shift = u64(52 - exponent - decimals);
    const lower = significand * factor;
    const digits = (inline.always(upperProduct(significand, factor)) << (64 - shift)) | (lower >> shift);
    if (digits >= PAST_DIGITS) continue;
    const rest = lower & ((u64(1) << shift) - 1);
    let found = inline.always(nearestWithin(100, digits, rest, shift, factor, isPowerOfTwo));
    if (found === 0) found = inline.always(nearestWithin(10, digits, rest, shift, factor, isPowerOfTwo));
    return found !== 0 ? found : inline.always(nearestWithin(1, digits, rest, shift, factor, isPowerOfTwo));
  }
}

/** The float that stands for `units` / 10^`scale`, or NaN if none in a LONG_CELL does. */
export function floatOfDigits(units: u64, scale: i32): f64 {
  if (units >= PAST_DIGITS || scale > FRACTION_DIGITS + FINE_DIGITS) return NaN;
  let value = f64(i64(units)) / inline.always(floatPowerOfTen(scale));
  // Two roundings can leave it a float or two away.
  for (let tries = 0; tries < 3 && fitsLongCell(value); tries++) {
    const digits = digitsOf(value);
    if (decimals < scale) break;
    const wanted = units * inline.always(powerOfTen(decimals - scale));
    if (digits === wanted) return value;
    value = reinterpret<f64>(reinterpret<i64>(value) + (digits < wanted ? 1 : -1));
  }
  return NaN;
}

/** What `splitFraction` found: the first FRACTION_DIGITS decimals, and the next FINE_DIGITS. */
export let coarseDecimals: i64 = 0;
export let fineDecimals: i64 = 0;

/** The value's sign is left out. */
export function splitFraction(value: f64): void {
  const isTiny = abs(value) < LEAST_LONG;
  const digits = isTiny ? u64(i64(nearest(abs(value) * EXACT_LIMIT))) : digitsOf(abs(value));
  if (isTiny) decimals = MOST_DIGITS;
  const whole = u64(i64(abs(value)));
  const fraction = whole === 0 ? digits : digits - whole * inline.always(powerOfTen(decimals));
  const finer = max(decimals - FRACTION_DIGITS, 0);
  const unit = inline.always(powerOfTen(finer));
  const coarse = fraction / unit;
  coarseDecimals = coarse * inline.always(powerOfTen(FRACTION_DIGITS + finer - decimals));
  fineDecimals = (fraction - coarse * unit) * inline.always(powerOfTen(FINE_DIGITS - finer));
}
