import type { Page } from '../bytes/page.js';
import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { MisreadValue, mismatch } from '../support/errors.js';
import { option } from '../support/option-names.js';
import { epochMilliseconds, formatDay, parseDay, parseMoment } from './calendar.js';
import type { CellStyle } from './cell-style.js';
import { EPOCH_UNITS } from './cell-style.js';
import { hashInteger, readInteger, writeInteger, writeSafeInteger } from './integer-codec.js';
import { rescale, toNumeral } from './numerals.js';
import { parseIsoDay, parseShortDay, parseShortInstant } from './short-date.js';
import { parseShortNumber } from './short-number.js';
import { Type } from './type.js';

export const LATEST_INSTANT = 8.64e15;
const NANOSECONDS = 1_000_000n;
/** How many decimals of each unit are whole nanoseconds. */
const EPOCH_DECIMALS = { s: 9, ms: 6, us: 3, ns: 0 };
/** As milliseconds, these are the years 1973 to 5138. A number outside them is likely to be in another unit. */
const [EARLIEST_LIKELY, LATEST_LIKELY] = [1e11, 1e14];
/** A number below this is no time of these decades in any unit. */
const LEAST_SECONDS = 1e8;

/** A spreadsheet counts days from 1900. These are the years 1954 to 2064. */
const [EARLIEST_SERIAL, LATEST_SERIAL] = [20_000, 60_000];

export interface Instant {
  milliseconds: number;
  /** Past the millisecond. */
  nanoseconds: number;
  hasTime: boolean;
}

function epochInstant(text: string, { epoch, observer }: CellStyle): Instant | undefined {
  const { units, exact } = rescale(toNumeral(text), EPOCH_DECIMALS[epoch ?? 'ms']);
  const nanoseconds = ((units % NANOSECONDS) + NANOSECONDS) % NANOSECONDS;
  const milliseconds = Number((units - nanoseconds) / NANOSECONDS);
  const size = Math.abs(milliseconds);
  const advice = `name their unit with ${option('epoch', ...EPOCH_UNITS)}`;
  if (!epoch && (size > LATEST_INSTANT || text.includes('.')))
    throw new MisreadValue(`${text} is no time in whole milliseconds; if times are counted from 1970, ${advice}`);
  if (!epoch && (size >= LATEST_LIKELY || (size >= LEAST_SECONDS && size < EARLIEST_LIKELY)))
    observer?.warn(`times that are bare numbers were read as milliseconds, which puts them far from today; ${advice}`);
  if (!epoch && milliseconds > EARLIEST_SERIAL && milliseconds < LATEST_SERIAL)
    observer?.warn(
      `times that are bare numbers were read as milliseconds; if they are a spreadsheet's day numbers, save them as dates, and if not, ${advice}`,
    );
  return exact && size <= LATEST_INSTANT
    ? { milliseconds, nanoseconds: Number(nanoseconds), hasTime: true }
    : undefined;
}

/** A date with an optional time, or a number of units since 1970. Eight digits that could be a day are one, unless the unit is named. */
export function parseInstant(text: string, style: CellStyle): Instant | undefined {
  const isDay = !style.epoch && /^[12]\d{7}$/.test(text) && parseDay(text, 'ymd') !== undefined;
  if (!isDay && /^-?\d{1,30}(?:\.\d{1,30})?$/.test(text)) return epochInstant(text, style);
  const moment = parseMoment(text, style.dateOrder);
  return moment && { ...moment, milliseconds: epochMilliseconds(moment) };
}

/** The times that programs write, in whole milliseconds, straight from bytes. Otherwise NaN. */
export function parseCommonInstant({ bytes }: Page, start: number, end: number, style: CellStyle): number {
  const number = parseShortNumber(bytes, start, end, 0, style);
  if (Number.isNaN(number)) return parseShortInstant(bytes, start, end);
  const time = style.epoch === 's' ? 1000 * number : style.epoch === 'ms' || !style.epoch ? number : Number.NaN;
  return Math.abs(time) < LATEST_LIKELY && (style.epoch || Math.abs(time) >= EARLIEST_LIKELY) ? time : Number.NaN;
}

export class DateType extends Type<string> {
  readonly expected = 'a date';
  override readonly isoCells = 'days';

  write(out: Writer, value: unknown): void {
    const day = typeof value === 'string' ? parseIsoDay(value) : undefined;
    if (day === undefined) throw mismatch('a date as YYYY-MM-DD', value);
    writeSafeInteger(out, day);
  }

  read(from: Reader): string {
    return formatDay(readInteger(from) as number);
  }

  hash(from: Reader): number {
    return hashInteger(readInteger(from));
  }

  override parse(page: Page, start: number, end: number, style: CellStyle): string | null {
    const day = parseShortDay(page.bytes, start, end);
    return day === undefined ? super.parse(page, start, end, style) : formatDay(day);
  }

  /** Exports often add a time of midnight to a date. Any other time would be lost, so it is refused. */
  parseText(text: string, style: CellStyle): string {
    const moment = parseMoment(text, style.dateOrder);
    if (moment?.time !== 0 || moment.nanoseconds !== 0)
      throw mismatch(moment ? 'a date with no time of day' : this.expected, text);
    return formatDay(moment.day);
  }
}

export class TimestampType extends Type<number, number | Date> {
  readonly expected = 'a timestamp';
  override readonly isoCells = 'instants';

  write(out: Writer, value: unknown): void {
    writeSafeInteger(out, this.checked(value));
  }

  read(from: Reader): number {
    return readInteger(from) as number;
  }

  hash(from: Reader): number {
    return hashInteger(readInteger(from));
  }

  override parse(page: Page, start: number, end: number, style: CellStyle): number | null {
    const time = parseCommonInstant(page, start, end, style);
    return Number.isNaN(time) ? super.parse(page, start, end, style) : time;
  }

  parseText(text: string, style: CellStyle): number {
    const instant = parseInstant(text, style);
    if (!instant) throw mismatch(this.expected, text);
    if (instant.nanoseconds > 0)
      style.observer?.warn('t.timestamp holds whole milliseconds, so further digits were dropped; t.text keeps them');
    return instant.milliseconds;
  }

  override acceptPresent(value: unknown, style: CellStyle): number | null {
    return super.acceptPresent(typeof value === 'number' && style.epoch ? String(value) : value, style);
  }

  override printer(): (value: number | Date) => string {
    return (value) => new Date(this.checked(value)).toISOString();
  }

  private checked(value: unknown): number {
    const time = value instanceof Date ? value.getTime() : value;
    if (Number.isInteger(time) && Math.abs(time as number) <= LATEST_INSTANT) return time as number;
    throw mismatch('a timestamp in whole milliseconds', value);
  }
}

/** ISO in UTC, with three, six or nine decimals. */
export function formatNanoseconds(time: bigint): string {
  const rest = ((time % NANOSECONDS) + NANOSECONDS) % NANOSECONDS;
  const digits = String(rest)
    .padStart(6, '0')
    .replace(/(?:000)+$/, '');
  return new Date(Number((time - rest) / NANOSECONDS)).toISOString().replace('Z', `${digits}Z`);
}

/** Nanoseconds since 1970. */
export class NanosecondsType extends Type<bigint, bigint | Date> {
  readonly expected = 'a time';

  write(out: Writer, value: unknown): void {
    writeInteger(out, this.checked(value));
  }

  read(from: Reader): bigint {
    return BigInt(readInteger(from));
  }

  hash(from: Reader): number {
    return hashInteger(readInteger(from));
  }

  parseText(text: string, style: CellStyle): bigint {
    const instant = parseInstant(text, style);
    if (!instant) throw mismatch(this.expected, text);
    return BigInt(instant.milliseconds) * NANOSECONDS + BigInt(instant.nanoseconds);
  }

  override acceptPresent(value: unknown, style: CellStyle): bigint | null {
    return typeof value === 'bigint'
      ? this.checked(value)
      : super.acceptPresent(typeof value === 'number' ? String(value) : value, style);
  }

  override printer(): (value: bigint | Date) => string {
    return (value) => formatNanoseconds(this.checked(value));
  }

  private checked(value: unknown): bigint {
    const time =
      value instanceof Date && !Number.isNaN(value.getTime()) ? BigInt(value.getTime()) * NANOSECONDS : value;
    if (typeof time === 'bigint' && Math.abs(Number(time / NANOSECONDS)) < LATEST_INSTANT) return time;
    throw mismatch('a bigint of nanoseconds', value);
  }
}
