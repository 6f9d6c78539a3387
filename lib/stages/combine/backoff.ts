import type { RunStore } from '../../sort/run-store.js';

/** With fewer pairs than this for each key, hashing costs more than it saves. */
export const WORTHWHILE_RATIO = 1.5;
const FIRST_REST = 8;
const LONGEST_REST = 64;

/** Takes some of the memory for runs, for a combiner that has made so many pairs into so few. Says whether it did. */
export function borrow(store: RunStore, bytes: number, pairs: number, kept: number): boolean {
  return pairs >= WORTHWHILE_RATIO * kept && store.reserve(bytes) !== undefined;
}

/** Has a combiner stand aside while keys hardly repeat, for longer after each try that shows the same. */
export class Backoff {
  /** How many more pairs pass by untouched. */
  resting = 0;
  private factor = FIRST_REST;

  constructor(private readonly worthwhileRatio: number = WORTHWHILE_RATIO) {}

  afterFlush(pairs: number, keys: number): void {
    const isWorthwhile = pairs >= this.worthwhileRatio * keys;
    this.resting = isWorthwhile ? 0 : pairs * this.factor;
    this.factor = isWorthwhile ? FIRST_REST : Math.min(2 * this.factor, LONGEST_REST);
  }
}
