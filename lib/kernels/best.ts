// Keeps the best few records of each group. Held records lie one after another, in the order that they came.
// A group's slot in the table leads to a binary heap of entries for its records, with the worst of them on top.
// Records are ordered by their keys, or else by ranks. A rank is held at the end of its record's value, before its length.

import { compareBytes, copy, MORE_BYTES, prefixOf } from './bytes';
import { BEST_ENTRY, BY_KEY, BY_LATEST_RANK, CELL, HEADER, SLOT_KEY, VALUE_LENGTH } from './layouts';
import { keyLength, recordSize, setWrittenEnd } from './record';
import { spareSlot } from './table';

/** Once the group is full: the inverted prefix of its worst key. Most pairs lose to that alone. */
const BOUND = SLOT_KEY;
const SIZE = SLOT_KEY + 8;
const ENTRIES = SLOT_KEY + 12;

/** An entry is the prefix of the key past its group's part, and then the record's address. */
const ENTRY: u32 = BEST_ENTRY;
const ADDRESS = 8;

/** Before each held record is a word: DROPPED, UNRANKED or, for the time of a sweep, the address of its entry. */
const MARK: u32 = 4;
const DROPPED: u32 = 0;
const UNRANKED: u32 = 1;

const RANK_LENGTH: u32 = 4;

let most: u32 = 0;
let order = BY_KEY;
let entriesStart: usize = 0;
let entriesAt: usize = 0;
let entriesEnd: usize = 0;
let heldStart: usize = 0;
let heldEnd: usize = 0;
let taken: usize = 0;

/** The table must be empty. */
export function openBest(wanted: u32, orderedBy: i32, entries: usize, entriesLimit: usize, held: usize): void {
  most = wanted;
  order = orderedBy;
  entriesStart = entries;
  entriesAt = entries;
  entriesEnd = entriesLimit;
  heldStart = held;
  heldEnd = held;
  taken = held;
}

export function heldSize(): u32 {
  return u32(heldEnd - heldStart);
}

function mayBeat(prefix: u64, slot: usize): bool {
  const mayWinTie = u64((prefix & 0xff) === MORE_BYTES) | u64(order === BY_LATEST_RANK);
  return prefix < ~load<u64>(slot, BOUND) + mayWinTie || load<u64>(slot, BOUND) === 0;
}

/**
 * Lists the pairs of a chunk that may be among their groups' best, and returns how many. `rests` are the spans of their
 * ranks, or of their keys past the groups' parts. It closes up `found` and `rests` to match the list.
 */
export function listContenders(found: usize, rests: usize, count: u32, list: usize): u32 {
  let listed: u32 = 0;
  for (let pair: u32 = 0; pair < count; pair++) {
    const slot: usize = load<u32>(found + (pair << 2));
    const start = load<u32>(rests + pair * CELL);
    const prefix = inline.always(prefixOf(start, load<u32>(rests + pair * CELL, 4) - start));
    store<u32>(list + (listed << 2), pair);
    store<u32>(found + (listed << 2), slot);
    store<u64>(rests + listed * CELL, load<u64>(rests + pair * CELL));
    listed += u32(slot === spareSlot || inline.always(mayBeat(prefix, slot)));
  }
  return listed;
}

function rankLength(record: usize): u32 {
  return load<u32>(record + recordSize(record) - RANK_LENGTH);
}

function rankStart(record: usize): usize {
  return record + recordSize(record) - RANK_LENGTH - rankLength(record);
}

function compareHeld(a: usize, b: usize): i32 {
  if (order === BY_KEY) return compareBytes(a + HEADER, keyLength(a), b + HEADER, keyLength(b));
  return compareBytes(rankStart(a), rankLength(a), rankStart(b), rankLength(b));
}

/** Whether a record is worse than that of an entry. Of equals, the one that came later is, unless the latest is wanted. */
function isWorse(prefix: u64, record: usize, entry: usize): bool {
  if (prefix !== load<u64>(entry)) return prefix > load<u64>(entry);
  const other: usize = load<u32>(entry, ADDRESS);
  const sign = (prefix & 0xff) === MORE_BYTES ? compareHeld(record, other) : 0;
  if (sign !== 0) return sign > 0;
  return order === BY_LATEST_RANK ? record < other : record > other;
}

function put(entry: usize, prefix: u64, record: usize): void {
  store<u64>(entry, prefix);
  store<u32>(entry, record, ADDRESS);
}

function move(to: usize, from: usize): void {
  inline.always(put(to, load<u64>(from), load<u32>(from, ADDRESS)));
}

function addEntry(top: usize, size: u32, prefix: u64, record: usize): void {
  let at = size;
  for (; at > 0 && isWorse(prefix, record, top + ((at - 1) >> 1) * ENTRY); at = (at - 1) >> 1)
    move(top + at * ENTRY, top + ((at - 1) >> 1) * ENTRY);
  put(top + at * ENTRY, prefix, record);
}

function replaceWorst(top: usize, prefix: u64, record: usize): void {
  let at: u32 = 0;
  for (let child: u32 = 1; child < most; child = 2 * at + 1) {
    const left = top + child * ENTRY;
    if (child + 1 < most && isWorse(load<u64>(left + ENTRY), load<u32>(left + ENTRY, ADDRESS), left)) child++;
    if (isWorse(prefix, record, top + child * ENTRY)) break;
    move(top + at * ENTRY, top + child * ENTRY);
    at = child;
  }
  put(top + at * ENTRY, prefix, record);
}

/** Gives a group its entries when it first comes. Says whether it has them. */
function hasEntries(slot: usize): bool {
  if (slot === spareSlot) return false;
  if (load<u32>(slot, ENTRIES) !== 0) return true;
  if (entriesAt + most * ENTRY > entriesEnd) return false;
  store<u32>(slot, entriesAt, ENTRIES);
  memory.fill(entriesAt, 0, most * ENTRY);
  entriesAt += most * ENTRY;
  return true;
}

/** Says whether the record is among its group's best so far. */
function compete(slot: usize, record: usize, prefix: u64): bool {
  const top: usize = load<u32>(slot, ENTRIES);
  const size = load<u32>(slot, SIZE);
  if (size < most) {
    addEntry(top, size, prefix, record);
    store<u32>(slot, size + 1, SIZE);
  } else if (isWorse(prefix, record, top)) return false;
  else replaceWorst(top, prefix, record);
  if (size + 1 >= most) store<u64>(slot, ~load<u64>(top), BOUND);
  return true;
}

function appendRank(record: usize, start: usize, length: u32): void {
  const end = record + recordSize(record);
  inline.always(copy(end, start, length));
  store<u32>(end + length, length);
  store<u32>(record, load<u32>(record, VALUE_LENGTH) + length + RANK_LENGTH, VALUE_LENGTH);
}

/**
 * Holds those of the records that are among their groups' best, given their slots and their `rests`.
 * One whose group has no room is held whatever its key, as are all if there is no `found`. Returns how many were.
 */
export function holdRecords(start: usize, end: usize, found: usize, rests: usize): u32 {
  let unranked: u32 = 0;
  for (let from = start, index: u32 = 0; from < end; from += recordSize(from), index++) {
    const record = heldEnd + MARK;
    const slot: usize = found === 0 ? spareSlot : load<u32>(found + (index << 2));
    const isRanked = inline.always(hasEntries(slot));
    const rest = load<u32>(rests + index * CELL);
    const length = load<u32>(rests + index * CELL, 4) - rest;
    store<u32>(heldEnd, isRanked ? DROPPED : UNRANKED);
    inline.always(copy(record, from, recordSize(from)));
    if (order !== BY_KEY) inline.always(appendRank(record, rest, length));
    unranked += u32(!isRanked);
    if (!isRanked || compete(slot, record, inline.always(prefixOf(rest, length))))
      heldEnd = record + recordSize(record);
  }
  return unranked;
}

/** Closes the gaps of the records that better ones have replaced. */
export function sweepHeld(): void {
  for (let entry = entriesStart; entry < entriesAt; entry += ENTRY)
    if (load<u32>(entry, ADDRESS) !== 0) store<u32>(load<u32>(entry, ADDRESS) - MARK, entry);
  let to = heldStart;
  for (let from = heldStart, size: u32 = 0; from < heldEnd; from += size) {
    const mark = load<u32>(from);
    size = MARK + recordSize(from + MARK);
    if (mark === DROPPED) continue;
    memory.copy(to, from, size);
    if (mark !== UNRANKED) {
      store<u32>(to, DROPPED);
      store<u32>(mark, to + MARK, ADDRESS);
    }
    to += size;
  }
  heldEnd = to;
}

/** After a sweep: copies held records to `to` until they pass `limit`, going on from the last call. Returns how many. */
export function takeHeld(to: usize, limit: usize): u32 {
  let at = to;
  let count: u32 = 0;
  for (; taken < heldEnd && at < limit; count++) {
    const size = recordSize(taken + MARK);
    const added = order === BY_KEY ? 0 : rankLength(taken + MARK) + RANK_LENGTH;
    inline.always(copy(at, taken + MARK, size - added));
    store<u32>(at, load<u32>(at, VALUE_LENGTH) - added, VALUE_LENGTH);
    at += size - added;
    taken += MARK + size;
  }
  setWrittenEnd(at);
  return count;
}
