// Reads the dates and times that are written as ISO has them. Any other cell is left to the general reader.

import { CELL, IRREGULAR_ROW, NEEDS_MAP, NUMBER_CELL, OTHER_CELL, TEXT_CELL } from './layouts';
import { flag, flags, rowCount } from './window';

const DAY_LENGTH: u32 = 10;
const SECOND_LENGTH: u32 = 19;
const ZONE_LENGTH: u32 = 6;
const MOST_DECIMALS: u32 = 9;
const MINUS: u32 = 0x2d;
const COLON: u32 = 0x3a;
const MINUTE: i32 = 60000;
const DAY: f64 = 86400000;
/** What is not digits reads as this, which is too large for any part of a date. */
const INVALID: u32 = 10000;
/** The days from 1 March of the year -400 to 1970. */
export const DAYS_TO_1970: i32 = 719468 + 146097;

function digitAt(at: u32): u32 {
  return u32(load<u8>(at)) - 0x30;
}

function pairAt(at: u32): u32 {
  return max(digitAt(at), digitAt(at + 1)) < 10 ? 10 * digitAt(at) + digitAt(at + 1) : INVALID;
}

function isLeap(year: u32): bool {
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
}

/** `YYYY-MM-DD` as YYYYMMDD, or 0. */
function dayAt(at: u32): u32 {
  const year: u32 = 100 * inline.always(pairAt(at)) + inline.always(pairAt(at + 2));
  const month = inline.always(pairAt(at + 5));
  const day = inline.always(pairAt(at + 8));
  const days: u32 = month === 2 ? 28 + u32(isLeap(year)) : 30 + ((month + (month >> 3)) & 1);
  const isDivided = load<u8>(at, 4) === MINUS && load<u8>(at, 7) === MINUS;
  return isDivided && year < INVALID && month - 1 < 12 && day - 1 < days ? year * 10000 + month * 100 + day : 0;
}

/** Years are counted from March, so that a leap day is the last of its year. */
function daysSince1970(day: u32): i32 {
  const month = (day / 100) % 100;
  const years = day / 10000 + 400 - u32(month < 3);
  const inYear = (153 * ((month + 9) % 12) + 2) / 5 + (day % 100) - 1;
  return i32(365 * years + years / 4 - years / 100 + years / 400 + inYear) - DAYS_TO_1970;
}

/** `hh:mm` in milliseconds, or NaN. */
function clockAt(at: u32): f64 {
  const hours = inline.always(pairAt(at));
  const minutes = inline.always(pairAt(at + 3));
  return hours < 24 && minutes < 60 && load<u8>(at, 2) === COLON ? f64(i32(hours * 60 + minutes) * MINUTE) : NaN;
}

function zoneAt(at: u32, end: u32): f64 {
  const sign = u32(load<u8>(at));
  if (at === end || (at + 1 === end && sign === 0x5a)) return 0;
  if (at + ZONE_LENGTH !== end || (sign !== 0x2b && sign !== MINUS)) return NaN;
  return sign === MINUS ? -clockAt(at + 1) : clockAt(at + 1);
}

/** What follows the day, in whole milliseconds from its midnight in UTC. Otherwise NaN. */
function timeOfDay(start: u32, end: u32): f64 {
  const divider = load<u8>(start + DAY_LENGTH);
  let at = start + SECOND_LENGTH;
  const seconds = inline.always(pairAt(at - 2));
  if (at > end || (divider !== 0x54 && divider !== 0x20) || load<u8>(at - 3) !== COLON || seconds > 59) return NaN;
  let milliseconds = seconds * 1000;
  if (at < end && load<u8>(at) === 0x2e) {
    const first = ++at;
    for (let unit: u32 = 100; at < end && digitAt(at) < 10; at++, unit /= 10) {
      if (unit === 0 && digitAt(at) !== 0) return NaN;
      milliseconds += unit * digitAt(at);
    }
    if (at - first - 1 >= MOST_DECIMALS) return NaN;
  }
  return inline.always(clockAt(start + DAY_LENGTH + 1)) + f64(milliseconds) - inline.always(zoneAt(at, end));
}

/**
 * Turns a window's cells of text into numbers: days as YYYYMMDD or, `asInstants`, milliseconds since 1970.
 * Says whether any had a time of day.
 */
export function readTimes(asInstants: bool, cells: usize, tags: usize): bool {
  let hasTimes = false;
  for (let row: u32 = 0, count = rowCount; row < count; row++) {
    if (load<u8>(tags + row) !== TEXT_CELL || load<u8>(flags + row) & IRREGULAR_ROW) continue;
    const start = load<u32>(cells + row * CELL);
    const end = load<u32>(cells + row * CELL, 4);
    const isDay = end - start === DAY_LENGTH;
    const day = isDay || asInstants ? inline.always(dayAt(start)) : 0;
    let value = day === 0 ? NaN : f64(day);
    if (asInstants && day !== 0)
      value = f64(inline.always(daysSince1970(day))) * DAY + (isDay ? 0 : inline.always(timeOfDay(start, end)));
    store<f64>(cells + row * CELL, value);
    store<u8>(tags + row, isNaN(value) ? OTHER_CELL : NUMBER_CELL);
    if (isNaN(value)) flag(row, NEEDS_MAP);
    else if (!isDay) hasTimes = true;
  }
  return hasTimes;
}
