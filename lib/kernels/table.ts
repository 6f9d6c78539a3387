// The combiner's hash table, which numbers distinct keys in the order they first come.
// A 16-byte entry holds a short key, or a long key's hash and where that key is. Its tag is the key's number plus one,
// and in the lowest bits the key's kind: its length, or LONG.

import { compareBytes, copy, firstLanes } from './bytes';
import { HEADER } from './layouts';
import { keyLength, recordSize } from './record';

const ENTRY_SHIFT: u32 = 4;
const TAIL = 8;
const TAG = 12;
const KIND_BITS: u32 = 4;
const SHORT_KEY: u32 = 12;
const LONG: u32 = (1 << KIND_BITS) - 1;
/** For each key: where it is, its length and its entry. */
const KEY_INFO: u32 = 12;

/** A key on its way to the table: its entry with no number yet, its index and its record. */
const LOOKUP: u32 = 24;
const LOOKUP_INDEX = 16;
const LOOKUP_RECORD = 20;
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

/** A long key is stored behind its length. */
function holdsKey(entry: usize, record: usize): bool {
  const stored = load<u32>(entry, TAIL);
  return compareBytes(stored + 4, load<u32>(stored), record + HEADER, keyLength(record)) === 0;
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
  for (let i: u32 = 0; i < keyCount; i++) store<u32>(load<u32>(infos + i * KEY_INFO, 8), 0, TAG);
  keyCount = 0;
  keysAt = keysStart;
}

export function tableSize(): u32 {
  return keyCount;
}

/** Gives the key's number plus one, or 0 when the table is full. */
function probe(lookup: usize): u32 {
  const lastIndex: u32 = (1 << indexBits) - 1;
  const kind = load<u32>(lookup, TAG);
  const tailBits = -u32(kind !== LONG);
  let index = load<u32>(lookup, LOOKUP_INDEX);
  while (true) {
    const entry = entries + (index << ENTRY_SHIFT);
    const tag = load<u32>(entry, TAG);
    if (tag === 0) return insert(entry, lookup);
    const rest = ((load<u32>(entry, TAIL) ^ load<u32>(lookup, TAIL)) & tailBits) | ((tag ^ kind) & LONG);
    if (((load<u64>(entry) ^ load<u64>(lookup)) | u64(rest)) === 0) {
      if (kind !== LONG || holdsKey(entry, load<u32>(lookup, LOOKUP_RECORD))) return tag >> KIND_BITS;
    }
    index = (index + 1) & lastIndex;
  }
}

function insert(entry: usize, lookup: usize): u32 {
  const record = load<u32>(lookup, LOOKUP_RECORD);
  const length = keyLength(record);
  if (keyCount === maxKeys || keysAt + 4 + length > keysEnd) return 0;
  v128.store(entry, v128.load(lookup));
  if (length > SHORT_KEY) {
    store<u32>(entry, keysAt, TAIL);
    store<u32>(keysAt, length);
    keysAt += 4;
  }
  const info = infos + keyCount * KEY_INFO;
  store<u32>(info, keysAt);
  store<u32>(info, length, 4);
  store<u32>(info, entry, 8);
  copy(keysAt, record + HEADER, length);
  keysAt += length;
  store<u32>(entry, (++keyCount << KIND_BITS) | load<u32>(lookup, TAG), TAG);
  return keyCount;
}

/** Gives the key's kind. */
function prepare(lookup: usize, record: usize): u32 {
  const length = keyLength(record);
  const short = v128.and(v128.load(record + HEADER), inline.always(firstLanes(length)));
  let head = u64(i64x2.extract_lane(short, 0));
  let tail = u64(i64x2.extract_lane(short, 1)) | (u64(length) << 32);
  if (length > SHORT_KEY) {
    head = hashLong(record + HEADER, length);
    tail = u64(LONG) << 32;
  }
  store<u64>(lookup, head);
  store<u64>(lookup, tail, TAIL);
  store<u32>(lookup, u32(inline.always(mix(rotl<u64>(tail * seedB, 29), head)) >> u64(64 - indexBits)), LOOKUP_INDEX);
  store<u32>(lookup, record, LOOKUP_RECORD);
  return u32(tail >> 32);
}

function firstEntryOf(lookup: usize): usize {
  return entries + (load<u32>(lookup, LOOKUP_INDEX) << ENTRY_SHIFT);
}

/** WebAssembly cannot prefetch. Loads that nothing waits for let the cache misses overlap just as well. */
function touch(end: usize, hasLongKeys: bool): u32 {
  let touched: u32 = 0;
  for (let lookup = lookups; lookup < end; lookup += LOOKUP) touched |= load<u32>(firstEntryOf(lookup), TAG);
  for (let lookup = lookups; hasLongKeys && lookup < end; lookup += LOOKUP) {
    const entry = firstEntryOf(lookup);
    const stored = load<u32>(entry, TAIL) & -u32((load<u32>(entry, TAG) & LONG) === LONG);
    touched |= load<u32>(stored) | load<u32>(stored, 32);
  }
  return touched;
}

/** Writes each record's key number to `numbers`. Returns how many records it took before the table filled. */
export function numberKeys(start: usize, end: usize, numbers: usize): u32 {
  let to = numbers;
  for (let record = start; record < end; ) {
    let prepared = lookups;
    let largestKind: u32 = 0;
    for (; record < end && prepared < lookups + LOOKUPS_ROOM; record += recordSize(record), prepared += LOOKUP) {
      largestKind = max(largestKind, inline.always(prepare(prepared, record)));
    }
    store<u32>(to, touch(prepared, largestKind === LONG));
    for (let lookup = lookups; lookup < prepared; lookup += LOOKUP, to += 4) {
      const number = inline.always(probe(lookup));
      if (number === 0) return u32(to - numbers) >> 2;
      store<u32>(to, number - 1);
    }
  }
  return u32(to - numbers) >> 2;
}
