// A record is a 14-byte header, a key and a value:
//   0  u32  the key's length
//   4  u32  the value's length
//   8  u32  the number of the input block × 4, plus the flags below; equal keys are ordered by block
//  12  u16  the partition, big-endian, so that it and the key after it sort as one string

export const HEADER = 14;
export const VALUE_LENGTH = 4;
export const ORIGIN = 8;
export const PARTITION = 12;

/** The value is a fold's state, made by the combiner. */
export const PARTIAL = 1;
export const STARTS_GROUP = 2;

export function keyEnd(view: DataView, record: number): number {
  return record + HEADER + view.getInt32(record, true);
}

export function recordEnd(view: DataView, record: number): number {
  return record + HEADER + view.getInt32(record, true) + view.getInt32(record + VALUE_LENGTH, true);
}

export function originOf(block: number, flags = 0): number {
  return (block << 2) | flags;
}

export function blockOf(view: DataView, record: number): number {
  return view.getUint32(record + ORIGIN, true) >>> 2;
}

/** Fills in the header at `record`, in partition 0, once the key and the value are written. */
export function writeHeader(
  view: DataView,
  record: number,
  afterKey: number,
  afterValue: number,
  origin: number,
): void {
  view.setInt32(record, afterKey - record - HEADER, true);
  view.setInt32(record + VALUE_LENGTH, afterValue - afterKey, true);
  view.setInt32(record + ORIGIN, origin, true);
  view.setInt16(record + PARTITION, 0);
}

/** An order other than that of the keys' bytes. Keys are read once, and then compared. */
export interface CustomOrder {
  read(bytes: Buffer, start: number, end: number): unknown;
  compare(a: unknown, b: unknown): number;
}
