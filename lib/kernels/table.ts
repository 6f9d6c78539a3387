// The combiner's hash table. A slot holds a key of 16 bytes and then that key's state, which starts as zeros.
// A short key lies in the slot, with its length plus one in the last byte. For a long key the slot has its hash, where
// it is stored, and LONG in the last byte.

import { areAll, compareBytes, copy, firstLanes } from './bytes';
import { CELL, CHUNK, SLOT_KEY, TABLE_SEEDS } from './layouts';

const LONG_ADDRESS = 8;
const KIND = 15;
const LONG: u32 = 0xff;
const LONG_TAIL: u64 = u64(LONG) << 56;

/** The 16 bytes of each key of a chunk. */
let lookups: usize = 0;
/** For each length of a short key, 16 bytes that keep only that many, and 16 more that have its last byte. */
let masks: usize = 0;
/** Which keys of a chunk are not yet known to be in the slot that was tried. */
let unsettled: usize = 0;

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
/** Where the seeds of `hashLanes` are. */
let laneSeeds: usize = 0;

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

/** Folds a key's 16 bytes into four numbers, whose sum is its hash. */
function hashLanes(key: v128, small: v128, large: v128): v128 {
  return i32x4.mul(i32x4.dot_i16x8_s(key, small), large);
}

function pairSums(a: v128, b: v128): v128 {
  return i32x4.add(v128.shuffle<u32>(a, b, 0, 4, 1, 5), v128.shuffle<u32>(a, b, 2, 6, 3, 7));
}

/** For each of four hashes, a number below `range` that grows in step with it. */
function indexesOf(hashes: v128, mixer: v128, range: v128): v128 {
  const mixed = i32x4.mul(v128.xor(hashes, i32x4.shr_u(hashes, 15)), mixer);
  return v128.shuffle<u32>(i64x2.extmul_low_i32x4_u(mixed, range), i64x2.extmul_high_i32x4_u(mixed, range), 1, 3, 5, 7);
}

function nextSlot(slot: usize): usize {
  return slot + slotSize === slotsEnd ? slots : slot + slotSize;
}

export function isTaken(slot: usize): bool {
  return load<u8>(slot, KIND) !== 0;
}

/** The workspace must start with TABLE_SEEDS random bytes, so that no input can be made to collide. `emptyTable` comes next. */
export function openTable(workspace: usize, spare: usize, firstSlot: usize, size: u32, longKeys: usize): void {
  seedA = load<u64>(workspace) | 1;
  seedB = load<u64>(workspace, 8) | 1;
  laneSeeds = workspace + 16;
  // No factor may lose a bit, or be so small that keys which differ little could meet.
  v128.store(laneSeeds, v128.or(v128.and(v128.load(laneSeeds), i16x8.splat(0x7fff)), i16x8.splat(0x4001)));
  v128.store(laneSeeds, v128.or(v128.load(laneSeeds, 16), i32x4.splat(1)), 16);
  lookups = workspace + TABLE_SEEDS;
  unsettled = lookups + CHUNK * SLOT_KEY;
  masks = unsettled + CHUNK * 4;
  for (let length: u32 = 0; length < u32(SLOT_KEY); length++) {
    v128.store(masks + (length << 5), firstLanes(length));
    v128.store(masks + (length << 5), i8x16.replace_lane(i8x16.splat(0), 15, i8(length + 1)), 16);
  }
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
  const key = load<u8>(from, KIND) === LONG ? i64x2(load<u64>(from), LONG_TAIL) : v128.load(from);
  const lanes = inline.always(hashLanes(key, v128.load(laneSeeds), v128.load(laneSeeds, 16)));
  const halves = inline.always(pairSums(lanes, lanes));
  const hash = i32x4.add(halves, v128.shuffle<u32>(halves, halves, 2, 3, 0, 1));
  const index = inline.always(indexesOf(hash, i32x4.splat(i32(seedA)), i32x4.splat(slotCount)));
  let slot = slots + u32(i32x4.extract_lane(index, 0)) * slotSize;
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
  const last = slotSize - 1;
  let bits: u32 = 0;
  for (let at = homes; at < homes + (count << 2); at += 4)
    bits |= load<u8>(load<u32>(at)) | load<u8>(load<u32>(at) + last);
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

/** Writes the 16 bytes that each key is looked up by. */
function loadKeys(spans: usize, count: u32): void {
  const keyMasks = masks;
  let lengths: u32 = 0;
  for (let span = spans, key = lookups, end = spans + count * CELL; span < end; span += CELL, key += SLOT_KEY) {
    const start = load<u32>(span);
    const length = load<u32>(span, 4) - start;
    const mask = keyMasks + ((length & KIND) << 5);
    v128.store(key, v128.or(v128.and(v128.load(start), v128.load(mask)), v128.load(mask, 16)));
    lengths |= length;
  }
  for (let offset: u32 = 0; lengths >= u32(SLOT_KEY) && offset < count * CELL; offset += CELL) {
    const start = load<u32>(spans + offset);
    const length = load<u32>(spans + offset, 4) - start;
    if (length < u32(SLOT_KEY)) continue;
    store<u64>(lookups + 2 * offset, inline.always(hashLong(start, length)));
    store<u64>(lookups + 2 * offset, LONG_TAIL, 8);
  }
}

/** Writes the slot at which the search for each key starts, four at a time. */
function findHomes(count: u32, homes: usize): void {
  const small = v128.load(laneSeeds);
  const large = v128.load(laneSeeds, 16);
  const mixer = i32x4.splat(i32(seedA));
  const range = i32x4.splat(slotCount);
  const size = i32x4.splat(slotSize);
  const first = i32x4.splat(i32(slots));
  for (let home = homes, key = lookups, end = homes + (count << 2); home < end; home += 16, key += 4 * SLOT_KEY) {
    const a = inline.always(hashLanes(v128.load(key), small, large));
    const b = inline.always(hashLanes(v128.load(key, 16), small, large));
    const c = inline.always(hashLanes(v128.load(key, 32), small, large));
    const d = inline.always(hashLanes(v128.load(key, 48), small, large));
    const early = inline.always(pairSums(a, b));
    const late = inline.always(pairSums(c, d));
    const hashes = i32x4.add(v128.shuffle<u64>(early, late, 0, 2), v128.shuffle<u64>(early, late, 1, 3));
    v128.store(home, i32x4.add(i32x4.mul(inline.always(indexesOf(hashes, mixer, range)), size), first));
  }
}

/**
 * Lists the keys that are not in their first slot, as offsets into `found`, and returns where the list ends. It has no
 * branch, so cache misses overlap. A long key is always listed, because its slot holds its address too.
 */
function listUnsettled(count: u32, found: usize): usize {
  const keys = lookups;
  let listed = unsettled;
  for (let offset: u32 = 0; offset < count << 2; offset += 4) {
    store<u32>(listed, offset);
    const differing = v128.xor(v128.load(load<u32>(found + offset)), v128.load(keys + (offset << 2)));
    listed += u32(v128.any_true(differing)) << 2;
  }
  return listed;
}

/**
 * Writes the slot of each of up to CHUNK keys to `found`. A key that is marked in `leftOut`, or that finds no room,
 * gets the first spare slot. Returns how many did.
 */
export function findSlots(spans: usize, count: u32, leftOut: usize, mostKeys: u32, keyRoom: u32, found: usize): u32 {
  loadKeys(spans, count);
  findHomes(count, found);
  const keys = lookups;
  // The result is stored only so that the compiler keeps the loads.
  if (u32(slotsEnd - slots) > CACHED_BYTES) store<u32>(masks, touch(found, count), 2 * SLOT_KEY * SLOT_KEY);
  let missed: u32 = 0;
  for (let listed = unsettled, end = listUnsettled(count, found); listed < end; listed += 4) {
    const offset = load<u32>(listed);
    if (load<u8>(leftOut + (offset >> 2))) continue;
    const head = load<u64>(keys + (offset << 2));
    const tail = load<u64>(keys + (offset << 2), 8);
    let slot = load<usize>(found + offset);
    if (tail === LONG_TAIL) slot = findLong(slot, head, spans + (offset << 1), mostKeys, keyRoom);
    else slot = inline.always(findShort(slot, head, tail, mostKeys));
    store<u32>(found + offset, slot);
    missed += u32(slot === spareSlots);
  }
  return missed + spareLeftOut(count, leftOut, found);
}

/** Gives the first spare slot to each key that is marked in `leftOut`. Returns how many are. */
function spareLeftOut(count: u32, leftOut: usize, found: usize): u32 {
  if (areAll(leftOut, count, 0)) return 0;
  let marked: u32 = 0;
  for (let key: u32 = 0; key < count; key++) {
    if (!load<u8>(leftOut + key)) continue;
    store<u32>(found + (key << 2), spareSlots);
    marked++;
  }
  return marked;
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
