import type { NamedType } from '../formats/column-type.js';
import type { Layout } from '../formats/input/block.js';
import { createSampler, type Sampler } from '../job/samplers.js';
import type { Run } from '../sort/run-store.js';
import type { StepSettings } from '../stages/step-context.js';
import { emptyRunCounters, type RunCounters } from './counters.js';
import type { Plan } from './plan.js';

/** How far a run has got, and all that it has learnt. Plain data, so that it can be resumed. */
export interface RunState {
  /** Tasks are numbered by these sizes, so a resumed run keeps them. */
  blockSize: number;
  rangeSize: number;
  /** The first input's. */
  layout: Layout | undefined;
  /** The columns of the Parquet inputs. The first of each name counts. */
  inputTypes: NamedType[];
  blocksDone: number;
  isMapped: boolean;
  /** The step that the runs belong to. */
  step: number;
  runs: Run[];
  rangesDone: number;
  /** Of the step's runs, for progress. */
  bytesReduced: number;
  tasksDone: number;
  recordsGiven: number;
  samplers: (Sampler | undefined)[];
  counts: RunCounters;
}

/** Whether the step's keys are sampled, to cut a total order. */
export function isSampled(
  { steps, points }: { steps: readonly StepSettings[]; points: unknown },
  step: number,
): boolean {
  const { partitioner, reducers } = steps[step]!.partitioning;
  return partitioner === 'total-order' && reducers > 1 && !(points && step === steps.length - 1);
}

export function freshState(plan: Plan, blockSize: number, files: number): RunState {
  const { steps, settings, budget } = plan;
  const samplers = steps.map((_, step) => (isSampled(plan, step) ? createSampler(settings.sampling) : undefined));
  const parts = steps.at(-1)!.partitioning.reducers || (steps.length === 1 ? Math.max(files, 1) : 1);
  const counts = emptyRunCounters(steps.length, parts);
  return {
    blockSize,
    rangeSize: budget.range,
    layout: undefined,
    inputTypes: [],
    blocksDone: 0,
    isMapped: false,
    step: 0,
    runs: [],
    rangesDone: 0,
    bytesReduced: 0,
    tasksDone: 0,
    recordsGiven: 0,
    samplers,
    counts,
  };
}

/** A sampler comes back from a checkpoint without its methods. */
export function resumedState(fresh: RunState, kept: RunState): RunState {
  kept.counts.steps[0]!.taskCounters.counters.set('resumedTasks', kept.tasksDone);
  const samplers = fresh.samplers.map((sampler, step) => sampler && Object.assign(sampler, kept.samplers[step]));
  return { ...kept, samplers };
}
