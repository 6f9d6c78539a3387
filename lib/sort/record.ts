// Reads and writes the header of a record, whose layout is in lib/kernels/layouts.ts.

import { FLAG_BITS, HEADER, KEY_LENGTH, ORIGIN, PARTITION, VALUE_LENGTH } from '../kernels/layouts.js';

export function keyEnd(view: DataView, record: number): number {
  return record + HEADER + view.getInt32(record + KEY_LENGTH, true);
}

export function recordEnd(view: DataView, record: number): number {
  return record + HEADER + view.getInt32(record + KEY_LENGTH, true) + view.getInt32(record + VALUE_LENGTH, true);
}

export function originOf(block: number, flags = 0): number {
  return (block << FLAG_BITS) | flags;
}

export function blockOf(view: DataView, record: number): number {
  return view.getUint32(record + ORIGIN, true) >>> FLAG_BITS;
}

/** Fills in the header at `record`, in partition 0, once the key and the value are written. */
export function writeHeader(
  view: DataView,
  record: number,
  afterKey: number,
  afterValue: number,
  origin: number,
): void {
  view.setInt32(record + KEY_LENGTH, afterKey - record - HEADER, true);
  view.setInt32(record + VALUE_LENGTH, afterValue - afterKey, true);
  view.setInt32(record + ORIGIN, origin, true);
  view.setInt16(record + PARTITION, 0);
}

/** An order other than that of the keys' bytes. Keys are read once, and then compared. */
export interface CustomOrder {
  read(bytes: Buffer, start: number, end: number): unknown;
  compare(a: unknown, b: unknown): number;
}

export function sameBytes(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  // From the end, where neighbours in sorted order differ.
  let rest = length;
  for (; rest >= 4; rest -= 4)
    if (a.getInt32(aStart + rest - 4, true) !== b.getInt32(bStart + rest - 4, true)) return false;
  for (; rest > 0; rest--) if (a.getUint8(aStart + rest - 1) !== b.getUint8(bStart + rest - 1)) return false;
  return true;
}
