import { Heap, HeapPlan } from '../bytes/heap.js';
import type { ReadingRoom } from '../formats/input/block-reader.js';
import { readingRoomSize } from '../formats/input/block-reader.js';
import type { TotalsPlan } from '../job/folds/totals-plan.js';
import type { Step } from '../job/job.js';
import type { Budget } from '../sort/budget.js';
import type { TotalsPlaces } from './combine/totals-places.js';
import { claimTotals } from './combine/totals-places.js';
import { claimPairs, PairVectors } from './pair-vectors.js';

/** One heap for a thread's input, pairs and table of totals, so that pairs reach the combiner without being copied. */
export class Workspace {
  readonly heap: Heap;
  readonly reading: ReadingRoom;
  readonly pairs: PairVectors;
  /** Where a map-only step writes its records. */
  readonly output: { start: number; end: number };
  readonly totals: TotalsPlaces | undefined;
  private users = 0;

  constructor(step: Step, budget: Budget, totals: TotalsPlan | undefined) {
    const plan = new HeapPlan();
    const [outputSize, readingSize] = [2 * budget.batch, readingRoomSize(budget.rangeBlock)];
    const [output, reading] = [plan.claim(outputSize), plan.claim(readingSize)];
    const pairs = claimPairs(plan, step, budget);
    this.totals = totals && claimTotals(plan, totals, pairs, budget);
    this.heap = Heap.lease('map', plan.end);
    this.output = { start: output, end: output + outputSize };
    this.reading = { heap: this.heap, start: reading, end: reading + readingSize, blockSize: budget.rangeBlock };
    this.pairs = new PairVectors(this.heap, pairs);
  }

  get isInUse(): boolean {
    return this.users > 0;
  }

  acquire(): this {
    this.users++;
    return this;
  }

  /** Only after work that has succeeded: otherwise a job's pending call might yet write to the heap. */
  release(): void {
    if (--this.users === 0) this.heap.release();
  }
}
