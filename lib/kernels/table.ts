// The combiner's hash table. A slot holds a key of 16 bytes and then that key's state, which starts as zeros.
// A short key lies in the slot, with its length plus one in the last byte. For a long key the slot has its hash, where
// it is stored, and LONG in the last byte.

import { compareBytes, copy, firstLanes } from './bytes';
import { CELL, CHUNK, SLOT_KEY } from './layouts';

const LONG_ADDRESS = 8;
const KIND = 15;
const LONG: u32 = 0xff;
const LONG_TAIL: u64 = u64(LONG) << 56;

/** The 16 bytes of each key of a chunk. */
let lookups: usize = 0;
/** For each length of a short key, 16 bytes that keep only that many. */
let masks: usize = 0;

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

function indexOf(head: u64, tail: u64, a: u64, b: u64, range: u64): u32 {
  const product = (rotl<u64>(tail * b, 29) ^ head) * a;
  return u32(((((product ^ (product >> 32)) * b) >> 32) * range) >> 32);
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
  masks = lookups + CHUNK * SLOT_KEY;
  for (let length: u32 = 0; length < u32(SLOT_KEY); length++) v128.store(masks + (length << 4), firstLanes(length));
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
  let slot =
    slots +
    inline.always(
      indexOf(load<u64>(from), load<u8>(from, KIND) === LONG ? LONG_TAIL : load<u64>(from, 8), seedA, seedB, slotCount),
    ) *
      slotSize;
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
function touch(homes: usize, count: u32): u32 {
  const further = slotSize + KIND;
  let bits: u32 = 0;
  for (let at = homes; at < homes + (count << 2); at += 4)
    bits |= load<u8>(load<u32>(at)) | load<u8>(load<u32>(at) + further);
  return bits;
}

function findShort(home: usize, head: u64, tail: u64, mostKeys: u32): usize {
  let slot = home;
  for (; load<u64>(slot, 8) !== 0; slot = inline.always(nextSlot(slot)))
    if (((load<u64>(slot) ^ head) | (load<u64>(slot, 8) ^ tail)) === 0) return slot;
  if (keyCount >= mostKeys) return spareSlots;
  store<u64>(slot, head);
  store<u64>(slot, tail, 8);
  keyCount++;
  return slot;
}

/** Below this size the slots are in a near cache already. */
const CACHED_BYTES: u32 = 65536;

/**
 * Writes the slot of each of up to CHUNK keys to `found`. A key that is marked in `leftOut`, or that finds no room,
 * gets the first spare slot. Returns how many did.
 */
export function findSlots(spans: usize, count: u32, leftOut: usize, mostKeys: u32, keyRoom: u32, found: usize): u32 {
  const keys = lookups;
  const keyMasks = masks;
  const first = slots;
  const size = slotSize;
  const range = u64(slotCount);
  const a = seedA;
  const b = seedB;
  for (let offset: u32 = 0; offset < count * CELL; offset += CELL) {
    const start = load<u32>(spans + offset);
    const length = load<u32>(spans + offset, 4) - start;
    const mask = keyMasks + ((length & KIND) << 4);
    let head = load<u64>(start) & load<u64>(mask);
    let tail = (load<u64>(start, 8) & load<u64>(mask, 8)) | (u64(length + 1) << 56);
    if (length >= u32(SLOT_KEY)) {
      head = inline.always(hashLong(start, length));
      tail = LONG_TAIL;
    }
    store<u64>(keys + 2 * offset, head);
    store<u64>(keys + 2 * offset, tail, 8);
    store<u32>(found + (offset >> 1), first + inline.always(indexOf(head, tail, a, b, range)) * size);
  }
  // The result is stored only so that the compiler keeps the loads.
  if (u32(slotsEnd - first) > CACHED_BYTES) store<u32>(keyMasks, touch(found, count), SLOT_KEY * SLOT_KEY);
  let missed: u32 = 0;
  for (let key: u32 = 0; key < count; key++) {
    const head = load<u64>(keys + key * SLOT_KEY);
    const tail = load<u64>(keys + key * SLOT_KEY, 8);
    let slot = load<usize>(found + (key << 2));
    // A long key's tail is never that of a slot, which holds its address too.
    if (((load<u64>(slot) ^ head) | (load<u64>(slot, 8) ^ tail) | u64(load<u8>(leftOut + key))) === 0) continue;
    if (load<u8>(leftOut + key)) slot = spareSlots;
    else if (tail === LONG_TAIL) slot = findLong(slot, head, spans + key * CELL, mostKeys, keyRoom);
    else slot = inline.always(findShort(slot, head, tail, mostKeys));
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
