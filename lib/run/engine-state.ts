import type { Layout } from '../formats/block.js';
import { createSampler, type Sampler } from '../job/samplers.js';
import type { Run } from '../sort/run-store.js';
import { type Books, openBooks } from './books.js';
import type { Plan } from './plan.js';

/** How far a run has got, and all that it has learnt. Plain data, so that it can be resumed. */
export interface EngineState {
  /** Tasks are numbered by these sizes, so a resumed run keeps them. */
  blockSize: number;
  rangeSize: number;
  /** The first input's. */
  layout: Layout | undefined;
  blocksDone: number;
  isMapped: boolean;
  /** The step that the runs belong to. */
  step: number;
  runs: Run[];
  rangesDone: number;
  /** Of the step's runs, for progress. */
  bytesReduced: number;
  tasksDone: number;
  samplers: (Sampler | undefined)[];
  books: Books;
}

export function freshState({ steps, settings, points, budget }: Plan, blockSize: number, files: number): EngineState {
  const samplers = steps.map(({ partitioning }, index) => {
    const isSampled =
      partitioning.partitioner === 'total-order' &&
      partitioning.reducers > 1 &&
      !(points && index === steps.length - 1);
    return isSampled ? createSampler(settings.sampling) : undefined;
  });
  const parts = steps.at(-1)!.partitioning.reducers || (steps.length === 1 ? Math.max(files, 1) : 1);
  const books = openBooks(steps.length, parts);
  return {
    blockSize,
    rangeSize: budget.range,
    layout: undefined,
    blocksDone: 0,
    isMapped: false,
    step: 0,
    runs: [],
    rangesDone: 0,
    bytesReduced: 0,
    tasksDone: 0,
    samplers,
    books,
  };
}

/** A sampler comes back from a checkpoint without its methods. */
export function resumedState(fresh: EngineState, kept: EngineState): EngineState {
  kept.books.steps[0]!.tallies.counters.set('resumedTasks', kept.tasksDone);
  const samplers = fresh.samplers.map((sampler, step) => sampler && Object.assign(sampler, kept.samplers[step]));
  return { ...kept, samplers };
}
