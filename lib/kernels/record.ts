import { FLAG_BITS, HEADER, KEY_LENGTH, ORIGIN, PARTITION, REPEAT_COUNT, REPEATED, VALUE_LENGTH } from './layouts';

export function keyLength(record: usize): u32 {
  return load<u32>(record, KEY_LENGTH);
}

/** The partition number and the key are adjacent, and are compared as one string. */
export function sortKeyLength(record: usize): u32 {
  return load<u32>(record, KEY_LENGTH) + HEADER - PARTITION;
}

export function recordSize(record: usize): u32 {
  return load<u32>(record, KEY_LENGTH) + load<u32>(record, VALUE_LENGTH) + HEADER;
}

/** How many pairs a record stands for, in a step with no fold. */
export function repeatsOf(record: usize): u32 {
  const count = u32(load<u16>(record + inline.always(recordSize(record)) - REPEAT_COUNT));
  return select<u32>(count, 1, (load<u8>(record, ORIGIN) & REPEATED) !== 0);
}

export function blockOf(record: usize): u32 {
  return load<u32>(record, ORIGIN) >> FLAG_BITS;
}

/** Fills in the header, in partition 0, once the key and the value are written. */
export function writeHeader(record: usize, afterKey: usize, afterValue: usize, origin: u32): void {
  store<u32>(record, afterKey - record - HEADER, KEY_LENGTH);
  store<u32>(record, afterValue - afterKey, VALUE_LENGTH);
  store<u32>(record, origin, ORIGIN);
  store<u16>(record, 0, PARTITION);
}

let written: usize = 0;

export function setWrittenEnd(end: usize): void {
  written = end;
}

/** Where the records end that the last kernel wrote or took. */
export function writtenEnd(): usize {
  return written;
}
