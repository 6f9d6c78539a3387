// Settles everything about a run that does not depend on its input.

import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { TaskContext } from '../job/context.js';
import { type Job, MAX_REDUCERS } from '../job/job.js';
import { KeyOrder } from '../job/key-order.js';
import type { SideData } from '../job/lookup.js';
import { openSides } from '../job/lookup.js';
import { parsePoints } from '../job/partition-file.js';
import { choosePartitioning, type Partitioning } from '../job/partitioners.js';
import type { LoadedJob } from '../loader/load-job.js';
import { hasOwnFiles } from '../loader/own-files.js';
import { type Budget, divideMemory } from '../sort/budget.js';
import type { StepSettings } from '../stages/step-context.js';
import { fileFailure, UsageError } from '../support/errors.js';
import { option } from '../support/option-names.js';
import { type Settings, usualWorkers } from './settings.js';

export interface Plan extends LoadedJob {
  settings: Settings;
  /** How many to start if the input turns out to be large. */
  workers: number;
  budget: Budget;
  steps: StepSettings[];
  /** The last step's split points, where a file gives them. */
  points: Buffer[] | undefined;
}

async function readLines(file: string): Promise<string[]> {
  const { default: split2 } = await import('split2');
  const lines: string[] = [];
  try {
    await pipeline(createReadStream(file), split2(/\r\n?|\n/), async (source) => {
      for await (const line of source) lines.push(line);
    });
  } catch (error) {
    throw fileFailure(`read ${file}`, error);
  }
  return lines;
}

async function readPoints(file: string, job: Job, { params, asked }: Settings, side: SideData): Promise<Buffer[]> {
  const points = parsePoints(
    await readLines(file),
    new KeyOrder(job.steps.at(-1)!, new TaskContext(params, openSides(job.steps.at(-1)!, side))),
    file,
  );
  const reducers = points.length + 1;
  if (reducers > MAX_REDUCERS)
    throw new UsageError(`${file} has ${points.length} split points; the limit is ${MAX_REDUCERS - 1}`);
  // An empty file is what an empty input leaves, whatever the number of reducers.
  if (points.length > 0 && (asked.reducers ?? reducers) !== reducers) {
    throw new UsageError(
      `${file} has ${points.length} split points, which is for ${reducers} reducers, not ${asked.reducers}`,
    );
  }
  return points;
}

/** What the run asks for applies to the last step, whose partitions are the output's. */
export function stepSettings(job: Job, settings: Settings, budget: Budget, sides: readonly SideData[]): StepSettings[] {
  const { params, combiner, split, wantsTotalOrder } = settings;
  const asked: Partial<Partitioning> = { ...settings.asked };
  if (wantsTotalOrder) asked.partitioner ??= 'total-order';
  if (wantsTotalOrder && asked.partitioner !== 'total-order') {
    throw new UsageError(
      `samplers and partition files are for ${option('partitioner', 'total-order')}, not ${asked.partitioner}`,
    );
  }
  return job.steps.map((step, index) => ({
    partitioning: choosePartitioning(step, index === job.steps.length - 1 ? asked : {}, params),
    params,
    side: sides[index] ?? {},
    budget,
    formatOptions: split,
    combiner,
    seed: settings.sampling.seed,
    skipsBadRecords: settings.badRecords.skips,
    isFirst: index === 0,
  }));
}

export async function makePlan(loaded: LoadedJob, given: Settings, sides: SideData[]): Promise<Plan> {
  const { partitionFile } = given;
  const { job, source } = loaded;
  const points = partitionFile === undefined ? undefined : await readPoints(partitionFile, job, given, sides.at(-1)!);
  const settings = points
    ? { ...given, asked: { ...given.asked, reducers: given.asked.reducers ?? points.length + 1 } }
    : given;
  // A program that has bundled mrstream has no file for a worker to start from.
  const wanted = settings.pool ? Math.min(settings.workers ?? Infinity, settings.pool.workers) : settings.workers;
  const workers = source && (wanted || hasOwnFiles()) ? (wanted ?? usualWorkers(settings.memory)) : 0;
  if (settings.pool && !source)
    settings.warnings.push(
      'the pool was not used, because a job that is given as an object runs in the calling thread; give its URL',
    );
  const budget = divideMemory(settings.memory, workers);
  return { ...loaded, settings, workers, budget, steps: stepSettings(job, settings, budget, sides), points };
}
