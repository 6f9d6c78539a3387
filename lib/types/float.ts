import type { Page } from '../bytes/page.js';
import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { mismatch } from '../support/errors.js';
import type { CellStyle } from './cell-style.js';
import { plainNumber } from './numerals.js';
import { EXACT_DIGITS, parseShortNumber } from './short-number.js';
import { Type } from './type.js';

const SIGN = 0x80;
const QUIET_NAN_HIGH = 0x7ff80000;
const scratch = new DataView(new ArrayBuffer(8));

/** The IEEE bits, highest first, changed so that they sort by value. There is one zero, and NaN is last. */
export function writeFloat(out: Writer, value: number): void {
  scratch.setFloat64(0, value + 0);
  const isNumber = !Number.isNaN(value);
  const high = isNumber ? scratch.getInt32(0) : QUIET_NAN_HIGH;
  const flip = high >> 31;
  out.reserve(8);
  out.view.setInt32(out.at, high ^ (flip | (SIGN << 24)));
  out.view.setInt32(out.at + 4, isNumber ? scratch.getInt32(4) ^ flip : 0);
  out.at += 8;
}

/** As `readInt32BE`, without its checks. */
function wordAt(bytes: Buffer, at: number): number {
  return (bytes[at]! << 24) | (bytes[at + 1]! << 16) | (bytes[at + 2]! << 8) | bytes[at + 3]!;
}

export function readFloat(from: Reader): number {
  const { bytes, at } = from;
  const high = wordAt(bytes, at);
  const low = wordAt(bytes, at + 4);
  const flip = ~high >> 31;
  scratch.setInt32(0, high ^ (flip | (SIGN << 24)));
  scratch.setInt32(4, low ^ flip);
  from.at = at + 8;
  return scratch.getFloat64(0);
}

export function floatHalves(value: number): [high: number, low: number] {
  scratch.setFloat64(0, value);
  return [scratch.getInt32(0), scratch.getInt32(4)];
}

export class FloatType extends Type<number> {
  readonly expected = 'a number';

  write(out: Writer, value: unknown): void {
    if (typeof value !== 'number') throw mismatch(this.expected, value);
    writeFloat(out, value);
  }

  read(from: Reader): number {
    return readFloat(from);
  }

  hash(from: Reader): number {
    return floatHalves(readFloat(from))[1];
  }

  override parse(page: Page, start: number, end: number, style: CellStyle): number | null {
    const value = parseShortNumber(page.bytes, start, end, EXACT_DIGITS, style);
    return Number.isNaN(value) ? super.parse(page, start, end, style) : value;
  }

  parseText(text: string, style: CellStyle): number {
    const value = Number(plainNumber(text, style));
    if (!Number.isFinite(value)) throw mismatch(this.expected, text);
    return value;
  }
}
