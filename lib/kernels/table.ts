// The combiner's hash table. A slot holds a key of 16 bytes and then that key's state, which starts as zeros.
// A short key lies in the slot, with its length plus one in the last byte. For a long key the slot has its hash, where
// it is stored, and LONG in the last byte.

import { compareBytes, copy, firstLanes } from './bytes';
import { CELL, CHUNK, SLOT_KEY } from './layouts';

const LONG_ADDRESS = 8;
const KIND = 15;
const LONG: u32 = 0xff;
const LONG_TAIL: u64 = u64(LONG) << 56;

/** For each key of a chunk: its 16 bytes, and the slot where the search for it starts. */
let lookups: usize = 0;
let homes: usize = 0;
/** Room for CHUNK slots. The first also takes the totals of the keys that have no slot. */
export let spareSlots: usize = 0;
export let slots: usize = 0;
export let slotsEnd: usize = 0;
export let slotSize: u32 = 0;
let slotCount: u32 = 0;
let keyCount: u32 = 0;
let keysStart: usize = 0;
let keysAt: usize = 0;
let seedA: u64 = 0;
let seedB: u64 = 0;

export function shortKey(start: usize, length: u32): v128 {
  return i8x16.replace_lane(v128.and(v128.load(start), inline.always(firstLanes(length))), u8(KIND), i8(length + 1));
}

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

function homeOf(head: u64, tail: u64): usize {
  const hash = inline.always(mix(rotl<u64>(tail * seedB, 29), head));
  return slots + u32(((hash >> 32) * u64(slotCount)) >> 32) * slotSize;
}

function nextSlot(slot: usize): usize {
  return slot + slotSize === slotsEnd ? slots : slot + slotSize;
}

export function isTaken(slot: usize): bool {
  return load<u8>(slot, KIND) !== 0;
}

/** The first 16 bytes of the workspace must be random, so that no input can be made to collide. `emptyTable` comes next. */
export function openTable(workspace: usize, spare: usize, firstSlot: usize, size: u32, longKeys: usize): void {
  seedA = load<u64>(workspace) | 1;
  seedB = load<u64>(workspace, 8) | 1;
  lookups = workspace + 16;
  homes = lookups + CHUNK * SLOT_KEY;
  spareSlots = spare;
  slots = firstSlot;
  slotSize = size;
  keysStart = longKeys;
}

export function emptyTable(count: u32): void {
  slotCount = count;
  slotsEnd = slots + count * slotSize;
  memory.fill(slots, 0, count * slotSize);
  keyCount = 0;
  keysAt = keysStart;
}

export function tableSize(): u32 {
  return keyCount;
}

export function longKeyBytes(): u32 {
  return u32(keysAt - keysStart);
}

function reinsert(from: usize): void {
  let slot = inline.always(homeOf(load<u64>(from), load<u8>(from, KIND) === LONG ? LONG_TAIL : load<u64>(from, 8)));
  while (slot !== from && isTaken(slot)) slot = inline.always(nextSlot(slot));
  if (slot === from) return;
  for (let done: u32 = 0; done < slotSize; done += 8) {
    store<u64>(slot + done, load<u64>(from + done));
    store<u64>(from + done, 0);
  }
}

/** Doubles the slots where they lie. A key moves about twice as far from the start, so the last go first. */
export function growTable(): void {
  const oldEnd = slotsEnd;
  const setAside = min<u32>(slotCount, CHUNK) * slotSize;
  memory.copy(spareSlots, slots, setAside);
  memory.fill(slots, 0, setAside);
  memory.fill(oldEnd, 0, oldEnd - slots);
  slotCount *= 2;
  slotsEnd = slots + slotCount * slotSize;
  for (let slot = oldEnd - slotSize; slot >= slots + setAside; slot -= slotSize) if (isTaken(slot)) reinsert(slot);
  for (let slot = spareSlots; slot < spareSlots + setAside; slot += slotSize) if (isTaken(slot)) reinsert(slot);
}

/** A long key is stored behind its length. */
export function slotKeyStart(slot: usize): usize {
  return load<u8>(slot, KIND) === LONG ? load<usize>(slot, LONG_ADDRESS) + 4 : slot;
}

export function slotKeyLength(slot: usize): u32 {
  return load<u8>(slot, KIND) === LONG ? load<u32>(load<u32>(slot, LONG_ADDRESS)) : u32(load<u8>(slot, KIND)) - 1;
}

function findLong(home: usize, hash: u64, span: usize, mostKeys: u32, keyRoom: u32): usize {
  const start = load<u32>(span);
  const length = load<u32>(span, 4) - start;
  let slot = home;
  for (; isTaken(slot); slot = inline.always(nextSlot(slot))) {
    if (load<u64>(slot) !== hash || load<u8>(slot, KIND) !== LONG) continue;
    const stored = load<u32>(slot, LONG_ADDRESS);
    if (inline.always(compareBytes(stored + 4, load<u32>(stored), start, length)) === 0) return slot;
  }
  if (keyCount >= mostKeys || longKeyBytes() + 4 + length > keyRoom) return spareSlots;
  store<u64>(slot, hash);
  store<u64>(slot, LONG_TAIL | u64(keysAt), LONG_ADDRESS);
  store<u32>(keysAt, length);
  copy(keysAt + 4, start, length);
  keysAt += 4 + length;
  keyCount++;
  return slot;
}

/** WebAssembly cannot prefetch. Loads that nothing waits for let the cache misses overlap just as well. */
function touch(count: u32): u32 {
  let touched: u32 = 0;
  for (let key: u32 = 0; key < count; key++) {
    const home = load<u32>(homes + (key << 2));
    touched |= load<u8>(home) | load<u8>(home + slotSize + KIND);
  }
  return touched;
}

/** Below this size the slots are in a near cache already. */
const CACHED_BYTES: u32 = 65536;

/**
 * Writes the slot of each of up to CHUNK keys to `found`. A key that is marked in `leftOut`, or that finds no room,
 * gets the first spare slot. Returns how many did.
 */
export function findSlots(spans: usize, count: u32, leftOut: usize, mostKeys: u32, keyRoom: u32, found: usize): u32 {
  for (let key: u32 = 0; key < count; key++) {
    const start = load<u32>(spans + key * CELL);
    const length = load<u32>(spans + key * CELL, 4) - start;
    const bytes =
      length < u32(SLOT_KEY) ? inline.always(shortKey(start, length)) : i64x2(hashLong(start, length), LONG_TAIL);
    v128.store(lookups + key * SLOT_KEY, bytes);
    store<u32>(homes + (key << 2), inline.always(homeOf(i64x2.extract_lane(bytes, 0), i64x2.extract_lane(bytes, 1))));
  }
  if (u32(slotsEnd - slots) > CACHED_BYTES) store<u32>(found, touch(count));
  let missed: u32 = 0;
  for (let key: u32 = 0; key < count; key++) {
    const lookup = lookups + key * SLOT_KEY;
    let slot: usize = load<u32>(homes + (key << 2));
    if (load<u8>(leftOut + key)) slot = spareSlots;
    else if (load<u8>(lookup, KIND) === LONG)
      slot = findLong(slot, load<u64>(lookup), spans + key * CELL, mostKeys, keyRoom);
    else {
      const bytes = v128.load(lookup);
      while (v128.any_true(v128.xor(v128.load(slot), bytes))) {
        if (inline.always(isTaken(slot))) {
          slot = inline.always(nextSlot(slot));
          continue;
        }
        if (keyCount < mostKeys) {
          v128.store(slot, bytes);
          keyCount++;
        } else slot = spareSlots;
        break;
      }
    }
    store<u32>(found + (key << 2), slot);
    missed += u32(slot === spareSlots);
  }
  return missed;
}

/**
 * Numbers keys in the order they first come, in their slots' states. Writes the number for each of `found` to `numbers`.
 * `known` keys have one already. Returns how many it did before one that has no slot.
 */
export function numberSlots(found: usize, count: u32, known: u32, numbers: usize): u32 {
  let next = known;
  for (let key: u32 = 0; key < count; key++) {
    const slot: usize = load<u32>(found + (key << 2));
    if (slot === spareSlots) return key;
    if (load<u32>(slot, SLOT_KEY) === 0) store<u32>(slot, ++next, SLOT_KEY);
    store<u32>(numbers + (key << 2), load<u32>(slot, SLOT_KEY) - 1);
  }
  return count;
}

/** Writes the slot of each numbered key to `list`, at its number. */
export function listSlots(list: usize): void {
  for (let slot = slots; slot < slotsEnd; slot += slotSize) {
    const number = load<u32>(slot, SLOT_KEY);
    if (number !== 0) store<u32>(list + ((number - 1) << 2), slot);
  }
}
