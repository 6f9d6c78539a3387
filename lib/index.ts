export { type ExternalSortOptions, externalSort } from './embed/external-sort.js';
export { type MapReduceOptions, mapReduce, type RecordStream } from './embed/map-reduce.js';
export { runJob } from './embed/run-job.js';
export {
  combineStage,
  formatStage,
  fromPairs,
  groupStage,
  mapStage,
  partitionStage,
  reduceStage,
  type StageStream,
  sortStage,
  splitStage,
  toPairs,
} from './embed/stages.js';
export * from './job/api.js';
export type { RunJobOptions, StageOptions } from './run/options.js';
export type { Progress, Stats } from './run/stats.js';
export type { Batch } from './stages/batch.js';
export type { Pair } from './stages/pairs.js';
