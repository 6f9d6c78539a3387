// The types that table commands read cells as, beside the public ones.

import type { Page } from '../bytes/page.js';
import { kindOfCell } from '../formats/input/describe-column.js';
import type { Observation } from '../formats/input/observations.js';
import { DataError, MisreadValue, mismatch, show } from '../support/errors.js';
import { epochMilliseconds } from '../types/calendar.js';
import type { CellStyle } from '../types/cell-style.js';
import { CompositeType } from '../types/composite.js';
import { NumeralType } from '../types/numeral-type.js';
import type { Digits } from '../types/numerals.js';
import { rescale, toNumeral } from '../types/numerals.js';
import { Scaled } from '../types/scaled.js';
import { parseShortDay } from '../types/short-date.js';
import { t } from '../types/t.js';
import { hashText, readText, writeText } from '../types/text.js';
import { parseCommonInstant, parseInstant } from '../types/time.js';
import type { AnyType } from '../types/type.js';
import { Type } from '../types/type.js';

const SAY_HOW = "add :t, :n or :d to the column's name to say how its cells compare";
const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?';
/** As text, these are sure to compare wrongly. */
const NOT_TEXT = new RegExp(String.raw`^[+\-−]?[\d.,]+ ?%$|^${MONTH}[-/ ,']+\d+$|^\d\d?/\d{4}$`, 'i');
/** And these may: a number with a unit, a time of day with one digit, a quarter, a version. */
const MAYBE_NOT_TEXT =
  /^[+\-−]?\d[\d.,]* ?\p{L}{1,5}$|^[A-Z]{3} ?\d[\d.,]*$|^\d:\d\d|^Q[1-4]\W\d+$|^\d+(?:\.\d+){2,}$/u;
const MILLISECOND_DIGITS = 6;

/** A number that only the first rows showed to be one, so that any other cell is refused with advice. */
export class FigureType extends NumeralType {
  override parseText(text: string, style: CellStyle): number | Digits {
    if (kindOfCell(text) !== 'number')
      throw new MisreadValue(`expected a number, like the first cells of this column, got ${show(text)}; ${SAY_HOW}`);
    return super.parseText(text, style);
  }
}

function checkWord(text: string, { observer }: CellStyle): string {
  const cell = text.trim();
  if (!/\d/.test(cell)) return text;
  const kind = kindOfCell(cell);
  if (kind !== 'text') throw new MisreadValue(`${show(text)} is a ${kind} among text; ${SAY_HOW}`);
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
export class WordType extends Type<string> {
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
export class InstantType extends NumeralType {
  override readonly expected = 'a date';
  /** Whether any cell of the column had a time of day. If none did, all print as dates. */
  hasTimes = false;

  override parse(page: Page, start: number, end: number, style: CellStyle): number | Digits | null {
    const day = parseShortDay(page.bytes, start, end);
    if (day !== undefined) return epochMilliseconds({ day, time: 0, zone: 0 });
    const time = parseCommonInstant(page, start, end, style);
    if (Number.isNaN(time)) return start === end ? null : this.parseString(page.text(start, end), style);
    style.observer?.see('kind', 'time', '');
    return time;
  }

  override parseText(text: string, style: CellStyle): number | Digits {
    const instant = parseInstant(text, style);
    if (!instant) throw mismatch(this.expected, text);
    if (instant.hasTime) style.observer?.see('kind', 'time', '');
    const { milliseconds, nanoseconds } = instant;
    return nanoseconds === 0
      ? milliseconds
      : new Scaled().addUnits(milliseconds, 0).addUnits(nanoseconds, MILLISECOND_DIGITS).value;
  }

  /** In UTC, with three, six or nine decimals. */
  override printer(): (value: number | Digits) => string {
    return (value) => {
      const all =
        typeof value === 'number' && Number.isInteger(value)
          ? undefined
          : rescale(toNumeral(String(value)), MILLISECOND_DIGITS).units;
      const rest = all === undefined ? 0n : ((all % 1_000_000n) + 1_000_000n) % 1_000_000n;
      const iso = new Date(all === undefined ? (value as number) : Number((all - rest) / 1_000_000n)).toISOString();
      const digits = String(rest)
        .padStart(MILLISECOND_DIGITS, '0')
        .replace(/(?:000)+$/, '');
      return this.hasTimes ? iso.replace('Z', `${digits}Z`) : iso.slice(0, iso.indexOf('T'));
    };
  }
}

/** For a column whose first cells are all empty. Each cell is a number, a date or text, and the whole column must agree. */
export class OpenType extends CompositeType {
  static readonly KINDS = ['number', 'date', 'text'];

  constructor(readonly instant = new InstantType()) {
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

  /** As the one field that it has. */
  override printer(): (value: Record<number, unknown>) => unknown {
    const printers = this.fields.map((type) => type.printer(true));
    return (fields) =>
      printers.map((print, index) => print?.(fields[index] as never) ?? fields[index]).find((field) => field !== null);
  }

  /** Throws if the column's cells were of several kinds. */
  static check(kinds: readonly Observation[]): void {
    const [first, other] = kinds.filter(({ value }) => OpenType.KINDS.includes(value!));
    if (other)
      throw new DataError(
        `${show(first!.detail)} is ${first!.value === 'text' ? '' : 'a '}${first!.value} and ${show(other.detail)} is not; ${SAY_HOW}`,
        { column: other.column },
      );
  }
}
