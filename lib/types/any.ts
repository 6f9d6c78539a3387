// A tag byte, in the order that kinds of value sort, and then the value.

import { deserialize, serialize } from 'node:v8';
import type { Reader } from '../bytes/reader.js';
import { detach, Slice } from '../bytes/slice.js';
import type { Writer } from '../bytes/writer.js';
import {
  ANY_ARRAY,
  ANY_FALSE,
  ANY_INTEGER,
  ANY_NULL,
  ANY_NUMBER,
  ANY_STRING,
  ANY_TRUE,
  MAX_NESTING,
} from '../kernels/layouts.js';
import { BadValue, messageOf, mismatch, show } from '../support/errors.js';
import { areSimple, FLAT_OBJECT, FlatObjects } from './flat-objects.js';
import { floatHalves, readFloat, writeFloat } from './float.js';
import { hashInteger, readInteger, writeInteger, writeSafeInteger } from './integer-codec.js';
import { parseJsonAsTyped, TOO_DEEP, toJson } from './json.js';
import { NumeralType } from './numeral-type.js';
import { Digits } from './numerals.js';
import { hashText, readText, writeText } from './text.js';
import { Type } from './type.js';

const END_OF_ARRAY = 0;
// Beside FLAT_OBJECT and the tags of lib/kernels/layouts.ts. Like ANY_INTEGER, these have no order, and so never occur in a key.
const JSON_TEXT = 8;
const CLONE = 9;

/** Whether JSON would give the value back as it is. */
function isJson(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== 'object') return typeof value === 'string' || typeof value === 'boolean';
  if (value === null || value instanceof Slice) return true;
  if (depth >= MAX_NESTING) throw new BadValue(TOO_DEEP);
  if (Array.isArray(value)) {
    for (const item of value) if (!isJson(item, depth + 1)) return false;
    return true;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const name in value) if (!isJson((value as Record<string, unknown>)[name], depth + 1)) return false;
  return true;
}

function writeUnordered(out: Writer, value: unknown, last: boolean): void {
  if (isJson(value, 0)) {
    out.byte(JSON_TEXT);
    writeText(out, JSON.stringify(value), last);
    return;
  }
  let clone: Buffer;
  try {
    clone = serialize(detach(value));
  } catch (error) {
    throw new BadValue(`the value cannot be stored: ${messageOf(error)}`);
  }
  out.byte(CLONE);
  writeSafeInteger(out, clone.length);
  out.append(clone, 0, clone.length);
}

function isPastIntegers(value: number): boolean {
  return Math.abs(value) > Number.MAX_SAFE_INTEGER && Number.isFinite(value);
}

/** Where floats no longer hold every integer, the float is followed by what it leaves out of a bigint. */
function writeNumber(out: Writer, value: number | bigint): void {
  const nearest = Number(value);
  if (typeof value === 'bigint' && !Number.isFinite(nearest)) throw new BadValue('the number is too large to be a key');
  writeFloat(out, nearest);
  if (!isPastIntegers(nearest)) return;
  writeInteger(out, BigInt(value) - BigInt(nearest));
  out.byte(Number(typeof value === 'bigint'));
}

function readNumber(from: Reader): number | bigint {
  const nearest = readFloat(from);
  if (!isPastIntegers(nearest)) return nearest;
  const rest = readInteger(from);
  return from.bytes[from.at++] === 1 ? BigInt(nearest) + BigInt(rest) : nearest;
}

function readClone(from: Reader): unknown {
  const length = readInteger(from) as number;
  from.at += length;
  // A copy, because the Buffers in the result point into what they were read from.
  return deserialize(Buffer.from(from.bytes.subarray(from.at - length, from.at)));
}

export class DynamicType extends Type<unknown> {
  readonly expected: string;
  private readonly flatObjects = new FlatObjects(this);

  constructor(readonly isKey = false) {
    super();
    this.expected = isKey ? 'null, a boolean, a number, text or an array of those' : 'a value';
  }

  write(out: Writer, value: unknown, last: boolean, depth = 0): void {
    if (typeof value === 'string' || value instanceof Slice) {
      out.byte(ANY_STRING);
      writeText(out, value, last);
    } else if (typeof value === 'number') {
      const isCompact = !this.isKey && Number.isSafeInteger(value);
      out.byte(isCompact ? ANY_INTEGER : ANY_NUMBER);
      if (isCompact) writeSafeInteger(out, value);
      else writeNumber(out, value);
    } else if (typeof value === 'bigint' && this.isKey) {
      out.byte(ANY_NUMBER);
      writeNumber(out, value);
    } else if (value === null || typeof value === 'boolean') {
      out.byte(value === null ? ANY_NULL : ANY_FALSE + Number(value));
    } else if (value !== undefined && !this.isKey && !(Array.isArray(value) && areSimple(value))) {
      if (!this.flatObjects.write(out, value)) writeUnordered(out, value, last);
    } else if (Array.isArray(value)) {
      if (depth >= MAX_NESTING) throw new BadValue(TOO_DEEP);
      out.byte(ANY_ARRAY);
      for (const item of value) this.write(out, item, false, depth + 1);
      out.byte(END_OF_ARRAY);
    } else {
      throw Object.getPrototypeOf(value ?? 0) === Object.prototype
        ? new BadValue(`expected ${this.expected}, got an object (${show(value)})`)
        : mismatch(this.expected, value);
    }
  }

  read(from: Reader, last: boolean): unknown {
    const tag = from.bytes[from.at++];
    if (tag === ANY_INTEGER) return readInteger(from);
    if (tag === ANY_STRING) return readText(from, last);
    if (tag === ANY_NUMBER) return readNumber(from);
    if (tag === JSON_TEXT) return JSON.parse(readText(from, last));
    if (tag === FLAT_OBJECT) return this.flatObjects.read(from);
    if (tag === CLONE) return readClone(from);
    if (tag !== ANY_ARRAY) return tag === ANY_NULL ? null : tag === ANY_TRUE;
    const items: unknown[] = [];
    while (from.bytes[from.at] !== END_OF_ARRAY) items.push(this.read(from, false));
    from.at++;
    return items;
  }

  /** Text hashes as `t.text` does and an integer as `t.int` does, so that adding those types moves no key. */
  hash(from: Reader, last: boolean): number {
    const tag = from.bytes[from.at];
    if (tag !== ANY_STRING && tag !== ANY_ARRAY) {
      const value = this.read(from, last);
      if (typeof value === 'bigint') return hashInteger(value);
      if (typeof value !== 'number' || Number.isSafeInteger(value))
        return typeof value === 'object' ? 0 : Number(value) | 0;
      const [high, low] = floatHalves(value);
      return high ^ low;
    }
    from.at++;
    if (tag === ANY_STRING) return hashText(from, last);
    let hash = 0;
    while (from.bytes[from.at] !== END_OF_ARRAY) hash = (Math.imul(hash, 31) + this.hash(from, false)) | 0;
    from.at++;
    return hash;
  }

  override parseString(cell: string): string | null {
    return cell === '' ? null : cell;
  }

  parseText(text: string): string {
    return text;
  }

  override acceptPresent(value: unknown): unknown {
    return value;
  }

  override empty(): unknown {
    return null;
  }

  override forKey(): Type<unknown> {
    return new DynamicType(true);
  }
}

/** A JSON value whose numbers keep every digit: as a key by their exact values, and otherwise as they were typed. */
export class JsonValueType extends DynamicType {
  private readonly numeral = new NumeralType();

  override write(out: Writer, value: unknown, last: boolean, depth = 0): void {
    const isNumber = typeof value === 'number' || value instanceof Digits;
    if (this.isKey && isNumber) {
      out.byte(ANY_NUMBER);
      this.numeral.write(out, value);
    } else if (this.isKey || typeof value !== 'object' || value === null || value instanceof Slice)
      super.write(out, value, last, depth);
    else {
      out.byte(JSON_TEXT);
      writeText(out, toJson(value), last);
    }
  }

  override read(from: Reader, last: boolean): unknown {
    const tag = from.bytes[from.at];
    if (tag !== (this.isKey ? ANY_NUMBER : JSON_TEXT)) return super.read(from, last);
    from.at++;
    return this.isKey ? this.numeral.read(from) : parseJsonAsTyped(readText(from, last));
  }

  /** Its text may reach the job as a `Slice`. */
  override get holdsSlices(): boolean {
    return true;
  }

  override forKey(): Type<unknown> {
    return new JsonValueType(true);
  }
}
