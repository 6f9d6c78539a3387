// Reads four numbers at once, with no branch. Each function writes a float for every lane, and returns a bit for each
// lane whose float is of no use because its text has some other form.

const MINUS: u32 = 0x2d;
const POINT: i8 = 0x2e;
const HUNDRED_MILLION: f64 = 1e8;

/** For each byte of a half, how many bytes follow it, and how many come before it. */
function bytesAfter(): v128 {
  return i64x2.splat(0x0001020304050607);
}

function bytesBefore(): v128 {
  return i64x2.splat(0x0706050403020100);
}

/** Bytes less '0' each. Only those whose `rank` is below their half's length are kept. */
function keptDigits(bytes: v128, lengths: v128, ranks: v128): v128 {
  return v128.and(v128.xor(bytes, i8x16.splat(0x30)), i8x16.gt_s(lengths, ranks));
}

/** The first two lanes' low bytes, each all over a half. */
function earlyLengths(lengths: v128): v128 {
  return i8x16.swizzle(lengths, i64x2(0, 0x0404040404040404));
}

function lateLengths(lengths: v128): v128 {
  return i8x16.swizzle(lengths, i64x2(0x0808080808080808, 0x0c0c0c0c0c0c0c0c));
}

function earlyDigits(places: v128, lengths: v128, ranks: v128): v128 {
  const bytes = v128.load64_lane(i32x4.extract_lane(places, 1), v128.load64_zero(i32x4.extract_lane(places, 0)), 1);
  return inline.always(keptDigits(bytes, earlyLengths(lengths), ranks));
}

function lateDigits(places: v128, lengths: v128, ranks: v128): v128 {
  const bytes = v128.load64_lane(i32x4.extract_lane(places, 3), v128.load64_zero(i32x4.extract_lane(places, 2)), 1);
  return inline.always(keptDigits(bytes, lateLengths(lengths), ranks));
}

function pastNine(digits: v128): v128 {
  return i8x16.sub_sat_u(digits, i8x16.splat(9));
}

function areDigits(digits: v128): u32 {
  return i64x2.bitmask(i64x2.eq(inline.always(pastNine(digits)), i64x2.splat(0)));
}

function lanesOfDigits(early: v128, late: v128): u32 {
  return inline.always(areDigits(early)) | (inline.always(areDigits(late)) << 2);
}

function foursOf(digits: v128): v128 {
  const pairs = i16x8.shr_u(i16x8.mul(digits, i16x8.splat((10 << 8) | 1)), 8);
  return i32x4.dot_i16x8_s(pairs, i32x4.splat((1 << 16) | 100));
}

/** The four numbers of eight digits. */
function valuesOf(early: v128, late: v128): v128 {
  const fours = i16x8.narrow_i32x4_s(inline.always(foursOf(early)), inline.always(foursOf(late)));
  return i32x4.dot_i16x8_s(fours, i32x4.splat((1 << 16) | 10000));
}

function lateHalf(lanes: v128): v128 {
  return v128.shuffle<u32>(lanes, lanes, 2, 3, 2, 3);
}

function isAtMost(lanes: v128, most: u32): v128 {
  return i32x4.le_u(lanes, i32x4.splat(most));
}

function hasOneToEight(lengths: v128): v128 {
  return inline.always(isAtMost(i32x4.sub(lengths, i32x4.splat(1)), 7));
}

/** The eight bytes before each of two cells' ends. */
export function bytesUpTo(firstEnd: u32, secondEnd: u32): v128 {
  return v128.load64_lane(secondEnd - 8, v128.load64_zero(firstEnd - 8), 1);
}

/** Up to eight digits, and nothing else. Their bytes come from `bytesUpTo`, since to take an address out of a lane is slow. */
export function fourIntegers(earlyBytes: v128, lateBytes: v128, lengths: v128, cells: usize): u32 {
  const early = inline.always(keptDigits(earlyBytes, earlyLengths(lengths), bytesAfter()));
  const late = inline.always(keptDigits(lateBytes, lateLengths(lengths), bytesAfter()));
  const values = inline.always(valuesOf(early, late));
  v128.store(cells, f64x2.convert_low_i32x4_s(values));
  v128.store(cells, f64x2.convert_low_i32x4_s(lateHalf(values)), 16);
  const pastEight = i32x4.shr_u(i32x4.add(lengths, i32x4.splat(-1)), 3);
  if (!v128.any_true(v128.or(inline.always(pastNine(i8x16.max_u(early, late))), pastEight))) return 0;
  return (inline.always(lanesOfDigits(early, late)) & i32x4.bitmask(i32x4.eq(pastEight, i32x4.splat(0)))) ^ 15;
}

/** The same for up to four digits, in half the steps. Each lane of `bytes` has the four before a cell's end. */
export function fourSmallIntegers(bytes: v128, lengths: v128, cells: usize): u32 {
  const spread = i8x16.swizzle(lengths, i32x4(0, 0x04040404, 0x08080808, 0x0c0c0c0c));
  const digits = inline.always(keptDigits(bytes, spread, i32x4.splat(0x00010203)));
  const values = inline.always(foursOf(digits));
  v128.store(cells, f64x2.convert_low_i32x4_s(values));
  v128.store(cells, f64x2.convert_low_i32x4_s(lateHalf(values)), 16);
  const faults = v128.or(inline.always(pastNine(digits)), i32x4.shr_u(i32x4.add(lengths, i32x4.splat(-1)), 2));
  return i32x4.bitmask(i32x4.eq(faults, i32x4.splat(0))) ^ 15;
}

function lanesOf(a: u32, b: u32, c: u32, d: u32): v128 {
  return i32x4.replace_lane(i32x4.replace_lane(i32x4.replace_lane(i32x4.splat(a), 1, b), 2, c), 3, d);
}

/** In the low byte, how far the first point is, or 32. Above that, the first byte. */
function headOf(start: u32): u32 {
  return ctz(i8x16.bitmask(i8x16.eq(v128.load(start), i8x16.splat(POINT)))) | (u32(load<u8>(start)) << 8);
}

/** Two to the power of each lane, for lanes from 0 to 30. It is made as a float's exponent. */
function bitAt(lanes: v128): v128 {
  return i32x4.trunc_sat_f32x4_s(i32x4.shl(i32x4.add(lanes, i32x4.splat(127)), 23));
}

function floatsOf(wholes: v128, fractions: v128): v128 {
  const scale = f64x2.splat(HUNDRED_MILLION);
  const units = f64x2.add(f64x2.mul(f64x2.convert_low_i32x4_s(wholes), scale), f64x2.convert_low_i32x4_s(fractions));
  return f64x2.div(units, scale);
}

/**
 * Perhaps a minus, and up to eight digits on either side of a point, but 14 in all. So the units are exact in a float.
 * Bit n of `points` allows n decimals.
 */
export function fourDecimals(starts: v128, ends: v128, points: u32, cells: usize): u32 {
  const heads = inline.always(
    lanesOf(
      inline.always(headOf(i32x4.extract_lane(starts, 0))),
      inline.always(headOf(i32x4.extract_lane(starts, 1))),
      inline.always(headOf(i32x4.extract_lane(starts, 2))),
      inline.always(headOf(i32x4.extract_lane(starts, 3))),
    ),
  );
  const signs = i32x4.eq(i32x4.shr_u(heads, 8), i32x4.splat(MINUS));
  const wholeEnds = i32x4.min_u(i32x4.add(starts, v128.and(heads, i32x4.splat(0xff))), ends);
  const digits = i32x4.add(i32x4.sub(wholeEnds, starts), signs);
  const fractionStarts = i32x4.add(wholeEnds, i32x4.splat(1));
  const decimals = i32x4.sub(ends, fractionStarts);

  const wholePlaces = i32x4.sub(wholeEnds, i32x4.splat(8));
  const earlyWhole = inline.always(earlyDigits(wholePlaces, digits, bytesAfter()));
  const lateWhole = inline.always(lateDigits(wholePlaces, digits, bytesAfter()));
  const earlyFraction = inline.always(earlyDigits(fractionStarts, decimals, bytesBefore()));
  const lateFraction = inline.always(lateDigits(fractionStarts, decimals, bytesBefore()));
  const wholes = i32x4.sub(v128.xor(inline.always(valuesOf(earlyWhole, lateWhole)), signs), signs);
  const fractions = i32x4.sub(v128.xor(inline.always(valuesOf(earlyFraction, lateFraction)), signs), signs);
  v128.store(cells, inline.always(floatsOf(wholes, fractions)));
  v128.store(cells, inline.always(floatsOf(lateHalf(wholes), lateHalf(fractions))), 16);

  const zeros = i32x4.splat(0);
  const isAllowed = i32x4.ne(v128.and(inline.always(bitAt(decimals)), i32x4.splat(points)), zeros);
  const isShort = v128.and(inline.always(hasOneToEight(decimals)), isAtMost(i32x4.add(digits, decimals), 14));
  const fits = v128.or(i32x4.eq(wholeEnds, ends), v128.and(isAllowed, isShort));
  // Minus zero is a zero to some types and not to others.
  const isMinusZero = v128.and(signs, i32x4.eq(v128.or(wholes, fractions), zeros));
  const isPlain = v128.andnot(v128.and(fits, inline.always(hasOneToEight(digits))), isMinusZero);
  const early = i8x16.max_u(earlyWhole, earlyFraction);
  return (inline.always(lanesOfDigits(early, i8x16.max_u(lateWhole, lateFraction))) & i32x4.bitmask(isPlain)) ^ 15;
}
