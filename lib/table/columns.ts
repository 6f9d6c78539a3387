// What the group and sort commands share: columns that are named on the command line.

import { Slice } from '../bytes/slice.js';
import { csv, DataError, type Format, t } from '../job/api.js';
import { Job } from '../job/job.js';
import { DynamicType } from '../types/any.js';
import { parseDay } from '../types/calendar.js';
import type { CellStyle } from '../types/cell-style.js';
import { isSpread } from '../types/fields.js';
import { generate, literal } from '../types/generate.js';
import { MultiType } from '../types/multi-type.js';
import { NumeralType } from '../types/numeral-type.js';
import { TimestampType } from '../types/time.js';
import type { AnyType } from '../types/type.js';

/**
 * `cell` is text in a table, and any value in JSON. `word` and `figure` are text and a number that only the first rows
 * showed to be such, so that a cell of the other kind is refused with advice.
 */
export type ColumnKind = 'cell' | 'text' | 'word' | 'number' | 'figure' | 'date' | 'instant';

const SAY_HOW = "add :t or :n to the column's name to say how its cells compare";
const LIKE_A_NUMBER = /^\s*[+-]?\d+(?:[.,]\d+)?\s*$/;

class FigureType extends NumeralType {
  override readonly expected = `a number (${SAY_HOW})`;
}

/** In a column of dates, 20200131 is a day and not a number of milliseconds. */
class InstantType extends TimestampType {
  override parseText(text: string, style: CellStyle): number {
    const isDay = /^\d{8}$/.test(text) && parseDay(text, 'ymd') !== undefined;
    return super.parseText(isDay ? `${text} 00:00` : text, style);
  }
}

const TYPES: Record<ColumnKind, AnyType> = {
  cell: t.bytes,
  text: t.bytes,
  word: t.text,
  number: t.numeral,
  figure: new FigureType(),
  date: t.date,
  instant: new InstantType(),
};

export interface ColumnUse {
  name: string;
  kind: ColumnKind;
  isReversed?: boolean;
}

/** What the head of the input showed. */
export interface TableKind {
  format: 'csv' | 'tsv' | 'jsonl' | 'json';
  hasHeader: boolean;
}

export function isJson({ format }: TableKind): boolean {
  return format === 'json' || format === 'jsonl';
}

export function typeOf({ kind }: ColumnUse, table: TableKind): AnyType {
  return kind === 'cell' && isJson(table) ? t.any : TYPES[kind];
}

/** `t.any`, whose text a job may get as a `Slice`. */
class UndecodedType extends DynamicType {
  override get holdsSlices(): boolean {
    return true;
  }
}

function word(text: string | null, column: string): string | null {
  if (text === null || !LIKE_A_NUMBER.test(text)) return text || null;
  throw new DataError(`${JSON.stringify(text)} is a number among text; ${SAY_HOW}`, { column });
}

function orderable(value: unknown, column: string): unknown {
  if (Array.isArray(value)) for (const item of value) orderable(item, column);
  else if (typeof value === 'object' && value !== null && !(value instanceof Slice)) {
    throw new DataError('expected a number, text, a boolean or an array of those, got an object', { column });
  }
  return value;
}

/** The source of an expression that checks a cell, where its type does not. */
export function checked(cell: string, use: ColumnUse, table: TableKind, isOrdered: boolean): string {
  if (use.kind === 'word') return `word(${cell}, ${literal(use.name)})`;
  return isOrdered && typeOf(use, table) === t.any ? `orderable(${cell}, ${literal(use.name)})` : cell;
}

/** Empty cells sort last, but for empty text, which is the least text. */
export function keyTypeOf(use: ColumnUse, table: TableKind): AnyType {
  const type = typeOf(use, table);
  const directed = use.isReversed ? type.desc() : type;
  return type === t.bytes ? directed : directed.optional();
}

/** An object whose names stay in order even where they are numbers. */
export function inOrder<T>(entries: [string, T][]): Record<string, T> {
  return new Proxy(Object.fromEntries(entries), { ownKeys: () => entries.map(([name]) => name) });
}

/** A format that reads each wanted column as its type, and for each the source of an expression for it in `row`. */
export function readingAll(wanted: [name: string, type: AnyType][]): { input: Format; cells: string[] } {
  const types = new Map<string, AnyType[]>();
  for (const [name, type] of wanted) types.set(name, [...new Set([...(types.get(name) ?? []), type])]);
  const columns = [...types].map(([name, all]): [string, AnyType] => [
    name,
    all.length > 1 ? new MultiType(all) : all[0]!.base === t.any ? new UndecodedType() : all[0]!,
  ]);
  const cells = wanted.map(
    ([name, type]) =>
      `row[${literal(name)}]${types.get(name)!.length > 1 ? `[${types.get(name)!.indexOf(type)}]` : ''}`,
  );
  return { input: csv(inOrder(columns), { requireNames: true }), cells };
}

/** Whether a plain cell of the column is a pair's field as it stands. */
function isPassedOn(use: ColumnUse): boolean {
  return ['cell', 'text', 'number', 'figure'].includes(use.kind);
}

/** Tells the engine that the job's map only emits these columns, so that it can pass their vectors on. */
export function passingOn(job: Job, uses: readonly ColumnUse[]): Job {
  const step = job.steps[0]!;
  const input = step.inputs[0]!;
  const declared = Object.entries(input.format.columns!);
  const passedColumns = uses.map(({ name }) =>
    declared.findIndex(([column, type]) => column === name && !(type instanceof MultiType)),
  );
  const isPlain = uses.every(isPassedOn) && !passedColumns.includes(-1) && isSpread(step.key) && isSpread(step.value);
  return isPlain ? new Job([{ ...step, inputs: [{ ...input, passedColumns }] }]) : job;
}

/** A map function that emits two expressions, which can see `row`, `context`, what `checked` calls and the names in `scope`. */
export function mapFunction(key: string, value: string, scope: Record<string, unknown> = {}): never {
  return generate({ ...scope, word, orderable }, `(row, emit, context) => emit(${key}, ${value})`);
}
