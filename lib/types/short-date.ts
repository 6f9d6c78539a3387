// The dates and times that programs write, read straight from bytes. Whatever else comes is left to calendar.ts.

import { COLON, DOT, MINUS, SPACE, ZERO } from '../bytes/ascii.js';
import { dayNumber, epochMilliseconds, MINUTE } from './calendar.js';

const PLUS = 0x2b;
const SLASH = 0x2f;
const LETTER_T = 0x54;
const LETTER_Z = 0x5a;
const ISO_DAY = 10;
const ISO_SECOND = 19;
const MOST_FRACTION_DIGITS = 9;
/** What is not digits reads as this, which no part of a date can be. */
const INVALID = 1 << 20;

function digitsAt(bytes: Buffer, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit < 0 || digit > 9) return INVALID;
    value = value * 10 + digit;
  }
  return value;
}

/** `1981-09-28` or `1981/9/28`, as YYYYMMDD. */
export function parseShortDay(bytes: Buffer, start: number, end: number): number | undefined {
  if (end - start < 8 || end - start > ISO_DAY) return undefined;
  const separator = bytes[start + 4];
  const second = bytes[start + 6] === separator ? start + 6 : start + 7;
  if ((separator !== MINUS && separator !== SLASH) || bytes[second] !== separator || end - second > 3) return undefined;
  const year = digitsAt(bytes, start, start + 4);
  if (year === INVALID) return undefined;
  return dayNumber(year, digitsAt(bytes, start + 5, second), digitsAt(bytes, second + 1, end));
}

/** Exactly `YYYY-MM-DD`, as YYYYMMDD. */
export function parseIsoDay(text: string): number | undefined {
  if (text.length !== ISO_DAY) return undefined;
  let day = 0;
  for (let at = 0; at < ISO_DAY; at++) {
    const code = text.charCodeAt(at);
    if (at === 4 || at === 7 ? code !== MINUS : code < ZERO || code > ZERO + 9) return undefined;
    if (code !== MINUS) day = day * 10 + code - ZERO;
  }
  return dayNumber((day / 10000) | 0, ((day / 100) | 0) % 100, day % 100);
}

/** `hh:mm`, in milliseconds. */
function clockAt(bytes: Buffer, at: number): number {
  const hours = digitsAt(bytes, at, at + 2);
  const minutes = digitsAt(bytes, at + 3, at + 5);
  return hours < 24 && minutes < 60 && bytes[at + 2] === COLON ? (hours * 60 + minutes) * MINUTE : Number.NaN;
}

function zoneAt(bytes: Buffer, at: number, end: number): number {
  if (at === end || (at + 1 === end && bytes[at] === LETTER_Z)) return 0;
  if (at + 6 !== end || (bytes[at] !== PLUS && bytes[at] !== MINUS)) return Number.NaN;
  return (bytes[at] === PLUS ? 1 : -1) * clockAt(bytes, at + 1);
}

/** `2020-01-31T12:00:00`, with any zone and no part of a millisecond, as epoch milliseconds. Otherwise NaN. */
export function parseShortInstant(bytes: Buffer, start: number, end: number): number {
  if (end - start < ISO_SECOND) return Number.NaN;
  const day = parseShortDay(bytes, start, start + ISO_DAY);
  const isDivided = bytes[start + ISO_DAY] === LETTER_T || bytes[start + ISO_DAY] === SPACE;
  let at = start + ISO_SECOND;
  const seconds = digitsAt(bytes, at - 2, at);
  if (day === undefined || !isDivided || bytes[at - 3] !== COLON || seconds > 59) return Number.NaN;
  let time = clockAt(bytes, start + ISO_DAY + 1) + seconds * 1000;
  if (at < end && bytes[at] === DOT) {
    const first = ++at;
    for (let unit = 100; at < end && digitsAt(bytes, at, at + 1) !== INVALID; at++, unit = (unit / 10) | 0)
      time += unit === 0 && bytes[at] !== ZERO ? Number.NaN : unit * (bytes[at]! - ZERO);
    if (at === first || at - first > MOST_FRACTION_DIGITS) return Number.NaN;
  }
  return epochMilliseconds({ day, time, zone: zoneAt(bytes, at, end) });
}
