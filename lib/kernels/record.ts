import { FLAG_BITS, HEADER, KEY_LENGTH, ORIGIN, PARTITION, VALUE_LENGTH } from './layouts';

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

export function blockOf(record: usize): u32 {
  return load<u32>(record, ORIGIN) >> FLAG_BITS;
}
