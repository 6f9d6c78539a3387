import type { Page } from '../bytes/page.js';
import { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { BadValue, mismatch } from '../support/errors.js';
import { type CellStyle, PLAIN_STYLE } from './cell-style.js';

/** What is empty in a column of any type but text. */
export function isEmptyText(text: string): boolean {
  return text === '' || text === 'NULL' || text === 'null' || text === '\\N';
}

/**
 * How a value is read from a cell, stored, ordered and hashed. Your code receives `Out` and may give `In`.
 * The stored bytes sort as the values do.
 */
export abstract class Type<Out = unknown, In = Out> {
  /** Only for inference; it has no value. */
  declare readonly types: { out: Out; in: In };

  /** @internal What a message says was expected. */
  abstract readonly expected: string;

  /** @internal Set where the kernels can read a cell that is an ISO date or time: as a day, or as milliseconds. */
  declare readonly isoCells?: 'days' | 'instants';

  /** @internal Hears that such a cell had a time of day. */
  seeTime?(style: CellStyle): void;

  /** An empty cell reads as `null`, which sorts last and which folds leave out. */
  optional(): Type<Out | null, In | null | undefined> {
    return new Optional(this);
  }

  /** An empty cell reads as `fill`. */
  or(fill: Out): Type<NonNullable<Out>, In | null | undefined> {
    return new Filled(this, fill) as Type<NonNullable<Out>, In | null | undefined>;
  }

  /** Sorts in reverse. */
  desc(): Type<Out, In> {
    return new Descending(this);
  }

  /** @internal `last` says that nothing follows in the key or value, so the end needs no marking. */
  abstract write(out: Writer, value: unknown, last: boolean): void;

  /** @internal */
  abstract read(from: Reader, last: boolean): Out;

  /** @internal Reads a value and gives Hadoop's hash code for it. */
  abstract hash(from: Reader, last: boolean): number;

  /** @internal Reads a cell's trimmed text, which is not empty. */
  abstract parseText(text: string, style: CellStyle): Out;

  /** @internal */
  skip(from: Reader, last: boolean): void {
    this.hash(from, last);
  }

  /** @internal Reads a cell; `null` for an empty one. */
  parse(page: Page, start: number, end: number, style: CellStyle): Out | null {
    return start === end ? null : this.parseString(page.text(start, end), style);
  }

  /** @internal As `parse`, for decoded text. */
  parseString(cell: string, style: CellStyle): Out | null {
    const text = cell.trim();
    return isEmptyText(text) ? null : this.parseText(text, style);
  }

  /** @internal What an empty cell reads as. */
  empty(): Out {
    throw new BadValue(`expected ${this.expected}, got nothing`);
  }

  /** @internal Reads a field of a parsed object. */
  accept(value: unknown, style: CellStyle): Out {
    if (value === null || value === undefined) return this.empty();
    return this.base.acceptPresent(value, style) ?? this.empty();
  }

  /** @internal */
  acceptPresent(value: unknown, style: CellStyle): Out | null {
    if (typeof value === 'string') return this.parseString(value, style);
    if (value instanceof Date && !Number.isNaN(value.getTime())) return this.parseText(value.toISOString(), style);
    if (typeof value === 'object') throw mismatch(this.expected, value);
    return this.parseText(String(value), PLAIN_STYLE);
  }

  /** @internal The type without `optional`, `or` and `desc`. */
  get base(): Type<Out, In> {
    return this;
  }

  /** @internal Whether a value that was read may point into the page it came from. */
  get holdsSlices(): boolean {
    return false;
  }

  /** @internal What turns a value into its printed form, if that is not the value. Columns print decimals at scale. */
  printer(_inColumn: boolean): ((value: never) => unknown) | undefined {
    return undefined;
  }

  /** @internal For a type that prints by what its whole column held. It hears that before each reduce task. */
  adoptTimes?(hasTimes: boolean): void;

  /** @internal The same type, refusing values that have no order. */
  forKey(): Type<Out, In> {
    return this;
  }
}

export type AnyType = Type<unknown, unknown>;
/** What your code receives for a type. */
export type Infer<T extends AnyType> = T['types']['out'];
/** What your code may give for a type. */
export type InferInput<T extends AnyType> = T['types']['in'];

// The modifiers live beside Type because each needs the other.

abstract class Modified<Out, In> extends Type<Out, In> {
  readonly expected: string;

  constructor(readonly inner: AnyType) {
    super();
    this.expected = inner.expected;
  }

  write(out: Writer, value: unknown, last: boolean): void {
    this.inner.write(out, value, last);
  }

  read(from: Reader, last: boolean): Out {
    return this.inner.read(from, last) as Out;
  }

  hash(from: Reader, last: boolean): number {
    return this.inner.hash(from, last);
  }

  parseText(text: string, style: CellStyle): Out {
    return this.inner.parseText(text, style) as Out;
  }

  override empty(): Out {
    return this.inner.empty() as Out;
  }

  override get base(): Type<Out, In> {
    return this.inner.base as Type<Out, In>;
  }

  override get holdsSlices(): boolean {
    return this.inner.holdsSlices;
  }

  override printer(inColumn: boolean): ((value: never) => unknown) | undefined {
    const print = this.inner.printer(inColumn);
    return print && ((value) => (value === null || value === undefined ? null : print(value)));
  }
}

export const PRESENT = 0;
const ABSENT = 1;

export class Optional<Out, In> extends Modified<Out | null, In> {
  override write(out: Writer, value: unknown, last: boolean): void {
    const isAbsent = value === null || value === undefined;
    out.byte(isAbsent ? ABSENT : PRESENT);
    if (!isAbsent) this.inner.write(out, value, last);
  }

  override read(from: Reader, last: boolean): Out | null {
    return from.bytes[from.at++] === PRESENT ? (this.inner.read(from, last) as Out) : null;
  }

  override hash(from: Reader, last: boolean): number {
    return from.bytes[from.at++] === PRESENT ? this.inner.hash(from, last) : 0;
  }

  override empty(): null {
    return null;
  }

  override forKey(): Type<Out | null, In> {
    return new Optional(this.inner.forKey());
  }
}

export class Filled<Out, In> extends Modified<Out, In> {
  constructor(
    inner: AnyType,
    readonly fill: Out,
  ) {
    super(inner);
  }

  override write(out: Writer, value: unknown, last: boolean): void {
    this.inner.write(out, value ?? this.fill, last);
  }

  override empty(): Out {
    return this.fill;
  }

  override forKey(): Type<Out, In> {
    return new Filled(this.inner.forKey(), this.fill);
  }
}

function invert(bytes: Buffer, start: number, end: number): void {
  for (let at = start; at < end; at++) bytes[at] = ~bytes[at]!;
}

export class Descending<Out, In> extends Modified<Out, In> {
  private readonly needsCopy = this.inner.holdsSlices;

  override write(out: Writer, value: unknown): void {
    const start = out.at;
    this.inner.write(out, value, false);
    invert(out.bytes, start, out.at);
  }

  override read(from: Reader): Out {
    const { at, end } = from;
    if (this.needsCopy) {
      const copy = Reader.over(Buffer.from(from.bytes.subarray(at, end)));
      invert(copy.bytes, 0, copy.end);
      const value = this.inner.read(copy, false);
      from.at += copy.at;
      return value as Out;
    }
    const { page } = from;
    from.page = page.forgetful;
    invert(from.bytes, at, end);
    const value = this.inner.read(from, false);
    invert(from.bytes, at, end);
    from.page = page;
    return value as Out;
  }

  override hash(from: Reader): number {
    const { at, end, page } = from;
    from.page = page.forgetful;
    invert(from.bytes, at, end);
    const hash = this.inner.hash(from, false);
    invert(from.bytes, at, end);
    from.page = page;
    return hash;
  }

  override forKey(): Type<Out, In> {
    return new Descending(this.inner.forKey());
  }
}
