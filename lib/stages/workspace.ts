import { Heap, HeapPlan } from '../bytes/heap.js';
import type { ReadingRoom } from '../formats/input/block-reader.js';
import { readingRoomSize } from '../formats/input/block-reader.js';
import { type CombinerPlaces, claimCombiner, membersFor } from './combine/places.js';
import { claimPairs, PairVectors } from './pair-vectors.js';
import type { StepContext } from './step-context.js';

/** One heap for a thread's input, pairs and combiner, so that pairs reach the combiner without being copied. */
export class Workspace {
  readonly heap: Heap;
  readonly reading: ReadingRoom;
  readonly pairs: PairVectors;
  /** Where a map-only step writes its records. */
  readonly output: { start: number; end: number };
  readonly combiner: CombinerPlaces;
  private users = 0;

  constructor(stepContext: StepContext) {
    const { step, budget } = stepContext;
    const plan = new HeapPlan();
    const [outputSize, readingSize] = [2 * budget.batch, readingRoomSize(budget.rangeBlock)];
    const [output, reading] = [plan.claim(outputSize), plan.claim(readingSize)];
    const pairs = claimPairs(plan, step, budget, membersFor(stepContext));
    this.combiner = claimCombiner(plan, stepContext, pairs);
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
