// The memory in which kernels decode the pages of a row group. The next row group reuses it.

import { aligned, Heap, SLACK } from '../../../bytes/heap.js';
import { MB } from '../../../bytes/size.js';
import type { Region } from '../block.js';

/** V8 counts a heap whole, touched or not, and a larger one would bring on a full collection. */
const LEAST_HEAP = 8 * MB;

/** Where a region's bytes are in this heap. If they lie in another, they are copied to `spare`. */
export function addressIn(heap: Heap, region: Region, spare: number): number {
  if (region.heap === heap) return region.start;
  region.heap.bytes.copy(heap.bytes, spare, region.start, region.start + region.size);
  return spare;
}

export class PageMemory {
  private readonly heaps: Heap[] = [];
  private free = 0;

  /** The region has slack on both sides, and is the caller's until `release`. */
  claim(size: number): Region {
    if (!this.heaps.at(-1)?.holds(this.free + size)) {
      this.heaps.push(Heap.lease('rows', Math.max(SLACK + size, LEAST_HEAP)));
      this.free = SLACK;
    }
    const start = this.free;
    this.free = aligned(start + size + SLACK);
    return { heap: this.heaps.at(-1)!, start, size };
  }

  /** The first is released last, so that the next row group gets them in the same order. */
  release(): void {
    for (const heap of this.heaps.splice(0).reverse()) heap.release();
  }
}
