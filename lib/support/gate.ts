import { setImmediate } from 'node:timers/promises';
import { clock } from './clock.js';

/** Lets coroutines wait for a condition. Whoever may have changed it calls `open`. */
export class Gate {
  private waiting: (() => void)[] = [];

  async until(isMet: () => boolean): Promise<void> {
    while (!isMet()) await this.next();
  }

  /** Resolves at the next `open`. */
  next(): Promise<void> {
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  open(): void {
    const { waiting } = this;
    if (waiting.length === 0) return;
    this.waiting = [];
    for (const wake of waiting) wake();
  }
}

const LONGEST_BUSY_MS = 20;

let lastYield = 0;

export function isBusyTooLong(longest: number = LONGEST_BUSY_MS): boolean {
  return clock() - lastYield >= longest;
}

/** Lets timers, signals and other streams have a turn, if they have waited long. Promises alone would starve them. */
export async function yieldToEventLoop(longest: number = LONGEST_BUSY_MS): Promise<void> {
  if (!isBusyTooLong(longest)) return;
  await setImmediate();
  lastYield = clock();
}

/** Gives undefined if the promise takes longer. The wait alone keeps the process alive only if it `holds` it. */
export function orLate<T>(promise: Promise<T>, milliseconds: number, holds = false): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    // After a busy spell timers come first, so what has arrived meanwhile gets a turn.
    const timer = setTimeout(() => setImmediate().then(() => resolve(undefined)), milliseconds);
    if (!holds) timer.unref();
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
