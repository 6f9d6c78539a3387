import type { Page } from '../bytes/page.js';
import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { mismatch } from '../support/errors.js';
import { epochMilliseconds, formatDay, parseMoment } from './calendar.js';
import type { CellStyle } from './cell-style.js';
import { hashInteger, readInteger, writeSafeInteger } from './integer-codec.js';
import { parseIsoDay, parseShortDay, parseShortInstant } from './short-date.js';
import { parseShortNumber } from './short-number.js';
import { Type } from './type.js';

export const LATEST_INSTANT = 8.64e15;
const DAY_DIGITS = 8;

export class DateType extends Type<string> {
  readonly expected = 'a date';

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
    if (moment?.time !== 0) throw mismatch(moment ? 'a date with no time of day' : this.expected, text);
    return formatDay(moment.day);
  }
}

export class TimestampType extends Type<number, number | Date> {
  readonly expected = 'a timestamp';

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
    // Fewer digits may be a day, which is for `parseText` to say.
    const number = end - start > DAY_DIGITS ? parseShortNumber(page.bytes, start, end, 0, style) : Number.NaN;
    const time = Number.isNaN(number) ? parseShortInstant(page.bytes, start, end) : number;
    return Number.isNaN(time) ? super.parse(page, start, end, style) : time;
  }

  parseText(text: string, style: CellStyle): number {
    if (/^-?\d+$/.test(text)) return this.checked(Number(text));
    const moment = parseMoment(text, style.dateOrder);
    if (!moment) throw mismatch(this.expected, text);
    return epochMilliseconds(moment);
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
