// Prints the dates and timestamps of a page as ISO text, so that the page can be read as any page of texts is.

import { CELL } from './layouts';
import { PLAIN_INT32, PLAIN_INT64 } from './parquet-layouts';
import { DAYS_TO_1970 } from './times';

const DAY_SECONDS: i64 = 86400;
/** The days from 1970 to the first and last that have a year of four digits. */
const FIRST_DAY: i64 = -719528;
const LAST_DAY: i64 = 2932896;
const JULIAN_1970: i64 = 2440588;
/** The calendar repeats after 400 years, which have this many days. */
const ERA_DAYS: u32 = 146097;

function printPair(at: u32, pair: u32): void {
  store<u16>(at, 0x3030 + pair / 10 + ((pair % 10) << 8));
}

/** Years are counted from March, so that a leap day is the last of its year. */
function printDay(at: u32, day: i64): void {
  const days = u32(day + DAYS_TO_1970);
  const inEra = days % ERA_DAYS;
  const years = (inEra - inEra / 1460 + inEra / 36524 - inEra / (ERA_DAYS - 1)) / 365;
  const inYear = inEra - (365 * years + years / 4 - years / 100);
  const months = (5 * inYear + 2) / 153;
  const year = 400 * (days / ERA_DAYS) + years + u32(months >= 10) - 400;
  printPair(at, year / 100);
  printPair(at + 2, year % 100);
  store<u8>(at, 0x2d, 4);
  printPair(at + 5, months < 10 ? months + 3 : months - 9);
  store<u8>(at, 0x2d, 7);
  printPair(at + 8, inYear - (153 * months + 2) / 5 + 1);
}

/** From the `T` on. It ends in a `Z`, which the caller may leave out. */
function printClock(at: u32, seconds: u32, fraction: u32, digits: u32): void {
  store<u8>(at, 0x54);
  printPair(at + 1, seconds / 3600);
  store<u8>(at, 0x3a, 3);
  printPair(at + 4, (seconds / 60) % 60);
  store<u8>(at, 0x3a, 6);
  printPair(at + 7, seconds % 60);
  store<u8>(at, 0x2e, 9);
  for (let digit = digits, rest = fraction; digit > 0; digit--, rest /= 10)
    store<u8>(at + digit, 0x30 + (rest % 10), 9);
  store<u8>(at + digits, 0x5a, 10);
}

/**
 * The plain values are days (PLAIN_INT32), units of a second with this many `digits` (PLAIN_INT64), or else the old
 * form of nanoseconds and a Julian day. Writes texts of `length` bytes from `texts + 1` on, and their spans from `texts`.
 * Returns false if a year does not have four digits. The caller checks that the page holds all the values.
 */
export function printTimes(form: i32, digits: u32, length: u32, start: u32, count: u32, texts: u32, cells: u32): bool {
  const perSecond: i64 = digits === 3 ? 1000 : digits === 6 ? 1000000 : 1000000000;
  const perDay = perSecond * DAY_SECONDS;
  for (let row: u32 = 0; row < count; row++) {
    let day: i64;
    let time: i64 = 0;
    if (form === PLAIN_INT32) day = load<i32>(start + 4 * row);
    else if (form === PLAIN_INT64) {
      const units = load<i64>(start + 8 * row);
      day = units / perDay - i64(units % perDay < 0);
      time = units - day * perDay;
    } else {
      time = load<i64>(start + 12 * row);
      day = i64(load<i32>(start + 12 * row, 8)) - JULIAN_1970;
    }
    if (day < FIRST_DAY || day > LAST_DAY || time < 0 || time >= perDay) return false;
    const from = 1 + row * length;
    printDay(texts + from, day);
    if (form !== PLAIN_INT32) printClock(texts + from + 10, u32(time / perSecond), u32(time % perSecond), digits);
    store<u32>(cells + row * CELL, from);
    store<u32>(cells + row * CELL, from + length, 4);
  }
  return true;
}
