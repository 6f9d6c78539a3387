// The record layout of lib/sort/record.ts, as the kernels read it.

export const HEADER: u32 = 14;
/** The partition number and the key are adjacent, and are compared as one string. */
export const SORT_KEY: u32 = 12;

export function keyLength(record: usize): u32 {
  return load<u32>(record);
}

export function sortKeyLength(record: usize): u32 {
  return load<u32>(record) + HEADER - SORT_KEY;
}

export function recordSize(record: usize): u32 {
  return HEADER + load<u32>(record) + load<u32>(record, 4);
}

export function blockOf(record: usize): u32 {
  return load<u32>(record, 8) >> 2;
}
