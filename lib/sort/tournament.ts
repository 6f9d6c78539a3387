// The two ways to pick the next record among cursors: by bytes, in a kernel, and by a job's own order.

import type { Heap } from '../bytes/heap.js';
import { HEADER, PARTITION } from '../kernels/layouts.js';
import type { Cursor, Window } from './cursor.js';
import { FRAGMENT, isLong, LongRecord } from './long-record.js';
import { blockOf, type CustomOrder, keyEnd, recordEnd } from './record.js';

export interface Tournament {
  /** Copies the next records to `to` until they pass `limit`, none are left or a long one is next. Gives where they end. */
  play(to: number, limit: number): number;
  /** The long record that follows those, if any. The next `play` goes on after it. */
  readonly longRecord?: LongRecord | undefined;
}

/** Addresses of records whose sort keys bound a merge, or 0, and the length of the prefix that they share. */
export interface Bounds {
  from: number;
  to: number;
  shared: number;
}

/** Puts an item into an array that is sorted with the least last. */
function insertSorted<Item>(items: Item[], item: Item, compare: (a: Item, b: Item) => number): void {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compare(item, items[middle]!) < 0) low = middle + 1;
    else high = middle;
  }
  items.splice(low, 0, item);
}

export class KernelTournament implements Tournament {
  private readonly isCut: boolean[];
  /** For each cursor, the long record that it stands on. */
  private readonly longRecords: (LongRecord | undefined)[];
  /** The cursors whose keys the kernel sees only in part, in their true order, the next last. */
  private readonly cutKeys: number[] = [];
  /** The cursor whose long record has won. */
  private longWinner: number | undefined;

  /** Long records are read through the `spare` windows. */
  constructor(
    private readonly heap: Heap,
    private readonly cursors: readonly Cursor[],
    state: number,
    private readonly bounds: Bounds,
    private readonly spare: readonly Window[],
  ) {
    this.isCut = cursors.map(() => false);
    this.longRecords = cursors.map(() => undefined);
    heap.kernels.openMerge(state, cursors.length, bounds.shared);
    for (const index of cursors.keys()) this.load(index, bounds.from);
    heap.kernels.startMerge();
  }

  get longRecord(): LongRecord | undefined {
    return this.longWinner === undefined ? undefined : this.longRecords[this.longWinner];
  }

  play(to: number, limit: number): number {
    const { kernels } = this.heap;
    if (this.longWinner !== undefined) {
      this.load(this.longWinner, 0);
      this.longWinner = undefined;
      // It need not be the cursor that the kernel chose, so every match is played again.
      kernels.startMerge();
    }
    for (let index = kernels.merge(to, limit); index >= 0; index = kernels.merge(kernels.writtenEnd(), limit)) {
      const longRecord = this.longRecords[index];
      if (longRecord) {
        this.longWinner = longRecord.isKeyCut ? this.cutKeys.pop() : index;
        // The kernel has copied the first fragment.
        return kernels.writtenEnd() - FRAGMENT;
      }
      this.load(index, 0);
      kernels.resumeMerge();
    }
    return kernels.writtenEnd();
  }

  /** Gives a cursor its next records that are not below `from`, or retires it. */
  private load(index: number, from: number): void {
    const { kernels } = this.heap;
    const { longRecords } = this;
    const cursor = this.cursors[index]!;
    let [start, end] = [0, 0];
    while (start === end && !this.isCut[index] && this.advance(index)) {
      start = from === 0 ? cursor.start : kernels.skipBelow(cursor.start, cursor.end, from);
      const mayPassBound = this.bounds.to !== 0 && cursor.position > cursor.part.likelyEnd;
      end = mayPassBound ? kernels.skipBelow(start, cursor.end, this.bounds.to) : cursor.end;
      this.isCut[index] = end < cursor.end;
    }
    kernels.loadCursor(index, start, end);
    if (start < end && longRecords[index]?.isKeyCut)
      insertSorted(this.cutKeys, index, (a, b) => longRecords[a]!.compare(longRecords[b]!) || a - b);
  }

  /** Moves a cursor to the next frame that starts with a record. */
  private advance(index: number): boolean {
    const { heap, longRecords } = this;
    const cursor = this.cursors[index]!;
    longRecords[index]?.skip();
    const hasFrame = cursor.next();
    longRecords[index] =
      hasFrame && isLong(heap.view, cursor.start) ? new LongRecord(heap, cursor, this.spare) : undefined;
    return hasFrame;
  }
}

interface Contender {
  cursor: Cursor;
  index: number;
  record: number;
  key: unknown;
}

export class CustomTournament implements Tournament {
  /** The players that have records left, the next last. */
  private readonly queue: Contender[] = [];

  constructor(
    private readonly heap: Heap,
    cursors: readonly Cursor[],
    private readonly order: CustomOrder,
  ) {
    for (const [index, cursor] of cursors.entries()) this.enter({ cursor, index, record: cursor.end, key: undefined });
  }

  play(to: number, limit: number): number {
    const { kernels, view } = this.heap;
    let at = to;
    while (at < limit && this.queue.length > 0) {
      const contender = this.queue.pop()!;
      const size = recordEnd(view, contender.record) - contender.record;
      kernels.copy(at, contender.record, size);
      at += size;
      contender.record += size;
      this.enter(contender);
    }
    return at;
  }

  private enter(contender: Contender): void {
    const { queue, heap } = this;
    if (contender.record === contender.cursor.end) {
      if (!contender.cursor.next()) return;
      contender.record = contender.cursor.start;
    }
    contender.key = this.order.read(heap.bytes, contender.record + HEADER, keyEnd(heap.view, contender.record));
    insertSorted(queue, contender, (a, b) => this.compare(a, b));
  }

  private compare(a: Contender, b: Contender): number {
    const { view } = this.heap;
    return (
      view.getUint16(a.record + PARTITION) - view.getUint16(b.record + PARTITION) ||
      this.order.compare(a.key, b.key) ||
      blockOf(view, a.record) - blockOf(view, b.record) ||
      a.index - b.index
    );
  }
}
