// A stable most-significant-digit radix sort of records by their sort keys.
// It moves 16-byte entries: a prefix (seven key bytes from some depth, then how many remain, 8 for "more"),
// the record's address, and the four bytes after the prefix. Those settle most ties with no trip to the record.

import { compareBytes, copyRecord, MORE_BYTES, PREFIX_BYTES, prefixOf } from './bytes';
import { HEADER, PARTITION, SORT_ENTRY, SORT_ENTRY_ADDRESS } from './layouts';
import { recordSize, setWrittenEnd, sortKeyLength } from './record';
import { touch } from './touch';

const ENTRY: u32 = SORT_ENTRY;
const ADDRESS = SORT_ENTRY_ADDRESS;
const SEQUEL = ADDRESS + 4;
const SMALL_RANGE: u32 = 24 * ENTRY;
const BUCKETS: u32 = 256;
const RANGE: u32 = 12;
const STEPS_A_CALL = 64;
const TOUCHED_AT_ONCE: u32 = 64;
/** The processor foresees the rest of a longer record by itself. */
const LONGEST_TOUCH: u32 = 128;

let spareEntries: usize = 0;
let bucketEnds: usize = 0;
let stack: usize = 0;
let stackTop: usize = 0;

function loadPrefix(entry: usize, record: usize, depth: u32): void {
  const start = record + PARTITION + depth;
  const length = sortKeyLength(record) - depth;
  const sequel = inline.always(prefixOf(start + PREFIX_BYTES, length - min(length, PREFIX_BYTES)));
  store<u64>(entry, inline.always(prefixOf(start, length)));
  store<u32>(entry, u32(sequel >> 32), SEQUEL);
}

function sortsAfter(a: usize, b: usize, depth: u32): bool {
  const from = PARTITION + depth;
  return compareBytes(a + from, sortKeyLength(a) - depth, b + from, sortKeyLength(b) - depth) > 0;
}

function sortByPrefix(start: usize, end: usize): void {
  for (let next = start + ENTRY; next < end; next += ENTRY) {
    const entry = v128.load(next);
    const prefix = load<u64>(next);
    const sequel = load<u32>(next, SEQUEL);
    let at = next;
    for (; at > start; at -= ENTRY) {
      const before = load<u64>(at - ENTRY);
      if (before < prefix + u64(load<u32>(at - ENTRY, SEQUEL) <= sequel)) break;
      v128.store(at, v128.load(at - ENTRY));
    }
    v128.store(at, entry);
  }
}

function sortByKey(start: usize, end: usize, depth: u32): void {
  for (let next = start + ENTRY; next < end; next += ENTRY) {
    const record = load<u32>(next, ADDRESS);
    let at = next;
    for (; at > start && sortsAfter(load<u32>(at - ENTRY, ADDRESS), record, depth); at -= ENTRY)
      store<u32>(at, load<u32>(at - ENTRY, ADDRESS), ADDRESS);
    store<u32>(at, record, ADDRESS);
  }
}

/** Entries that tie get their next prefixes, all at once so that the cache misses overlap. Only a second tie compares keys. */
function insertionSort(start: usize, end: usize, depth: u32, isLastTry: bool = false): void {
  inline.always(sortByPrefix(start, end));
  for (let tie = start, after = tie; tie + ENTRY < end; tie = after) {
    const prefix = load<u64>(tie);
    const sequel = load<u32>(tie, SEQUEL);
    for (after = tie + ENTRY; after < end; after += ENTRY)
      if (((load<u64>(after) ^ prefix) | u64(load<u32>(after, SEQUEL) ^ sequel)) !== 0) break;
    if (after === tie + ENTRY || (prefix & 0xff) !== MORE_BYTES) continue;
    if (isLastTry) sortByKey(tie, after, depth + PREFIX_BYTES);
    else {
      loadPrefixes(tie, after, depth + PREFIX_BYTES);
      insertionSort(tie, after, depth + PREFIX_BYTES, true);
    }
  }
}

function differingBits(start: usize, end: usize): u64 {
  const first = load<u64>(start);
  let bits: u64 = 0;
  for (let at = start; at < end; at += ENTRY) bits |= load<u64>(at) ^ first;
  return bits;
}

/** How many bytes from `depth` on all the keys share, so that a long common prefix costs one pass. */
function sharedBytes(start: usize, end: usize, depth: u32): u32 {
  const first = load<u32>(start, ADDRESS);
  let shared = sortKeyLength(first) - depth;
  for (let at = start + ENTRY; at < end && shared !== 0; at += ENTRY) {
    const record = load<u32>(at, ADDRESS);
    shared = min(shared, sortKeyLength(record) - depth);
    for (let done: u32 = 0; done < shared; done += 16) {
      const offset = PARTITION + depth + done;
      const differing = i8x16.bitmask(i8x16.ne(v128.load(first + offset), v128.load(record + offset)));
      if (differing !== 0) shared = min(shared, done + ctz(differing));
    }
  }
  return shared;
}

function loadPrefixes(start: usize, end: usize, depth: u32): void {
  for (let at = start; at < end; at += ENTRY) inline.always(loadPrefix(at, load<u32>(at, ADDRESS), depth));
}

/** Orders a range by the eight bits at `shift`. Leaves each bucket's end, relative to `start`, in `counts`. */
function distribute(start: usize, end: usize, shift: u64, spare: usize, counts: usize): void {
  memory.fill(counts, 0, BUCKETS * 4);
  for (let at = start; at < end; at += ENTRY) {
    const count = counts + (usize((load<u64>(at) >> shift) & 0xff) << 2);
    store<u32>(count, load<u32>(count) + ENTRY);
  }
  let total: u32 = 0;
  for (let count = counts; count < counts + BUCKETS * 4; count += 4) {
    const size = load<u32>(count);
    store<u32>(count, total);
    total += size;
  }
  for (let at = start; at < end; at += ENTRY) {
    const count = counts + (usize((load<u64>(at) >> shift) & 0xff) << 2);
    const to = load<u32>(count);
    v128.store(spare + to, v128.load(at));
    store<u32>(count, to + ENTRY);
  }
  memory.copy(start, spare, end - start);
}

function pushRange(top: usize, start: usize, end: usize, depth: u32): usize {
  store<u32>(top, start);
  store<u32>(top, end, 4);
  store<u32>(top, depth, 8);
  return top + RANGE;
}

/** Starts to fill `entries` in key order. It needs 33 bytes a record from there on, and 2 KB more. */
export function openSort(firstRecord: usize, count: u32, entries: usize): void {
  spareEntries = entries + count * ENTRY;
  bucketEnds = spareEntries + count * ENTRY;
  stack = bucketEnds + BUCKETS * 4;
  // Most sorts are of one partition, whose number would waste two bytes of each prefix.
  let depth: u32 = HEADER - PARTITION;
  let otherPartitions: u32 = 0;
  let record = firstRecord;
  for (let at = entries; at < spareEntries; at += ENTRY) {
    inline.always(loadPrefix(at, record, depth));
    store<u32>(at, record, ADDRESS);
    otherPartitions |= load<u16>(record, PARTITION) ^ load<u16>(firstRecord, PARTITION);
    record += recordSize(record);
  }
  if (otherPartitions !== 0) {
    // The number's first byte is 0 up to 256 partitions.
    depth = u32((otherPartitions & 0xff) === 0);
    loadPrefixes(entries, spareEntries, depth);
  }
  stackTop = stack;
  if (count * ENTRY > SMALL_RANGE) stackTop = pushRange(stack, entries, spareEntries, depth);
  else insertionSort(entries, spareEntries, depth);
}

/** Says whether more is left. V8 never optimises a call that is under way, so one long call would run at a third of the speed. */
export function sortFurther(): bool {
  let top = stackTop;
  for (let steps = 0; steps < STEPS_A_CALL && top > stack; steps++) {
    top -= RANGE;
    const start = load<u32>(top);
    const end = load<u32>(top, 4);
    const depth = load<u32>(top, 8);
    const differing = differingBits(start, end);
    if (differing === 0) {
      if ((load<u64>(start) & 0xff) !== MORE_BYTES) continue;
      const deeper = depth + PREFIX_BYTES + sharedBytes(start, end, depth + PREFIX_BYTES);
      loadPrefixes(start, end, deeper);
      top = pushRange(top, start, end, deeper);
      continue;
    }
    distribute(start, end, u64(max<i64>(56 - i64(clz(differing)), 0)), spareEntries, bucketEnds);
    let bucket = start;
    for (let bucketEnd = bucketEnds; bucket < end; bucketEnd += 4) {
      const next = start + load<u32>(bucketEnd);
      if (next - bucket > SMALL_RANGE) top = pushRange(top, bucket, next, depth);
      else if (next - bucket > ENTRY) insertionSort(bucket, next, depth);
      bucket = next;
    }
  }
  stackTop = top;
  return top > stack;
}

/** Copies the entries' records to `to` until they pass `limit`. Returns the first entry not copied. */
export function gather(firstEntry: usize, end: usize, to: usize, limit: usize): usize {
  let at = to;
  let entry = firstEntry;
  while (entry < end && at < limit) {
    const count = min<u32>(u32(end - entry) / ENTRY, TOUCHED_AT_ONCE);
    // The first record's size is a guess for the others.
    inline.always(touch(entry + ADDRESS, ENTRY, count, min(recordSize(load<u32>(entry, ADDRESS)), LONGEST_TOUCH)));
    for (const stop = entry + count * ENTRY; entry < stop && at < limit; entry += ENTRY) {
      const record = load<u32>(entry, ADDRESS);
      const size = recordSize(record);
      inline.always(copyRecord(at, record, size));
      at += size;
    }
  }
  setWrittenEnd(at);
  return entry;
}
