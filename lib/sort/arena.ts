// Records are appended to one stretch of a heap, sorted there by address, and copied out once, as a run.

import { aligned, Heap, SLACK } from '../bytes/heap.js';
import { KB } from '../bytes/size.js';
import { HEADER, PARTITION, SORT_ENTRY, SORT_ENTRY_ADDRESS } from '../kernels/layouts.js';
import type { SortTools } from './merge.js';
import { type CustomOrder, keyEnd, recordEnd } from './record.js';
import type { Run } from './run-store.js';
import { RunWriter } from './run-writer.js';

// What the openSort kernel needs: entries and as much spare room, and a stack.

const BYTES_PER_RECORD = 2 * SORT_ENTRY + 1;
const FIXED_BYTES = 2 * KB + 4 * SLACK;
/** What a decoded key and its place in an array take. */
const BYTES_PER_DECODED_KEY = 160;

/** The memory that the radix sort needs for so many records, beside the records themselves. */
export function sortingRoom(count: number): number {
  return count * BYTES_PER_RECORD + FIXED_BYTES;
}

export class Arena {
  private heap: Heap | undefined;
  private size = 0;
  private count = 0;
  private largestBatch = 0;

  constructor(private readonly tools: SortTools) {}

  get isEmpty(): boolean {
    return this.count === 0;
  }

  /** The memory it would take with these records too. */
  neededWith(size: number, count: number): number {
    const decoded = this.tools.order ? this.size + size + (this.count + count) * BYTES_PER_DECODED_KEY : 0;
    // After sorting, the frame being copied out takes the place of the spare entries.
    const frame = this.tools.budget.frame + Math.max(this.largestBatch, size);
    return this.size + size + sortingRoom(this.count + count) + frame + decoded;
  }

  /** Unless the arena is empty, what it needs with these records must be within the budget. */
  add(records: Buffer, count: number): void {
    this.heap ??= Heap.lease('sort', Math.max(this.tools.budget.sort, this.neededWith(records.length, count)));
    this.heap.bytes.set(records, this.size);
    this.size += records.length;
    this.count += count;
    this.largestBatch = Math.max(this.largestBatch, records.length);
  }

  /** Leaves the arena empty. */
  toRun(): Run {
    const { store, budget, order } = this.tools;
    const heap = this.heap!;
    const entries = aligned(this.size + SLACK);
    const entriesEnd = entries + this.count * SORT_ENTRY;
    if (order) this.sortBy(order, heap, entries);
    else for (heap.kernels.openSort(0, this.count, entries); heap.kernels.sortFurther(); );
    const writer = new RunWriter(store, this.size, budget.frame);
    for (let entry = entries; entry < entriesEnd; ) {
      entry = heap.kernels.gather(entry, entriesEnd, entriesEnd, entriesEnd + budget.frame);
      const frame = { heap, start: entriesEnd, end: heap.kernels.writtenEnd() };
      // A job's own order needs whole keys.
      if (order) writer.addFrame(frame);
      else writer.addFragmenting(frame);
    }
    this.clear();
    return writer.finish();
  }

  clear(): void {
    this.heap?.release();
    this.heap = undefined;
    this.size = 0;
    this.count = 0;
    this.largestBatch = 0;
  }

  private sortBy(order: CustomOrder, { bytes, view }: Heap, entries: number): void {
    const records: { at: number; partition: number; key: unknown }[] = [];
    for (let at = 0; at < this.size; at = recordEnd(view, at)) {
      records.push({
        at,
        partition: view.getUint16(at + PARTITION),
        key: order.read(bytes, at + HEADER, keyEnd(view, at)),
      });
    }
    records.sort((a, b) => a.partition - b.partition || order.compare(a.key, b.key));
    for (const [index, { at }] of records.entries())
      view.setInt32(entries + index * SORT_ENTRY + SORT_ENTRY_ADDRESS, at, true);
  }
}
