// Only the collector can free a heap or a string, and V8 lets several large ones pile up before it runs.

import { getHeapStatistics } from 'node:v8';

/** No machine can give this many bytes. */
const UNOBTAINABLE = 2 ** 52;

/** V8 collects all garbage before it refuses an allocation. That is the only way to ask for it that needs no flag. */
export function collectGarbage(): void {
  try {
    new ArrayBuffer(UNOBTAINABLE);
  } catch {
    // The refusal is expected.
  }
}

/** A collection takes time in proportion to the objects that are alive, so it must free a fair share of as much. */
export function isWorthCollecting(garbage: number): boolean {
  return 16 * garbage >= getHeapStatistics().used_heap_size;
}
