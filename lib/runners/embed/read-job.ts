import type { Readable } from 'node:stream';
import type { EngineOptions, RunJobOptions } from '../../engine/options.js';
import { checkSettings } from '../../engine/settings.js';
import type { Stats } from '../../engine/stats.js';
import type { Job } from '../../job/job.js';
import { UsageError } from '../../support/errors.js';
import type { Untyped } from '../../types/t.js';
import { runStream } from './map-reduce.js';
import { checkInputs, filesFor } from './run-job.js';

export interface ReadJobOptions extends EngineOptions, Pick<RunJobOptions, 'inputs'> {}

export interface RecordReader<Result = Untyped> extends Readable {
  /** Set before the stream ends. */
  stats: Stats | undefined;
  [Symbol.asyncIterator](): NodeJS.AsyncIterator<Result>;
  // As for RecordStream.
  [Symbol.asyncIterator]<Any>(): Any;
  [Symbol.asyncIterator](): NodeJS.AsyncIterator<Result>;
}

/** Runs a job over files, once the stream is read, and gives its records. */
export function readJob<Result = Untyped>(
  job: Job<never, Result> | URL | string,
  options: ReadJobOptions,
): RecordReader<Result> {
  if (options?.inputs === undefined) throw new UsageError('readJob: expected options with inputs');
  checkInputs(options.inputs);
  const shape = { isSource: true, signal: options.signal };
  return runStream<Result>(job, checkSettings(options, 'readJob'), shape, (loaded) => filesFor(loaded, options.inputs));
}
