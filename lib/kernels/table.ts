// The combiner's hash table, which numbers distinct keys in the order they first come.
// A 16-byte entry holds a short key and its length, or a long key's hash, and then the key's number plus one.

import { compareBytes, copy, firstLanes } from './bytes';
import { HEADER, keyLength, recordSize } from './record';

const ENTRY_SHIFT: u32 = 4;
const TAIL = 8;
const NUMBER = 12;
const SHORT_KEY: u32 = 11;
const LONG_MARK: u32 = 0xff000000;
/** For each key: where it is, its length and its entry. */
const KEY_INFO: u32 = 12;

/** A key on its way to the table: the first 12 bytes of its entry, its index and its record. */
const LOOKUP: u32 = 24;
const LOOKUP_INDEX = 12;
const LOOKUP_RECORD = 16;
const LOOKUPS_ROOM: u32 = 128 * LOOKUP;

let lookups: usize = 0;
let entries: usize = 0;
let indexBits: u32 = 0;
let infos: usize = 0;
let maxKeys: u32 = 0;
let keysStart: usize = 0;
let keysEnd: usize = 0;
let keysAt: usize = 0;
let keyCount: u32 = 0;
let seedA: u64 = 0;
let seedB: u64 = 0;

function mix(hash: u64, word: u64): u64 {
  const product = (hash ^ word) * seedA;
  return (product ^ (product >> 32)) * seedB;
}

function hashLong(key: usize, length: u32): u64 {
  let hash = u64(length) * seedB;
  for (let done: u32 = 0; done + 8 < length; done += 8)
    hash = inline.always(mix(rotl<u64>(hash, 29), load<u64>(key + done)));
  return inline.always(mix(rotl<u64>(hash, 29), load<u64>(key + length - 8)));
}

function holdsKey(number: u32, key: usize, length: u32): bool {
  const info = infos + number * KEY_INFO;
  return compareBytes(load<u32>(info), load<u32>(info, 4), key, length) === 0;
}

/** The 16 bytes at `seeds` must be random, so that no input can be made to collide, and 3 KB after them
 * are the table's to use. The entries must be zero. */
export function openTable(seeds: usize, at: usize, bits: u32, keyInfos: usize, keys: usize, end: usize): void {
  seedA = load<u64>(seeds) | 1;
  seedB = load<u64>(seeds, 8) | 1;
  lookups = seeds + 16;
  entries = at;
  indexBits = bits;
  infos = keyInfos;
  maxKeys = 1 << (bits - 1);
  keysStart = keys;
  keysEnd = end;
  keysAt = keys;
  keyCount = 0;
}

export function clearTable(): void {
  for (let i: u32 = 0; i < keyCount; i++) store<u32>(load<u32>(infos + i * KEY_INFO, 8), 0, NUMBER);
  keyCount = 0;
  keysAt = keysStart;
}

export function tableSize(): u32 {
  return keyCount;
}

/** Gives the key's number plus one, or 0 when the table is full. */
function probe(first: u32, head: u64, tail: u32, record: usize): u32 {
  const lastIndex: u32 = (1 << indexBits) - 1;
  let index = first;
  while (true) {
    const entry = entries + (index << ENTRY_SHIFT);
    const number = load<u32>(entry, NUMBER);
    if (number === 0) return insert(entry, head, tail, record);
    const same = ((load<u64>(entry) ^ head) | u64(load<u32>(entry, TAIL) ^ tail)) === 0;
    if (same && (tail !== LONG_MARK || holdsKey(number - 1, record + HEADER, keyLength(record)))) return number;
    index = (index + 1) & lastIndex;
  }
}

function insert(entry: usize, head: u64, tail: u32, record: usize): u32 {
  const length = keyLength(record);
  if (keyCount === maxKeys || keysAt + length > keysEnd) return 0;
  const info = infos + keyCount * KEY_INFO;
  store<u32>(info, keysAt);
  store<u32>(info, length, 4);
  store<u32>(info, entry, 8);
  copy(keysAt, record + HEADER, length);
  keysAt += length;
  store<u64>(entry, head);
  store<u32>(entry, tail, TAIL);
  store<u32>(entry, ++keyCount, NUMBER);
  return keyCount;
}

function prepare(lookup: usize, record: usize): void {
  const length = keyLength(record);
  const short = v128.and(v128.load(record + HEADER), inline.always(firstLanes(length)));
  let head = u64(i64x2.extract_lane(short, 0));
  let tail = u32(i32x4.extract_lane(short, 2)) | (length << 24);
  if (length > SHORT_KEY) {
    head = hashLong(record + HEADER, length);
    tail = LONG_MARK;
  }
  store<u64>(lookup, head);
  store<u32>(lookup, tail, TAIL);
  store<u32>(lookup, u32(inline.always(mix(u64(tail) * seedB, head)) >> u64(64 - indexBits)), LOOKUP_INDEX);
  store<u32>(lookup, record, LOOKUP_RECORD);
}

/** Writes each record's key number to `numbers`. Returns how many records it took before the table filled. */
export function numberKeys(start: usize, end: usize, numbers: usize): u32 {
  let to = numbers;
  for (let record = start; record < end; ) {
    let prepared = lookups;
    for (; record < end && prepared < lookups + LOOKUPS_ROOM; record += recordSize(record), prepared += LOOKUP) {
      inline.always(prepare(prepared, record));
    }
    // WebAssembly cannot prefetch. Loads that nothing waits for let the cache misses overlap just as well.
    let touched: u32 = 0;
    for (let lookup = lookups; lookup < prepared; lookup += LOOKUP) {
      touched |= load<u32>(entries + (load<u32>(lookup, LOOKUP_INDEX) << ENTRY_SHIFT), NUMBER);
    }
    store<u32>(to, touched);
    for (let lookup = lookups; lookup < prepared; lookup += LOOKUP, to += 4) {
      const number = inline.always(
        probe(
          load<u32>(lookup, LOOKUP_INDEX),
          load<u64>(lookup),
          load<u32>(lookup, TAIL),
          load<u32>(lookup, LOOKUP_RECORD),
        ),
      );
      if (number === 0) return u32(to - numbers) >> 2;
      store<u32>(to, number - 1);
    }
  }
  return u32(to - numbers) >> 2;
}
