import { setImmediate } from 'node:timers/promises';
import type { LargeRecords } from '../../bytes/large-records.js';
import type { Budget } from '../../sort/budget.js';
import { collectGarbage, isWorthCollecting } from '../../support/garbage.js';
import { isShortOfMemory } from './memory-watch.js';

/** Only the oldest unfinished task of a run may hold a large record. That task waits for no other, so none is stuck. */
export class LargeRecordTurns implements LargeRecords {
  /** The size of the large records that this thread has had since it last collected garbage. */
  private uncollected = 0;

  /** `awaitTurn` resolves when all that this task and earlier ones have posted has been dealt with. */
  constructor(
    private readonly budget: Budget,
    private readonly awaitTurn: () => Promise<void>,
  ) {}

  get threshold(): number {
    return this.budget.largeRecord;
  }

  async admit(): Promise<void> {
    // The record before this one may still be passing through the later stages.
    await setImmediate();
    await this.awaitTurn();
    await this.letGo();
  }

  count(size: number): void {
    this.uncollected += size;
  }

  /** Frees the copies of earlier records, if memory is short. To be awaited before a task ends, and so passes the turn on. */
  async letGo(): Promise<void> {
    const { uncollected, budget } = this;
    if (uncollected < 2 * budget.largeRecord || !isShortOfMemory(budget.promised) || !isWorthCollecting(uncollected))
      return;
    // What a WeakRef points to stays alive until the event loop has turned.
    await setImmediate();
    collectGarbage();
    this.uncollected = 0;
  }
}
