// The options that the library's functions take. Each is a flag of the command line too.

import type { Writable } from 'node:stream';
import type { OutputOptions } from '../formats/output/output-spec.js';
import type { PartitionerName } from '../job/definition.js';
import type { SamplerName } from '../job/samplers.js';
import type { SplitOptions } from '../stages/split.js';
import type { Paths } from '../storage/inputs.js';
import type { DataError } from '../support/errors.js';
import type { Progress } from './stats.js';
import type { Pool } from './workers/pool.js';

export interface ResourceOptions {
  /** In bytes, or as `'64M'`. 256M by default, and at least 64K. */
  memory?: number | string | undefined;
  /** Where scratch files go. */
  tmpDir?: string | undefined;
  compressSpills?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

export interface StageOptions extends ResourceOptions, SplitOptions {
  /** For the last step. By default the job's own number, else 1. */
  reducers?: number | undefined;
  partitioner?: PartitionerName | undefined;
  /** For the random partitioner and the random sampler. */
  seed?: number | undefined;
  /** Each becomes a string in `context.params`. */
  params?: Readonly<Record<string, string | number | boolean | undefined>> | undefined;
  /** Each of the job's side inputs: a path, or the rows themselves. */
  sideInputs?: Readonly<Record<string, string | URL | readonly unknown[]>> | undefined;
  /** `false` turns the combiner off. */
  combiner?: boolean | undefined;
  /** Counts bad records instead of failing. `onBadRecord`, `rejects` and `maxBadRecords` imply it. */
  skipBadRecords?: boolean | undefined;
  /** Called in input order, and awaited. To stop the run, throw. */
  onBadRecord?: ((error: DataError) => unknown) | undefined;
  maxBadRecords?: number | undefined;
}

export interface EngineOptions extends StageOptions {
  /** Needs a job that is given by URL, path or name. 0 runs everything in the calling thread. */
  workers?: number | undefined;
  /** Workers that are running already, from `createPool`. */
  pool?: Pool | undefined;
  sampler?: SamplerName | undefined;
  sampleRate?: number | undefined;
  samples?: number | undefined;
  sampleSplits?: number | undefined;
  partitionFile?: string | undefined;
  savePartitionFile?: string | undefined;
  /** A file that gets each bad record as a line of JSON. */
  rejects?: string | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export interface RunJobOptions extends EngineOptions, OutputOptions {
  /** By name for a join. Side inputs may be named here too. */
  inputs: Paths | Readonly<Record<string, Paths>>;
  /** A directory for part files, or a stream, which is not ended. */
  output: string | URL | Writable;
  overwrite?: boolean | undefined;
  gzip?: boolean | undefined;
  /** Keeps finished work when the run is cut off, and uses what an earlier one kept. */
  resume?: boolean | undefined;
  /** Hears what the user should know at once, such as that kept work could not be used. */
  onNotice?: ((message: string) => void) | undefined;
}

/** What any way of running a job may be given, beside its inputs and its output. */
export type RunOptions = Omit<RunJobOptions, 'inputs' | 'output'> & Partial<Pick<RunToFileOptions, 'outputFile'>>;

export interface RunToFileOptions extends Omit<RunJobOptions, 'output'> {
  /** One file, whose name gives the format and says whether to compress. */
  outputFile: string | URL;
}
