// Dates and times as people write them. Nothing here depends on the locale or the time zone.

import { MINUS, ZERO } from '../bytes/ascii.js';
import { AmbiguousValue, show } from '../support/errors.js';
import { option } from '../support/option-names.js';
import type { DateOrder } from './cell-style.js';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +/i;
const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)$|^(\d{4})(\d\d)(\d\d)$/;
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)$/;
const DAY_THEN_NAME = /^(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?([a-z]{3,9})\.?,?[-/ ]?(\d{4}|\d\d)$/i;
const NAME_THEN_DAY = /^([a-z]{3,9})\.?[-/ ](\d\d?)(?:st|nd|rd|th)?,?[-/ ](\d{4}|\d\d)$/i;
const YEAR_THEN_NAME = /^(\d{4})[-/ ]([a-z]{3,9})[-/ ](\d\d?)$/i;
const WITH_TIME =
  /^(.*?\d)(?:T|,? +|:)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?: ?([ap])m)? ?(?:Z|UTC|GMT|([+-])(\d\d):?(\d\d)?)?$/i;
/** ISO's basic form, as in 20240131T120000Z. */
const BASIC_TIME = /^(\d{8}|\d{4}-\d\d-\d\d)T(\d\d)(\d\d)(\d\d)?(?!\d)/i;
const MAX_LENGTH = 80;
export const MINUTE = 60_000;
/** The calendar repeats after this many years, which are so many milliseconds. */
const CYCLE_YEARS = 400;
const CYCLE = 146_097 * 24 * 60 * MINUTE;

/** A day as the number YYYYMMDD, or undefined when the calendar has none such. */
export function dayNumber(year: number, month: number, day: number): number | undefined {
  const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const days = month === 2 ? 28 + Number(isLeap) : 30 + ((month + (month >> 3)) & 1);
  return month >= 1 && month <= 12 && day >= 1 && day <= days ? year * 10000 + month * 100 + day : undefined;
}

function digitOf(day: number, unit: number): number {
  return ZERO + (((day / unit) | 0) % 10);
}

export function formatDay(day: number): string {
  // biome-ignore format: a line for the year, and one for the rest
  return String.fromCharCode(
    digitOf(day, 1e7), digitOf(day, 1e6), digitOf(day, 1e5), digitOf(day, 1e4),
    MINUS, digitOf(day, 1000), digitOf(day, 100), MINUS, digitOf(day, 10), digitOf(day, 1),
  );
}

/** Enough for ten years of days to stay apart. */
const RECENT_DAYS = 3989;
let recentDays: { days: Int32Array; texts: string[] } | undefined;

/** As `formatDay`, for days that come again and again. */
export function recentDayText(day: number): string {
  recentDays ??= { days: new Int32Array(RECENT_DAYS), texts: Array(RECENT_DAYS).fill('') };
  const { days, texts } = recentDays;
  const place = (((day / 10000) | 0) * 372 + (((day / 100) | 0) % 100) * 31 + (day % 100)) % RECENT_DAYS;
  if (days[place] !== day) [days[place], texts[place]] = [day, formatDay(day)];
  return texts[place]!;
}

function monthNamed(name: string): number {
  return MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;
}

/** As in POSIX, 69 and above are of the 1900s. Without an order, nothing says that the last number is the year. */
function fullYear(year: string, text: string, order: DateOrder | undefined): number {
  if (year.length > 2) return Number(year);
  if (order) return Number(year) + (Number(year) >= 69 ? 1900 : 2000);
  throw new AmbiguousValue(
    `${show(text)} has a two-digit year; say where that is with ${option('dateOrder', 'dmy', 'mdy', 'ymd')}`,
  );
}

function parseYearLast(match: RegExpExecArray, order: DateOrder | undefined): number | undefined {
  const [text, first, separator, second, yearDigits = ''] = match;
  if (order === 'ymd' && yearDigits.length === 2)
    return dayNumber(fullYear(first!, text, order), Number(second), Number(yearDigits));
  const year = fullYear(yearDigits, text, order);
  const dayFirst = dayNumber(year, Number(second), Number(first));
  const monthFirst = dayNumber(year, Number(first), Number(second));
  if (order === 'mdy') return monthFirst;
  // Everyone who writes dates with dots puts the day first.
  if (order === 'dmy' || separator === '.') return dayFirst;
  if (dayFirst === undefined || monthFirst === undefined || dayFirst === monthFirst) return dayFirst ?? monthFirst;
  throw new AmbiguousValue(
    `${show(text)} could be day first or month first; say which with ${option('dateOrder', 'dmy', 'mdy')}`,
  );
}

/** A date as YYYYMMDD, or undefined if the text is none. Throws where it could be two. */
export function parseDay(spelled: string, order: DateOrder | undefined): number | undefined {
  let match = YEAR_FIRST.exec(spelled);
  if (match) return dayNumber(Number(match[1] ?? match[5]), Number(match[3] ?? match[6]), Number(match[4] ?? match[7]));
  const text = spelled.replace(WEEKDAY, '');
  match = YEAR_LAST.exec(text);
  if (match) return parseYearLast(match, order);
  match = DAY_THEN_NAME.exec(text);
  if (match && order === 'ymd' && match[3]!.length === 2)
    return dayNumber(fullYear(match[1]!, text, order), monthNamed(match[2]!), Number(match[3]));
  if (match) return dayNumber(fullYear(match[3]!, text, order), monthNamed(match[2]!), Number(match[1]));
  match = NAME_THEN_DAY.exec(text);
  if (match) return dayNumber(fullYear(match[3]!, text, order), monthNamed(match[1]!), Number(match[2]));
  match = YEAR_THEN_NAME.exec(text);
  return match ? dayNumber(Number(match[1]), monthNamed(match[2]!), Number(match[3])) : undefined;
}

export interface Moment {
  day: number;
  /** Milliseconds since that day's midnight, on the clock that the text shows. */
  time: number;
  /** Milliseconds that the clock is ahead of UTC. */
  zone: number;
  /** Past the millisecond. */
  nanoseconds: number;
  hasTime: boolean;
}

/** A date with an optional time and zone. */
export function parseMoment(spelled: string, order: DateOrder | undefined): Moment | undefined {
  if (spelled.length > MAX_LENGTH) return undefined;
  const text = spelled.replace(
    BASIC_TIME,
    (_, day, hours, minutes, seconds = '00') => `${day}T${hours}:${minutes}:${seconds}`,
  );
  const match = text.includes(':') ? WITH_TIME.exec(text) : null;
  const day = parseDay(match?.[1] ?? text, order);
  if (day === undefined) return undefined;
  if (!match) return { day, time: 0, zone: 0, nanoseconds: 0, hasTime: false };
  const [, , hours, minutes, seconds = 0, fraction = '', half, sign, zoneHours = 0, zoneMinutes = 0] = match;
  if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 59) return undefined;
  if (Number(zoneHours) > 23 || Number(zoneMinutes) > 59) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  const time = (hour * 60 + Number(minutes)) * MINUTE + Number(seconds) * 1000 + Number(`${fraction}000`.slice(0, 3));
  return {
    day,
    time,
    nanoseconds: Number(fraction.padEnd(9, '0').slice(3)),
    hasTime: true,
    zone: (sign === '-' ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes)) * MINUTE,
  };
}

export function epochMilliseconds({ day, time, zone }: Pick<Moment, 'day' | 'time' | 'zone'>): number {
  // A cycle later, because Date.UTC takes the years below 100 for the 1900s.
  const midnight = Date.UTC(((day / 10000) | 0) + CYCLE_YEARS, (((day / 100) | 0) % 100) - 1, day % 100);
  return midnight - CYCLE + time - zone;
}
