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

/** The 16 bytes at `seeds` must be random, so that no input can be made to collide. The entries must be zero. */
export function openTable(seeds: usize, at: usize, bits: u32, keyInfos: usize, keys: usize, end: usize): void {
  seedA = load<u64>(seeds) | 1;
  seedB = load<u64>(seeds, 8) | 1;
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

/** Writes each record's key number to `numbers`. Returns how many records it took before the table filled. */
export function numberKeys(start: usize, end: usize, numbers: usize): u32 {
  const table = entries;
  const shift = u64(64 - indexBits);
  const lastIndex: u32 = (1 << indexBits) - 1;
  let to = numbers;
  for (let record = start; record < end; record += recordSize(record)) {
    const key = record + HEADER;
    const length = keyLength(record);
    const short = v128.and(v128.load(key), inline.always(firstLanes(length)));
    let head = u64(i64x2.extract_lane(short, 0));
    let tail = u32(i32x4.extract_lane(short, 2)) | (length << 24);
    if (length > SHORT_KEY) {
      head = hashLong(key, length);
      tail = LONG_MARK;
    }
    let index = u32(inline.always(mix(u64(tail) * seedB, head)) >> shift);
    let number: u32;
    while (true) {
      const entry = table + (index << ENTRY_SHIFT);
      number = load<u32>(entry, NUMBER);
      if (number === 0) {
        if (keyCount === maxKeys || keysAt + length > keysEnd) return u32(to - numbers) >> 2;
        const info = infos + keyCount * KEY_INFO;
        store<u32>(info, keysAt);
        store<u32>(info, length, 4);
        store<u32>(info, entry, 8);
        copy(keysAt, key, length);
        keysAt += length;
        number = ++keyCount;
        store<u64>(entry, head);
        store<u32>(entry, tail, TAIL);
        store<u32>(entry, number, NUMBER);
        break;
      }
      const same = ((load<u64>(entry) ^ head) | u64(load<u32>(entry, TAIL) ^ tail)) === 0;
      if (same && (length <= SHORT_KEY || holdsKey(number - 1, key, length))) break;
      index = (index + 1) & lastIndex;
    }
    store<u32>(to, number - 1);
    to += 4;
  }
  return u32(to - numbers) >> 2;
}
