// The two kinds of task, each a chain of the stages that the package exports. Every runner builds its tasks here.

import type { Duplex } from 'node:stream';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { chain } from 'stream-chain';
import { combineStage } from '../../stages/combine/combine.js';
import { groupStage } from '../../stages/group.js';
import type { MapListener } from '../../stages/map/map.js';
import { mapStage } from '../../stages/map/map.js';
import { partitionStage } from '../../stages/partition.js';
import type { ReduceOptions } from '../../stages/reduce/reduce.js';
import { reduceStage } from '../../stages/reduce/reduce.js';
import { type MergeListener, mergeStage, sortStage, spillStage } from '../../stages/sort.js';
import type { StepContext } from '../../stages/step-context.js';

/** Blocks and batches are large, so no more than one waits between two stages. */
const ONE_AT_A_TIME = { highWaterMark: 1 };

/** Blocks in. It ends in sorted runs, or in partitioned batches. A map-only step ends with its map stage. */
export function mapPipeline(step: StepContext, listener: MapListener, ending: 'runs' | 'batches'): Duplex {
  const map = mapStage(step, { ...listener, lendsVectors: true });
  if (step.step.reducers === 0) return chain([map], ONE_AT_A_TIME);
  const spill = ending === 'runs' ? [spillStage(step)] : [];
  return chain([map, combineStage(step), partitionStage(step), ...spill], ONE_AT_A_TIME);
}

/** Output out. With `merging`, it takes ranges of sorted runs. Without, it takes batches and sorts them first. */
export function reducePipeline(step: StepContext, options: ReduceOptions, merging?: MergeListener): Duplex {
  const sort = merging ? mergeStage(step, merging) : sortStage(step);
  return chain([sort, groupStage(step), reduceStage(step, options)], ONE_AT_A_TIME);
}

/** Runs a pipeline on some input, and gives what comes out. */
export function through<Out>(
  input: Iterable<unknown> | AsyncIterable<unknown>,
  stages: Duplex,
  signal?: AbortSignal,
): AsyncIterable<Out> {
  // A failure reaches the caller through `stages`.
  pipeline(Readable.from(input, ONE_AT_A_TIME), stages, signal ? { signal } : {}).catch((error) =>
    stages.destroy(error),
  );
  return stages;
}
