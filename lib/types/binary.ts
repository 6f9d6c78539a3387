// Stored as text is: where something follows, a zero ends it, and the bytes 0 and 1 within it become 1 1 and 1 2.

import { asBuffer } from '../bytes/pool.js';
import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { mismatch } from '../support/errors.js';
import type { CellStyle } from './cell-style.js';
import { Type } from './type.js';

const END = 0;
const ESCAPE = 1;
const BASE64 = /^[A-Za-z\d+/_-]*={0,2}$/;

/** Raw bytes, which are base64 in a cell. */
export class BinaryType extends Type<Uint8Array> {
  readonly expected = 'a Uint8Array';

  write(out: Writer, value: unknown, last: boolean): void {
    if (!(value instanceof Uint8Array)) throw mismatch(this.expected, value);
    if (last) {
      out.append(asBuffer(value), 0, value.length);
      return;
    }
    for (const byte of value) {
      if (byte <= ESCAPE) out.byte(ESCAPE);
      out.byte(byte <= ESCAPE ? byte + 1 : byte);
    }
    out.byte(END);
  }

  read(from: Reader, last: boolean): Uint8Array {
    const end = last ? from.end : from.bytes.indexOf(END, from.at);
    const value = new Uint8Array(from.bytes.subarray(from.at, end));
    from.at = last ? end : end + 1;
    if (last) return value;
    let length = 0;
    for (let at = 0; at < value.length; at++) value[length++] = value[at] === ESCAPE ? value[++at]! - 1 : value[at]!;
    return length < value.length ? value.slice(0, length) : value;
  }

  /** As Hadoop's BytesWritable. */
  hash(from: Reader, last: boolean): number {
    return this.read(from, last).reduce((hash, byte) => (Math.imul(hash, 31) + ((byte << 24) >> 24)) | 0, 1);
  }

  parseText(text: string): Uint8Array {
    if (!BASE64.test(text) || text.replace(/=+$/, '').length % 4 === 1) throw mismatch('base64', text);
    return new Uint8Array(Buffer.from(text, 'base64'));
  }

  override acceptPresent(value: unknown, style: CellStyle): Uint8Array | null {
    return value instanceof Uint8Array ? value : super.acceptPresent(value, style);
  }

  override printer(): (value: Uint8Array) => string {
    return (value) => asBuffer(value).toString('base64');
  }
}
