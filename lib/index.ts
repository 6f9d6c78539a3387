export type { RunJobOptions, StageOptions } from './engine/options.js';
export type { Progress, Stats } from './engine/stats.js';
export { createPool, type Pool } from './engine/workers/pool.js';
export * from './job/api.js';
export { type ExternalSortOptions, externalSort } from './runners/embed/external-sort.js';
export { type MapReduceOptions, mapReduce, type RecordStream } from './runners/embed/map-reduce.js';
export { type PartSink, type PartSinkOptions, partSink } from './runners/embed/part-sink.js';
export { type ReadJobOptions, type RecordReader, readJob } from './runners/embed/read-job.js';
export { runJob } from './runners/embed/run-job.js';
export {
  combineStage,
  formatStage,
  fromPairs,
  groupStage,
  mapStage,
  partitionStage,
  reduceStage,
  sortStage,
  splitStage,
  toPairs,
} from './runners/embed/stages.js';
export type { StageStream } from './runners/embed/standalone.js';
export type { Batch } from './stages/batch.js';
export type { Pair } from './stages/pairs.js';
