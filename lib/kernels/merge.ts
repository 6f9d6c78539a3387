// A loser tree over cursors, each of which stands in a frame of sorted records.
// A cursor caches 15 bytes of its key and the key's length as two numbers, which settle most matches.

import { bigEndianHalves, compareBytes, copyRecord, firstLanes } from './bytes';
import { FINISHED, ORIGIN, OUTPUT_FULL, PARTITION, STARTS_GROUP } from './layouts';
import { blockOf, keyLength, recordSize, setWrittenEnd, sortKeyLength } from './record';

const CURSOR: u32 = 32;
const LOW = 8;
const RECORD = 16;
const FRAME_END = 20;
const CACHED_BYTES: u32 = 15;
const MORE: u64 = 16;

let cursors: usize = 0;
let tree: usize = 0;
let cursorCount: u32 = 0;
/** How many leading bytes all keys in the merge are known to share. */
let shared: u32 = 0;

function compareRecords(a: usize, b: usize, depth: u32): i32 {
  const from = PARTITION + depth;
  return inline.always(compareBytes(a + from, sortKeyLength(a) - depth, b + from, sortKeyLength(b) - depth));
}

function cacheKey(cursor: usize, record: usize): void {
  const remaining = sortKeyLength(record) - shared;
  const bytes = v128.and(
    v128.load(record + PARTITION + shared),
    inline.always(firstLanes(min(remaining, CACHED_BYTES))),
  );
  v128.store(cursor, i8x16.replace_lane(inline.always(bigEndianHalves(bytes)), 8, i8(min(u64(remaining), MORE))));
  store<u32>(cursor, record, RECORD);
}

function retire(cursor: usize): void {
  v128.store(cursor, i8x16.splat(-1));
  store<u32>(cursor, 0, RECORD);
}

/** Settles a match between equal cached keys: by the rest of the key, then the input block, then the run. */
function winsTie(a: usize, b: usize): bool {
  const first = load<u32>(a, RECORD);
  const second = load<u32>(b, RECORD);
  if (first === 0) return false;
  if ((load<u64>(a, LOW) & 0xff) === MORE) {
    const order = compareRecords(first, second, shared + CACHED_BYTES);
    if (order !== 0) return order < 0;
  }
  return blockOf(first) === blockOf(second) ? a < b : blockOf(first) < blockOf(second);
}

function wins(a: usize, b: usize): bool {
  const aHigh = load<u64>(a);
  const bHigh = load<u64>(b);
  const aLow = load<u64>(a, LOW);
  const bLow = load<u64>(b, LOW);
  if (((aHigh ^ bHigh) | (aLow ^ bLow)) === 0) return winsTie(a, b);
  return bool(i32(aHigh < bHigh) | (i32(aHigh === bHigh) & i32(aLow < bLow)));
}

/** The winner's key stays in registers, so no match has to wait for a load that depends on the match before. */
function replay(cursor: usize): usize {
  const nodes = tree;
  let winner = cursor;
  let high = load<u64>(cursor);
  let low = load<u64>(cursor, LOW);
  for (let node = (u32(cursor - cursors) / CURSOR + cursorCount) >> 1; node !== 0; node >>= 1) {
    const rival = load<u32>(nodes + (node << 2));
    const rivalHigh = load<u64>(rival);
    const rivalLow = load<u64>(rival, LOW);
    let loses = i32(rivalHigh < high) | (i32(rivalHigh === high) & i32(rivalLow < low));
    if (((rivalHigh ^ high) | (rivalLow ^ low)) === 0) loses = i32(winsTie(rival, winner));
    // A mask in place of a branch: who wins is a coin toss.
    const mask = -i64(u32(loses));
    const swap = (rival ^ u32(winner)) & u32(mask);
    store<u32>(nodes + (node << 2), rival ^ swap);
    winner ^= swap;
    high ^= (high ^ rivalHigh) & mask;
    low ^= (low ^ rivalLow) & mask;
  }
  return winner;
}

function playBelow(node: u32): usize {
  if (node >= cursorCount) return cursors + (node - cursorCount) * CURSOR;
  const left = playBelow(node * 2);
  const right = playBelow(node * 2 + 1);
  const leftWins = wins(left, right);
  store<u32>(tree + (node << 2), leftWins ? right : left);
  return leftWins ? left : right;
}

/** `at` needs MERGE_BYTES_PER_CURSOR for each cursor. */
export function openMerge(at: usize, count: u32, sharedBytes: u32): void {
  cursors = at;
  cursorCount = count;
  tree = at + count * CURSOR;
  shared = sharedBytes;
}

/** The first record of a frame that is not below `key`, or the frame's end. */
export function skipBelow(start: usize, end: usize, key: usize): usize {
  let record = start;
  while (record < end && compareRecords(record, key, 0) < 0) record += recordSize(record);
  return record;
}

/** Marks each record after the first whose sort key differs from the one before. Returns where the last group starts. */
export function markGroups(start: usize, end: usize): usize {
  let group = start;
  for (let record = start + recordSize(start); record < end; record += recordSize(record)) {
    if (keyLength(record) === keyLength(group) && inline.always(compareRecords(record, group, 0)) === 0) continue;
    store<u8>(record, load<u8>(record, ORIGIN) | STARTS_GROUP, ORIGIN);
    group = record;
  }
  return group;
}

/** The first record after `first` whose sort key does not start with the `length` bytes that its own does, or `end`. */
export function skipGroup(first: usize, end: usize, length: u32): usize {
  let record = first + recordSize(first);
  for (; record < end; record += recordSize(record)) {
    const shared = min(sortKeyLength(record), length);
    if (inline.always(compareBytes(first + PARTITION, length, record + PARTITION, shared)) !== 0) break;
  }
  return record;
}

/** Gives a cursor its next records. None retires it. */
export function loadCursor(index: u32, start: usize, end: usize): void {
  const cursor = cursors + index * CURSOR;
  store<u32>(cursor, end, FRAME_END);
  if (start === end) retire(cursor);
  else cacheKey(cursor, start);
}

export function startMerge(): void {
  store<u32>(tree, playBelow(1));
}

/** To be called once the cursor that `merge` asked for is loaded. */
export function resumeMerge(): void {
  store<u32>(tree, replay(load<u32>(tree)));
}

/** Copies records to `to` until they pass `limit`, none are left, or a cursor needs a frame: then returns its index. */
export function merge(to: usize, limit: usize): i32 {
  let at = to;
  let winner: usize = load<u32>(tree);
  let status = OUTPUT_FULL;
  while (at < limit) {
    const record = load<u32>(winner, RECORD);
    if (record === 0) {
      status = FINISHED;
      break;
    }
    const size = recordSize(record);
    inline.always(copyRecord(at, record, size));
    at += size;
    if (record + size === load<u32>(winner, FRAME_END)) {
      status = i32((winner - cursors) / CURSOR);
      break;
    }
    const key = v128.load(winner);
    inline.always(cacheKey(winner, record + size));
    // The same key from the same block wins every match again.
    const isRepeat = !v128.any_true(v128.xor(key, v128.load(winner))) && u64(load<u8>(winner, LOW)) !== MORE;
    if (!isRepeat || blockOf(record) !== blockOf(record + size)) winner = inline.always(replay(winner));
  }
  store<u32>(tree, winner);
  setWrittenEnd(at);
  return status;
}
