// The two ways to pick the next record among cursors: by bytes, in a kernel, and by a job's own order.

import type { Heap } from '../bytes/heap.js';
import { HEADER, PARTITION } from '../kernels/layouts.js';
import type { Cursor } from './cursor.js';
import { blockOf, type CustomOrder, keyEnd, recordEnd } from './record.js';

export interface Tournament {
  /** Copies the next records to `to` until they pass `limit` or none are left. Gives where they end. */
  play(to: number, limit: number): number;
}

/** Addresses of records whose sort keys bound a merge, or 0, and the length of the prefix that they share. */
export interface Bounds {
  from: number;
  to: number;
  shared: number;
}

export class KernelTournament implements Tournament {
  private readonly isCut: boolean[];

  constructor(
    private readonly heap: Heap,
    private readonly cursors: readonly Cursor[],
    state: number,
    private readonly bounds: Bounds,
  ) {
    this.isCut = cursors.map(() => false);
    heap.kernels.openMerge(state, cursors.length, bounds.shared);
    for (const index of cursors.keys()) this.load(index, bounds.from);
    heap.kernels.startMerge();
  }

  play(to: number, limit: number): number {
    const { kernels } = this.heap;
    for (let index = kernels.merge(to, limit); index >= 0; index = kernels.merge(kernels.writtenEnd(), limit)) {
      this.load(index, 0);
      kernels.resumeMerge();
    }
    return kernels.writtenEnd();
  }

  /** Gives a cursor its next records that are not below `from`, or retires it. */
  private load(index: number, from: number): void {
    const { kernels } = this.heap;
    const cursor = this.cursors[index]!;
    let [start, end] = [0, 0];
    while (start === end && !this.isCut[index] && cursor.next()) {
      start = from === 0 ? cursor.start : kernels.skipBelow(cursor.start, cursor.end, from);
      const mayPassBound = this.bounds.to !== 0 && cursor.position > cursor.part.likelyEnd;
      end = mayPassBound ? kernels.skipBelow(start, cursor.end, this.bounds.to) : cursor.end;
      this.isCut[index] = end < cursor.end;
    }
    kernels.loadCursor(index, start, end);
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
    let [low, high] = [0, queue.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.compare(contender, queue[middle]!) < 0) low = middle + 1;
      else high = middle;
    }
    queue.splice(low, 0, contender);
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
