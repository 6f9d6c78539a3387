// The types that table commands read cells as, beside the public ones.

import type { Page } from '../../bytes/page.js';
import type { Reader } from '../../bytes/reader.js';
import type { Writer } from '../../bytes/writer.js';
import { kindOfCell } from '../../formats/input/describe-column.js';
import { SAY_HOW_TO_COMPARE } from '../../formats/input/observations.js';
import { isPlainObject } from '../../formats/output/record-shape.js';
import { BadValue, MisreadValue, mismatch, show } from '../../support/errors.js';
import { JsonValueType } from '../../types/any.js';
import { epochMilliseconds, formatDay } from '../../types/calendar.js';
import type { CellStyle } from '../../types/cell-style.js';
import { CompositeType } from '../../types/composite.js';
import { FloatType } from '../../types/float.js';
import { ExtendedJson, JsonText } from '../../types/json.js';
import { NumeralType } from '../../types/numeral-type.js';
import type { Digits } from '../../types/numerals.js';
import { rescale, toNumeral } from '../../types/numerals.js';
import { Scaled } from '../../types/scaled.js';
import { parseShortDay } from '../../types/short-date.js';
import type { Untyped } from '../../types/t.js';
import { t } from '../../types/t.js';
import { hashText, readText, writeText } from '../../types/text.js';
import type { Instant } from '../../types/time.js';
import { formatNanoseconds, parseCommonInstant, parseInstant } from '../../types/time.js';
import type { AnyType } from '../../types/type.js';
import { Type } from '../../types/type.js';

const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?';
/** As text, these are sure to compare wrongly. */
const NOT_TEXT = new RegExp(String.raw`^[+\-\u2212]?[\d.,]+ ?%$|^${MONTH}[-/ ,']+\d+$|^\d\d?/\d{4}$`, 'i');
/** And these may: a number with a unit, a time of day with one digit, a quarter, a version. */
const MAYBE_NOT_TEXT =
  /^[+\-−]?\d[\d.,]* ?\p{L}{1,5}$|^[A-Z]{3} ?\d[\d.,]*$|^\d:\d\d|^Q[1-4]\W\d+$|^\d+(?:\.\d+){2,}$/u;
const MILLISECOND_DIGITS = 6;

/** A number that only the first rows showed to be one, so that any other cell is refused with advice. */
class FigureType extends NumeralType {
  override parseText(text: string, style: CellStyle): number | Digits {
    if (kindOfCell(text) !== 'number')
      throw new MisreadValue(
        `expected a number, like the first cells of this column, got ${show(text)}; ${SAY_HOW_TO_COMPARE}`,
      );
    return super.parseText(text, style);
  }
}

function checkWord(text: string, { observer }: CellStyle): string {
  const cell = text.trim();
  if (!/\d/.test(cell)) return text;
  const kind = kindOfCell(cell);
  if (kind !== 'text') throw new MisreadValue(`${show(text)} is a ${kind} among text; ${SAY_HOW_TO_COMPARE}`);
  if (NOT_TEXT.test(cell))
    throw new MisreadValue(
      `${show(text)} is no number or date, and would compare wrongly as text; add :t to the column's name to compare it so anyway`,
    );
  if (MAYBE_NOT_TEXT.test(cell))
    observer?.warn(
      "cells that look like amounts or times were compared as text; add :t to the column's name if that is meant",
    );
  return text;
}

/** Text that only the first rows showed to be text. */
class WordType extends Type<string> {
  readonly expected = 'text';
  readonly write = writeText;
  readonly read = readText;
  readonly hash = hashText;

  override parseString(cell: string, style: CellStyle): string | null {
    return cell === '' ? null : checkWord(cell, style);
  }

  parseText(text: string, style: CellStyle): string {
    return checkWord(text, style);
  }
}

/** A date or a time, as milliseconds since 1970 with as many decimals as it had digits for. */
class InstantType extends NumeralType {
  override readonly expected = 'a date';
  override readonly isoCells = 'instants';
  /** Unless some cell of the column had a time of day, a midnight prints as its date. */
  private hasTimes = false;

  override adoptTimes(hasTimes: boolean): void {
    this.hasTimes = hasTimes;
  }

  override parse(page: Page, start: number, end: number, style: CellStyle): number | Digits | null {
    const day = parseShortDay(page.bytes, start, end);
    if (day !== undefined) return epochMilliseconds({ day, time: 0, zone: 0 });
    const time = parseCommonInstant(page, start, end, style);
    if (Number.isNaN(time)) return start === end ? null : this.parseString(page.text(start, end), style);
    this.seeTime(style);
    return time;
  }

  override seeTime({ observer }: CellStyle): void {
    observer?.see('time', 'time', '');
  }

  override parseText(text: string, style: CellStyle): number | Digits {
    const instant = parseInstant(text, style);
    if (!instant) throw mismatch(this.expected, text);
    if (instant.hasTime) this.seeTime(style);
    const { milliseconds, nanoseconds } = instant;
    return nanoseconds === 0
      ? milliseconds
      : new Scaled().addUnits(milliseconds, 0).addUnits(nanoseconds, MILLISECOND_DIGITS).value;
  }

  /** In UTC, with three, six or nine decimals. */
  override printer(): (value: number | Digits) => string {
    return (value) => {
      const isWhole = typeof value === 'number' && Number.isInteger(value);
      const iso = isWhole
        ? new Date(value).toISOString()
        : formatNanoseconds(rescale(toNumeral(String(value)), MILLISECOND_DIGITS).units);
      return this.hasTimes ? iso : iso.replace('T00:00:00.000Z', '');
    };
  }
}

/** For a column whose first cells are all empty. Each cell is a number, a date or text, and the whole column must agree. */
class OpenType extends CompositeType {
  private static readonly KINDS = ['number', 'date', 'text'];

  constructor(private readonly instant = new InstantType()) {
    super([t.numeral, instant, new WordType()].map((type) => (type as AnyType).optional()));
  }

  override parseText(text: string, style: CellStyle): unknown[] {
    const kind = kindOfCell(text);
    style.observer?.see('kind', kind, text);
    return this.fields.map((type, index) => (OpenType.KINDS[index] === kind ? type.parseText(text, style) : null));
  }

  override acceptPresent(value: unknown, style: CellStyle): unknown {
    return this.parseString(String(value), style);
  }

  override adoptTimes(hasTimes: boolean): void {
    this.instant.adoptTimes(hasTimes);
  }

  /** As the one field that it has. */
  override printer(): (value: Record<number, unknown>) => unknown {
    const printers = this.fields.map((type) => type.printer(true));
    return (fields) =>
      printers.map((print, index) => print?.(fields[index] as never) ?? fields[index]).find((field) => field !== null);
  }
}

/** A number for an expression. */
class NumberType extends FloatType {
  override acceptPresent(value: unknown, style: CellStyle): number | null {
    return typeof value === 'boolean' ? Number(value) : super.acceptPresent(value, style);
  }

  override parseText(text: string, style: CellStyle): number {
    const value = super.parseText(text, style);
    if (Math.abs(value) <= Number.MAX_SAFE_INTEGER || /e/i.test(text)) return value;
    throw new BadValue(`${show(text)} has more digits than a JavaScript number holds exactly`);
  }
}

function instantIn(text: string, style: CellStyle): Instant {
  const instant = parseInstant(text, style);
  if (instant) return instant;
  throw mismatch('a date', text);
}

/** Milliseconds since 1970, with any fraction that a number can hold. */
class TimeType extends FloatType {
  override readonly isoCells = 'instants';

  override parse(page: Page, start: number, end: number, style: CellStyle): number | null {
    const time = parseCommonInstant(page, start, end, style);
    return Number.isNaN(time) ? this.parseString(page.text(start, end), style) : time;
  }

  override parseText(text: string, style: CellStyle): number {
    const { milliseconds, nanoseconds } = instantIn(text, style);
    return milliseconds + nanoseconds / 10 ** MILLISECOND_DIGITS;
  }
}

/** The day, in UTC, of a date or a time. */
class DayType extends Type<string> {
  readonly expected = 'a date';
  readonly write = writeText;
  readonly read = readText;
  readonly hash = hashText;

  override parse(page: Page, start: number, end: number, style: CellStyle): string | null {
    const day = parseShortDay(page.bytes, start, end);
    if (day !== undefined) return formatDay(day);
    const time = parseCommonInstant(page, start, end, style);
    return Number.isNaN(time) ? this.parseString(page.text(start, end), style) : dayAt(time);
  }

  parseText(text: string, style: CellStyle): string {
    return dayAt(instantIn(text, style).milliseconds);
  }
}

function dayAt(milliseconds: number): string {
  const time = new Date(milliseconds);
  const year = time.getUTCFullYear();
  return year < 0 || year > 9999
    ? time.toISOString().split('T')[0]!
    : formatDay(year * 10000 + (time.getUTCMonth() + 1) * 100 + time.getUTCDate());
}

function hasOrder(value: unknown): boolean {
  return Array.isArray(value) ? value.every(hasOrder) : !isPlainObject(value);
}

/** A JSON value that can be a key. */
class OrderedValueType extends JsonValueType {
  override acceptPresent(value: unknown): unknown {
    if (hasOrder(value)) return value;
    throw new BadValue('expected a number, text, a boolean or an array of those, got an object');
  }
}

/** A whole row of JSON, which is stored as its text. */
class JsonRowType extends Type<JsonText> {
  readonly expected = 'a row of JSON';
  readonly hash = hashText;

  write(out: Writer, row: unknown, last: boolean): void {
    writeText(out, String(row instanceof ExtendedJson ? row.toJsonText() : row), last);
  }

  read(from: Reader, last: boolean): JsonText {
    return new JsonText(readText(from, last));
  }

  parseText(text: string): JsonText {
    return new JsonText(text);
  }
}

export interface CellTypes {
  /** What `num()`, `time()` and `date()` give. An empty cell is NaN, or empty text. */
  readonly number: Type<number>;
  readonly time: Type<number>;
  readonly day: Type<string>;
  /** Any JSON value, with every digit of its numbers. `key` refuses objects, which have no order. */
  readonly value: Type<Untyped>;
  readonly key: Type<Untyped>;
  /** What `jsonRows` gives. */
  readonly jsonRow: Type<Untyped>;
  /** A number, or text, in a column whose first cells were such. Any other cell is refused with advice. */
  readonly figure: Type<Untyped>;
  readonly word: Type<string>;
  /** A date or a time, to the nanosecond. Each column needs its own. */
  instant(): Type<Untyped>;
  /** Numbers, dates or text, whichever the whole column holds. Each column needs its own. */
  undecided(): Type<Untyped>;
}

export const cell: CellTypes = {
  number: new NumberType().or(Number.NaN) as Type<number>,
  time: new TimeType().or(Number.NaN) as Type<number>,
  day: new DayType().or('') as Type<string>,
  value: new JsonValueType(),
  key: new OrderedValueType(),
  jsonRow: new JsonRowType(),
  figure: new FigureType(),
  word: new WordType(),
  instant: () => new InstantType(),
  undecided: () => new OpenType(),
};
