// Integers of any size as bytes that sort by value. The first byte holds a small integer itself, or else the
// sign and the number of bytes of magnitude that follow, highest first and inverted when negative.

import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { LAST_SMALL_INTEGER, SAFE_INTEGER_BYTES, SMALL_INTEGER } from '../kernels/layouts.js';
import { BadValue } from '../support/errors.js';

/** A number where that is exact, and a bigint beyond. */
export type Integer = number | bigint;

const SMALL_COUNT = LAST_SMALL_INTEGER - SMALL_INTEGER + 1;
const MAX_BYTES = 64;

const TWO_TO_32 = 2 ** 32;
const [LEAST_OF_EIGHT_BYTES, PAST_EIGHT_BYTES] = [2n ** 56n, 2n ** 64n];

export function narrow(value: bigint): Integer {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : value;
}

export function addIntegers(a: Integer, b: Integer): Integer {
  if (typeof a === 'number' && typeof b === 'number') {
    const total = a + b;
    if (Math.abs(total) <= Number.MAX_SAFE_INTEGER) return total;
  }
  return narrow(BigInt(a) + BigInt(b));
}

/** Writes a safe integer. */
export function writeSafeInteger(out: Writer, value: number): void {
  out.reserve(9);
  const { at, view } = out;
  if (value < 0 || value >= TWO_TO_32) {
    writeWide(out, value);
  } else if (value < SMALL_COUNT) {
    view.setUint8(at, SMALL_INTEGER + value);
    out.at = at + 1;
  } else {
    const unusedBytes = Math.clz32(value) >> 3;
    view.setUint8(at, LAST_SMALL_INTEGER + 4 - unusedBytes);
    view.setInt32(at + 1, value << (unusedBytes * 8));
    out.at = at + 5 - unusedBytes;
  }
}

function writeWide(out: Writer, value: number): void {
  const { at, bytes } = out;
  const flip = value < 0 ? 0xff : 0;
  let low = Math.abs(value) >>> 0;
  let high = Math.floor(Math.abs(value) / TWO_TO_32);
  const size = high === 0 ? 4 - (Math.clz32(low) >> 3) : 8 - (Math.clz32(high) >> 3);
  bytes[at] = value < 0 ? SMALL_INTEGER - size : LAST_SMALL_INTEGER + size;
  for (let i = size; i > 0; i--) {
    bytes[at + i] = low ^ flip;
    low = (low >>> 8) | (high << 24);
    high >>>= 8;
  }
  out.at = at + 1 + size;
}

export function writeInteger(out: Writer, value: Integer): void {
  const narrowed = typeof value === 'number' ? value : narrow(value);
  if (typeof narrowed === 'number') writeSafeInteger(out, narrowed);
  else writeBig(out, narrowed);
}

function writeBig(out: Writer, value: bigint): void {
  // As most ids and times in nanoseconds are.
  if (value >= LEAST_OF_EIGHT_BYTES && value < PAST_EIGHT_BYTES) {
    out.reserve(9);
    out.view.setUint8(out.at, LAST_SMALL_INTEGER + 8);
    out.view.setBigUint64(out.at + 1, value);
    out.at += 9;
    return;
  }
  const hex = (value < 0n ? -value : value).toString(16);
  const magnitude = Buffer.from(hex.length % 2 ? `0${hex}` : hex, 'hex');
  if (magnitude.length > MAX_BYTES)
    throw new BadValue(`the number is too large to store: the limit is 2^${MAX_BYTES * 8}`);
  out.byte(value < 0n ? SMALL_INTEGER - magnitude.length : LAST_SMALL_INTEGER + magnitude.length);
  for (const byte of magnitude) out.byte(value < 0n ? ~byte : byte);
}

export function readInteger(from: Reader): Integer {
  const { bytes } = from;
  let at = from.at;
  const head = bytes[at++]!;
  if (head >= SMALL_INTEGER && head <= LAST_SMALL_INTEGER) {
    from.at = at;
    return head - SMALL_INTEGER;
  }
  const flip = head < SMALL_INTEGER ? 0xff : 0;
  const end = at + (head < SMALL_INTEGER ? SMALL_INTEGER - head : head - LAST_SMALL_INTEGER);
  from.at = end;
  if (end - at > SAFE_INTEGER_BYTES) return readBig(bytes, at, end, flip);
  let magnitude = 0;
  while (at < end) magnitude = magnitude * 256 + (bytes[at++]! ^ flip);
  return flip === 0 ? magnitude : -magnitude;
}

function readBig(bytes: Buffer, start: number, end: number, flip: number): Integer {
  if (end - start === 8 && flip === 0) return bytes.readBigUInt64BE(start);
  let magnitude = 0n;
  for (let at = start; at < end; at++) magnitude = (magnitude << 8n) | BigInt(bytes[at]! ^ flip);
  return narrow(flip === 0 ? magnitude : -magnitude);
}

/** The low 32 bits. */
export function hashInteger(value: Integer): number {
  return typeof value === 'number' ? value | 0 : Number(BigInt.asIntN(32, value));
}

export function multiplyIntegers(a: Integer, b: Integer): Integer {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a * b)) return a * b;
  return narrow(BigInt(a) * BigInt(b));
}
