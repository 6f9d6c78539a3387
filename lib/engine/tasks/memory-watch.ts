// Left to V8, a thread's heap grows to several times what is alive in it. That matters only when the process nears the
// memory that was promised.

import { getHeapStatistics } from 'node:v8';
import { collectGarbage } from '../../bytes/garbage.js';
import { emptyPool } from '../../bytes/pool.js';
import { MB } from '../../bytes/size.js';

/** It acts from this far below the promise to this far above. Past that, the memory is the program's own. */
const [BELOW, ABOVE] = [32 * MB, 64 * MB];
/** The least growth of the heap that is worth a collection. */
const LEAST_GROWTH = 8 * MB;
const CHECK_INTERVAL_MS = 20;
/** After a collection it waits so many times as long as that took. */
const REST = 16;

export class MemoryWatch {
  private heapFloor = getHeapStatistics().total_physical_size;
  private nextCheck = 0;

  constructor(private readonly promised: number) {}

  /** Cheap enough to be called after every task. */
  check(): void {
    const now = performance.now();
    if (now < this.nextCheck) return;
    this.nextCheck = now + CHECK_INTERVAL_MS;
    if (getHeapStatistics().total_physical_size < this.heapFloor + LEAST_GROWTH) return;
    const excess = residentSize() - this.promised;
    if (excess < -BELOW || excess > ABOVE) return;
    emptyPool();
    collectGarbage();
    this.heapFloor = getHeapStatistics().total_physical_size;
    this.nextCheck = now + REST * (performance.now() - now);
  }
}

/** Linux needs a descriptor to tell, and there may be none to spare. */
function residentSize(): number {
  try {
    return process.memoryUsage.rss();
  } catch {
    return 0;
  }
}
