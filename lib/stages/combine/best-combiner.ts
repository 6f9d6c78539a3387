// Where only the first few records of each group are wanted, this drops the others before they are sorted.
// Each group has a binary heap of its best records so far, with the worst of them on top.

import { Heap, HeapPlan } from '../../bytes/heap.js';
import { Page } from '../../bytes/page.js';
import { Reader } from '../../bytes/reader.js';
import { valuesPassed } from '../../job/passing.js';
import { CELL, CHUNK, HEADER } from '../../kernels/layouts.js';
import { keyEnd, recordEnd } from '../../sort/record.js';
import type { Batch } from '../batch.js';
import { PairVectors } from '../pair-vectors.js';
import { PairWriter } from '../pair-writer.js';
import type { StepContext } from '../step-context.js';
import { Backoff } from './backoff.js';
import type { Combiner } from './combiner.js';
import { claimTable, KeyTable } from './key-table.js';

/** Before each held record is the index of its place in the heaps, or this once a better one has taken that. */
const DROPPED = -1;
const PLACE = 4;
/** So many bytes of a key are exact as a number. */
const PREFIX = 6;

/** Numbers that are in the order of the bytes from `start` on, but for ties. */
function prefixOf(view: DataView, start: number, end: number): number {
  if (end - start >= PREFIX) return view.getUint32(start) * 0x10000 + view.getUint16(start + 4);
  let prefix = 0;
  for (let at = start; at < start + PREFIX; at++) prefix = prefix * 256 + (at < end ? view.getUint8(at) : 0);
  return prefix;
}

/** How many records of each group are wanted, and whether the whole step is one such group. Undefined if all are. */
export function bestWanted({ step, settings }: StepContext): { most: number; isGrouped: boolean } | undefined {
  const { reducers, partitioner } = settings.partitioning;
  const passed = step.sameGroup || step.combine ? undefined : valuesPassed(step.reduce);
  if (passed !== undefined && passed < Infinity) return { most: passed, isGrouped: true };
  const isInKeyOrder = reducers === 1 || partitioner === 'total-order';
  return passed && isInKeyOrder && step.limit !== undefined ? { most: step.limit, isGrouped: false } : undefined;
}

export class BestCombiner implements Combiner {
  private readonly heap: Heap;
  private readonly table: KeyTable;
  private readonly backoff = new Backoff();
  private readonly reader = new Reader();
  private readonly incoming: number;
  private readonly numbers: number;
  /** The held records lie from `heldStart` to `heldEnd`, in the order that they came. */
  private readonly heldStart: number;
  private readonly heldLimit: number;
  private heldEnd: number;
  /** For each group, how many records it holds and then their addresses. */
  private readonly places: Int32Array;
  /** For each full group, the prefix of its worst key past the group's part. Most records lose to that alone, with no cache miss. */
  private readonly bounds: Float64Array;
  private groups = 0;
  private taken = 0;

  /** Whether the places for one group fit the budget. */
  static canHold({ budget }: StepContext, most: number): boolean {
    return most > 0 && 4 * (most + 1) <= budget.table / 4;
  }

  constructor(
    private readonly stepContext: StepContext,
    private readonly most: number,
    private readonly isGrouped: boolean,
  ) {
    const { table: size, batch } = stepContext.budget;
    const plan = new HeapPlan();
    const table = claimTable(plan, { size: size / 4, loan: 0, stateSize: CELL, stateWeight: 0, longestKey: 2 * batch });
    const places = plan.claim(size / 4);
    const bounds = plan.claim(size / 4);
    this.incoming = plan.claim(2 * batch);
    this.numbers = plan.claim(4 * CHUNK);
    this.heldStart = plan.claim(size + 4 * batch);
    this.heldLimit = this.heldStart + size;
    this.heldEnd = this.heldStart;
    this.heap = Heap.lease('table', plan.end);
    this.places = this.heap.words.subarray(places >> 2, (places + size / 4) >> 2);
    this.bounds = this.heap.floats.subarray(bounds >> 3, (bounds + size / 4) >> 3);
    this.table = new KeyTable(this.heap, table);
  }

  *add(pairs: PairVectors | Batch): Generator<Batch> {
    for (const batch of pairs instanceof PairVectors ? pairs.batches() : [pairs]) {
      if (this.backoff.resting <= 0 && batch.bytes.length <= 2 * this.stepContext.budget.batch) {
        yield* this.addRecords(batch.bytes);
        batch.release();
        continue;
      }
      // Equal keys have to reach the sort in the order that they came.
      yield* this.flush();
      this.backoff.resting -= batch.count;
      yield batch;
    }
  }

  *end(): Generator<Batch> {
    yield* this.flush();
    this.heap.release();
  }

  private *addRecords(records: Buffer): Generator<Batch> {
    this.heap.bytes.set(records, this.incoming);
    this.reader.on(new Page(this.heap.bytes, this.heap.kernels));
    const end = this.incoming + records.length;
    for (let record = this.absorb(this.incoming, end); record < end; record = this.absorb(record, end)) {
      if (this.heldEnd > this.heldLimit) {
        this.compact();
        if (2 * (this.heldEnd - this.heldStart) <= this.heldLimit - this.heldStart) continue;
      }
      yield* this.flush();
    }
  }

  /** Takes records until there is no room for one, or for its group. Gives the first that it left. */
  private absorb(start: number, end: number): number {
    const { view, words } = this.heap;
    const { places, bounds, most, isGrouped } = this;
    const spans = this.table.places.spans >> 2;
    let record = start;
    while (record < end) {
      const { count, isFull } = this.numberGroups(record, end);
      for (let index = 0; index < count; index++, record = recordEnd(view, record)) {
        const group = isGrouped ? words[(this.numbers >> 2) + index]! : 0;
        const first = group * (most + 1) + 1;
        if (this.heldEnd > this.heldLimit || first + most > places.length) return record;
        if (group >= this.groups) {
          places[first - 1] = 0;
          bounds[group] = Infinity;
          this.groups = group + 1;
        }
        this.taken++;
        const rest = (isGrouped ? words[spans + 2 * index + 1]! : record + HEADER) - record;
        if (prefixOf(view, record + rest, keyEnd(view, record)) > bounds[group]!) continue;
        if (places[first - 1]! === most && this.compareKeys(record, places[first]!) >= 0) continue;
        this.hold(record, first);
        if (places[first - 1]! === most)
          bounds[group] = prefixOf(view, places[first]! + rest, keyEnd(view, places[first]!));
      }
      if (isFull) break;
    }
    return record;
  }

  /** Numbers the groups of the next chunk of records, in the order that groups first come. */
  private numberGroups(start: number, end: number): { count: number; isFull: boolean } {
    const { kernels, words } = this.heap;
    const { spans, leftOut, found } = this.table.places;
    const count = kernels.decodePairs(start, end, CHUNK, 0, 0, spans, leftOut);
    if (!this.isGrouped) return { count, isFull: false };
    for (let span = spans >> 2; span < (spans >> 2) + 2 * count; span += 2) {
      this.stepContext.order.skipGroupKey(this.reader.span(words[span]!, words[span + 1]!));
      words[span + 1] = this.reader.at;
    }
    const known = this.table.size;
    this.table.findSlots(count);
    const numbered = kernels.numberSlots(found, count, known, this.numbers);
    return { count: numbered, isFull: numbered < count };
  }

  private compareKeys(a: number, b: number): number {
    const { bytes, view } = this.heap;
    const aLength = keyEnd(view, a) - a;
    const bLength = keyEnd(view, b) - b;
    for (let at = HEADER, shared = Math.min(aLength, bLength); at < shared; at++)
      if (bytes[a + at] !== bytes[b + at]) return bytes[a + at]! - bytes[b + at]!;
    return aLength - bLength;
  }

  /** Of equal keys, the one that came later is worse. */
  private isWorse(a: number, b: number): boolean {
    return (this.compareKeys(a, b) || a - b) > 0;
  }

  private put(record: number, place: number): void {
    this.places[place] = record;
    this.heap.view.setInt32(record - PLACE, place, true);
  }

  /** Adds a copy of the record to the heap that starts at `first`. In a full one, it takes the place of the worst. */
  private hold(incoming: number, first: number): void {
    const { places, most } = this;
    const { view, kernels } = this.heap;
    const record = this.heldEnd + PLACE;
    const size = recordEnd(view, incoming) - incoming;
    kernels.copy(record, incoming, size);
    this.heldEnd = record + size;
    let at = 0;
    if (places[first - 1]! < most) {
      for (
        at = places[first - 1]!++;
        at > 0 && this.isWorse(record, places[first + ((at - 1) >> 1)]!);
        at = (at - 1) >> 1
      )
        this.put(places[first + ((at - 1) >> 1)]!, first + at);
    } else {
      view.setInt32(places[first]! - PLACE, DROPPED, true);
      for (let child = 1; child < most; at = child, child = 2 * at + 1) {
        if (child + 1 < most && this.isWorse(places[first + child + 1]!, places[first + child]!)) child++;
        if (!this.isWorse(places[first + child]!, record)) break;
        this.put(places[first + child]!, first + at);
      }
    }
    this.put(record, first + at);
  }

  /** Closes the gaps that dropped records have left. */
  private compact(): void {
    const { view, bytes } = this.heap;
    let to = this.heldStart;
    for (let from = to, next = to; from < this.heldEnd; from = next) {
      const place = view.getInt32(from, true);
      next = recordEnd(view, from + PLACE);
      if (place === DROPPED) continue;
      if (to < from) bytes.copyWithin(to, from, next);
      this.places[place] = to + PLACE;
      to += next - from;
    }
    this.heldEnd = to;
  }

  private *flush(): Generator<Batch> {
    const { view, bytes } = this.heap;
    const { step, budget, context } = this.stepContext;
    if (this.taken === 0) return;
    const out = new PairWriter(step.key, step.value, budget.batch);
    let kept = 0;
    for (let at = this.heldStart, next = at; at < this.heldEnd; at = next) {
      next = recordEnd(view, at + PLACE);
      if (view.getInt32(at, true) !== DROPPED) out.append(bytes.subarray(at + PLACE, next), 1);
      if (!out.isFull && next < this.heldEnd) continue;
      kept += out.count;
      for (const batch of out.take()) yield Object.assign(batch, { isCombined: true });
    }
    context.record('combineInputRecords', this.taken);
    context.record('combineOutputRecords', kept);
    this.backoff.afterFlush(this.taken, kept);
    [this.heldEnd, this.groups, this.taken] = [this.heldStart, 0, 0];
    this.table.clear();
  }
}
