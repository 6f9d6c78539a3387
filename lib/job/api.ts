// The part of the public API that defines jobs. The built-in jobs use it.

export { Slice } from '../bytes/slice.js';
export {
  csv,
  type Format,
  type FormatOptions,
  jsonArray,
  jsonl,
  lines,
  parquet,
  pattern,
  tsv,
  verbatim,
} from '../formats/format.js';
export { DataError, JobError, RunError, UsageError } from '../support/errors.js';
export type { Digits } from '../types/numerals.js';
export { type Row, t } from '../types/t.js';
export type { Infer, Type } from '../types/type.js';
export type { Context, MapContext } from './context.js';
export type { Emit, Values } from './definition.js';
export { first, last, max, maxBy, min, minBy, top } from './folds/choices.js';
export { type FoldDefinition, fold } from './folds/custom.js';
export type { Fold } from './folds/fold.js';
export { distinct, median, percentile } from './folds/ranked.js';
export { folds } from './folds/several.js';
export { stddev, variance } from './folds/spread.js';
export { count, mean, sum } from './folds/totals.js';
export { defineJob, type Job } from './job.js';
export { type Lookup, lookup } from './lookup.js';
export { steps } from './steps.js';
