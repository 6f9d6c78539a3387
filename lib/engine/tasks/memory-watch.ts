// Left to V8, a thread's heap grows to several times what is alive in it. That matters only when the process nears the
// memory that was promised.

import { getHeapStatistics } from 'node:v8';
import { emptyPool } from '../../bytes/pool.js';
import { KB, MB } from '../../bytes/size.js';
import { clock } from '../../support/clock.js';
import { collectGarbage } from '../../support/garbage.js';
import type { Scope } from '../../support/scope.js';

/** It acts from this far below the promise to this far above. Past that, the memory is the program's own. */
const [BELOW, ABOVE] = [32 * MB, 64 * MB];
/** The least growth of the heap that is worth a collection. */
const LEAST_GROWTH = 8 * MB;
const [CHECK_INTERVAL_MS, LONGEST_INTERVAL_MS] = [20, 500];
/** Far from the promise, it looks again before RSS could have got there at this rate. */
const FASTEST_GROWTH_PER_MS = 2 * MB;
/** After a collection it waits so many times as long as that took. */
const REST = 16;
/** It waits less when RSS is in the last of the room below the promise. */
const [SHORT_REST, LAST_ROOM] = [3, 20 * MB];

/** With the buffers and WebAssembly memories that its objects hold. */
function heapSize(): number {
  const { total_physical_size: objects, external_memory: buffers } = getHeapStatistics();
  return objects + buffers;
}

export class MemoryWatch {
  /** The least that the heap has held since the last collection. */
  private heapFloor = 0;
  private nextCheck = 0;
  private restsUntil = 0;

  constructor(private readonly promised: number) {}

  /** For a thread that has more to do than tasks. */
  checkUntilEnd(scope: Scope): void {
    let timer: NodeJS.Timeout;
    const checkAgain = (): void => {
      this.check();
      timer = setTimeout(checkAgain, Math.max(this.nextCheck - clock(), CHECK_INTERVAL_MS)).unref();
    };
    timer = setTimeout(checkAgain, CHECK_INTERVAL_MS).unref();
    scope.defer(() => clearTimeout(timer));
  }

  /** Cheap enough to be called after every block. */
  check(): void {
    const now = clock();
    if (now < this.nextCheck) return;
    // The peak is far cheaper to ask for than the present size.
    const room = this.promised - BELOW - process.resourceUsage().maxRSS * KB;
    this.nextCheck = now + Math.min(Math.max(room / FASTEST_GROWTH_PER_MS, CHECK_INTERVAL_MS), LONGEST_INTERVAL_MS);
    if (room > 0) return;
    if (this.heapFloor > 0) this.heapFloor = Math.min(this.heapFloor, heapSize());
    const excess = excessOver(this.promised);
    if (excess < -BELOW || excess > ABOVE || heapSize() < this.heapFloor + LEAST_GROWTH) return;
    if (now < this.restsUntil && (excess < -LAST_ROOM || excess > 0)) return;
    emptyPool();
    collectGarbage();
    this.heapFloor = heapSize();
    const took = clock() - now;
    [this.nextCheck, this.restsUntil] = [now + SHORT_REST * took, now + REST * took];
  }
}

/** How far RSS is above the promise. */
function excessOver(promised: number): number {
  try {
    return process.memoryUsage.rss() - promised;
  } catch {
    // Linux needs a descriptor to tell, and there may be none to spare.
    return -Infinity;
  }
}

export function isShortOfMemory(promised: number): boolean {
  return excessOver(promised) >= -BELOW;
}
