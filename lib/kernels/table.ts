// The combiner's hash table. Slots lie one after another in the order that their keys came, so they take few cache lines
// and pages. A slot holds a key of 16 bytes and then that key's state, which starts as zeros.
// A short key lies in the slot, with its length plus one in the last byte. For a long key the slot has its hash, where
// it is stored, and LONG in the last byte.
// An index leads to the slots. Each of its 32-bit entries is 0, or a byte of a key's hash below the place of its slot.
// A search starts at a bucket of four entries, and goes on through those after it.

import { areAll, compareBytes, copy, firstLanes } from './bytes';
import { BUCKET, CELL, CHUNK, SLOT_KEY, TABLE_SEEDS } from './layouts';
import { touch } from './touch';

const LONG_ADDRESS = 8;
const KIND = 15;
const LONG: u32 = 0xff;
const LONG_TAIL: u64 = u64(LONG) << 56;
const ENTRY: u32 = 4;
/** A key's bucket is this far after its hash. */
const HOME = CHUNK * 4;

// For each key of a chunk: the 16 bytes that it is looked up by, and its hash.
let lookups: usize = 0;
let hashes: usize = 0;
/** For each length of a short key, 16 bytes that keep only that many, and 16 more that have its last byte. */
let masks: usize = 0;
/** Which keys of a chunk are not yet known to be in the slot that was tried. */
let unsettled: usize = 0;

/** It lies before the first slot and has no key, so an empty entry leads to it. It takes the totals of keys that have no slot. */
export let spareSlot: usize = 0;
export let slots: usize = 0;
export let slotsEnd: usize = 0;
export let slotSize: u32 = 0;
let index: usize = 0;
let indexEnd: usize = 0;
let keyCount: u32 = 0;
/** Slots stay with their keys until this changes. */
export let emptyings: i64 = 0;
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

function entryFor(slot: usize, hash: u32): u32 {
  return (u32(slot - spareSlot) << 5) | (hash & 0xff);
}

/** Slots lie at multiples of eight, so 24 bits reach SLOTS_REACH. */
function slotOf(entry: u32, spare: usize): usize {
  return spare + ((entry >> 8) << 3);
}

function nextEntry(entry: usize): usize {
  return entry + ENTRY === indexEnd ? index : entry + ENTRY;
}

/** The workspace must start with TABLE_SEEDS random bytes, so that no input can be made to collide. `emptyTable` comes next. */
export function openTable(workspace: usize, buckets: usize, spare: usize, size: u32, longKeys: usize): void {
  seedA = load<u64>(workspace) | 1;
  seedB = load<u64>(workspace, 8) | 1;
  laneSeeds = workspace + 16;
  // No factor may lose a bit, or be so small that keys which differ little could meet.
  v128.store(laneSeeds, v128.or(v128.and(v128.load(laneSeeds), i16x8.splat(0x7fff)), i16x8.splat(0x4001)));
  v128.store(laneSeeds, v128.or(v128.load(laneSeeds, 16), i32x4.splat(1)), 16);
  lookups = workspace + TABLE_SEEDS;
  hashes = lookups + CHUNK * SLOT_KEY;
  unsettled = hashes + HOME + CHUNK * 4;
  masks = unsettled + CHUNK * 4;
  for (let length: u32 = 0; length < u32(SLOT_KEY); length++) {
    v128.store(masks + (length << 5), firstLanes(length));
    v128.store(masks + (length << 5), i8x16.replace_lane(i8x16.splat(0), 15, i8(length + 1)), 16);
  }
  memory.fill(spare, 0, size);
  index = buckets;
  spareSlot = spare;
  slots = spare + size;
  slotSize = size;
  keysStart = longKeys;
}

export function emptyTable(bucketCount: u32): void {
  emptyings++;
  slotsEnd = slots;
  keyCount = 0;
  keysAt = keysStart;
  indexSlots(bucketCount);
}

/** Makes a new index for the keys so far. Their slots stay where they are. */
export function indexSlots(bucketCount: u32): void {
  indexEnd = index + bucketCount * BUCKET;
  memory.fill(index, 0, bucketCount * BUCKET);
  for (let first: u32 = 0; first < keyCount; first += CHUNK)
    indexChunk(slots + first * slotSize, min<u32>(keyCount - first, CHUNK));
}

function indexChunk(first: usize, count: u32): void {
  for (let key: u32 = 0, slot = first; key < count; key++, slot += slotSize) {
    const isLong = load<u8>(slot, KIND) === LONG;
    v128.store(lookups + key * SLOT_KEY, isLong ? i64x2(load<u64>(slot), LONG_TAIL) : v128.load(slot));
  }
  findHomes(count);
  inline.always(touch(hashes + HOME, 4, count, 1));
  for (let offset: u32 = 0, slot = first; offset < count << 2; offset += 4, slot += slotSize) {
    let entry: usize = load<u32>(hashes + offset, HOME);
    const taken = popcnt(i32x4.bitmask(i32x4.ne(v128.load(entry), i32x4.splat(0))));
    for (entry += min(taken, 3) * ENTRY; load<u32>(entry) !== 0; ) entry = inline.always(nextEntry(entry));
    store<u32>(entry, inline.always(entryFor(slot, load<u32>(hashes + offset))));
  }
}

export function tableSize(): u32 {
  return keyCount;
}

export function longKeyBytes(): u32 {
  return u32(keysAt - keysStart);
}

/** A long key is stored behind its length. */
export function slotKeyStart(slot: usize): usize {
  return load<u8>(slot, KIND) === LONG ? load<usize>(slot, LONG_ADDRESS) + 4 : slot;
}

export function slotKeyLength(slot: usize): u32 {
  return load<u8>(slot, KIND) === LONG ? load<u32>(load<u32>(slot, LONG_ADDRESS)) : u32(load<u8>(slot, KIND)) - 1;
}

function addSlot(entry: usize, hash: u32, head: u64, tail: u64): usize {
  const slot = slotsEnd;
  store<u64>(slot, head);
  store<u64>(slot, tail, 8);
  for (let at: u32 = SLOT_KEY; at < slotSize; at += 16) v128.store(slot + at, i8x16.splat(0));
  store<u32>(entry, inline.always(entryFor(slot, hash)));
  slotsEnd += slotSize;
  keyCount++;
  return slot;
}

function findLong(home: usize, hash: u32, head: u64, span: usize, mostKeys: u32, keyRoom: u32): usize {
  const start = load<u32>(span);
  const length = load<u32>(span, 4) - start;
  let entry = home;
  for (; load<u32>(entry) !== 0; entry = inline.always(nextEntry(entry))) {
    const slot = inline.always(slotOf(load<u32>(entry), spareSlot));
    if (load<u8>(entry) !== u8(hash) || load<u64>(slot) !== head || load<u8>(slot, KIND) !== LONG) continue;
    const stored = load<u32>(slot, LONG_ADDRESS);
    if (inline.always(compareBytes(stored + 4, load<u32>(stored), start, length)) === 0) return slot;
  }
  if (keyCount >= mostKeys || longKeyBytes() + 4 + length > keyRoom) return spareSlot;
  const stored = keysAt;
  store<u32>(stored, length);
  copy(stored + 4, start, length);
  keysAt += 4 + length;
  return addSlot(entry, hash, head, LONG_TAIL | u64(stored));
}

function findShort(home: usize, hash: u32, head: u64, tail: u64, mostKeys: u32): usize {
  let entry = home;
  for (; load<u32>(entry) !== 0; entry = inline.always(nextEntry(entry))) {
    const slot = inline.always(slotOf(load<u32>(entry), spareSlot));
    if (load<u8>(entry) === u8(hash) && ((load<u64>(slot) ^ head) | (load<u64>(slot, 8) ^ tail)) === 0) return slot;
  }
  return keyCount < mostKeys ? inline.always(addSlot(entry, hash, head, tail)) : spareSlot;
}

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

/** Writes each key's hash and bucket, four at a time. */
function findHomes(count: u32): void {
  const small = v128.load(laneSeeds);
  const large = v128.load(laneSeeds, 16);
  const mixer = i32x4.splat(i32(seedA));
  const range = i32x4.splat(u32(indexEnd - index) / BUCKET);
  const first = i32x4.splat(i32(index));
  for (let hash = hashes, key = lookups, end = hashes + (count << 2); hash < end; hash += 16, key += 4 * SLOT_KEY) {
    const a = inline.always(hashLanes(v128.load(key), small, large));
    const b = inline.always(hashLanes(v128.load(key, 16), small, large));
    const c = inline.always(hashLanes(v128.load(key, 32), small, large));
    const d = inline.always(hashLanes(v128.load(key, 48), small, large));
    const early = inline.always(pairSums(a, b));
    const late = inline.always(pairSums(c, d));
    const sums = i32x4.add(v128.shuffle<u64>(early, late, 0, 2), v128.shuffle<u64>(early, late, 1, 3));
    const mixed = i32x4.mul(v128.xor(sums, i32x4.shr_u(sums, 15)), mixer);
    const low = i64x2.extmul_low_i32x4_u(mixed, range);
    const buckets = v128.shuffle<u32>(low, i64x2.extmul_high_i32x4_u(mixed, range), 1, 3, 5, 7);
    v128.store(hash, mixed);
    v128.store(hash, i32x4.add(i32x4.shl(buckets, 4), first), HOME);
  }
}

/** Writes each key's likeliest slot: the first in its bucket with the same byte of hash. With no branch, cache misses overlap. */
function guessSlots(count: u32, found: usize): void {
  const spare = spareSlot;
  for (let hash = hashes, to = found, end = found + (count << 2); to < end; hash += 4, to += 4) {
    const bucket = load<u32>(hash, HOME);
    const matches = i8x16.bitmask(i8x16.eq(v128.load(bucket), v128.load8_splat(hash)));
    store<u32>(to, inline.always(slotOf(load<u32>(bucket + ctz((matches & 0x111) | 0x1000)), spare)));
  }
}

/**
 * Lists the keys that are not in the slot that was guessed, as offsets into `found`, and returns where the list ends.
 * It has no branch either. A long key is always listed, because its slot holds its address too.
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

/** Below this size the slots are in a near cache already. */
const CACHED_BYTES: u32 = 65536;

/**
 * Writes the slot of each of up to CHUNK keys to `found`. A key that is marked in `leftOut`, or that finds no room,
 * gets the spare slot. Returns how many did.
 */
export function findSlots(spans: usize, count: u32, leftOut: usize, mostKeys: u32, keyRoom: u32, found: usize): u32 {
  loadKeys(spans, count);
  findHomes(count);
  const isLarge = u32(slotsEnd - slots) > CACHED_BYTES;
  if (isLarge) inline.always(touch(hashes + HOME, 4, count, 1));
  guessSlots(count, found);
  if (isLarge) inline.always(touch(found, 4, count, slotSize));
  const keys = lookups;
  let missed: u32 = 0;
  for (let listed = unsettled, end = listUnsettled(count, found); listed < end; listed += 4) {
    const offset = load<u32>(listed);
    if (load<u8>(leftOut + (offset >> 2))) continue;
    const head = load<u64>(keys + (offset << 2));
    const tail = load<u64>(keys + (offset << 2), 8);
    const home = load<u32>(hashes + offset, HOME);
    const hash = load<u32>(hashes + offset);
    const slot =
      tail === LONG_TAIL
        ? findLong(home, hash, head, spans + (offset << 1), mostKeys, keyRoom)
        : inline.always(findShort(home, hash, head, tail, mostKeys));
    store<u32>(found + offset, slot);
    missed += u32(slot === spareSlot);
  }
  return missed + spareLeftOut(count, leftOut, found);
}

/** Gives the spare slot to each key that is marked in `leftOut`. Returns how many are. */
function spareLeftOut(count: u32, leftOut: usize, found: usize): u32 {
  if (areAll(leftOut, count, 0)) return 0;
  let marked: u32 = 0;
  for (let key: u32 = 0; key < count; key++) {
    if (!load<u8>(leftOut + key)) continue;
    store<u32>(found + (key << 2), spareSlot);
    marked++;
  }
  return marked;
}

/** Writes the number of each of the slots in `found`, from 0, to `numbers`. Returns how many it did before the spare slot. */
export function numberSlots(found: usize, count: u32, numbers: usize): u32 {
  for (let key: u32 = 0; key < count; key++) {
    const slot: usize = load<u32>(found + (key << 2));
    if (slot === spareSlot) return key;
    store<u32>(numbers + (key << 2), u32(slot - slots) / slotSize);
  }
  return count;
}

export function slotAt(number: u32): usize {
  return slots + number * slotSize;
}
