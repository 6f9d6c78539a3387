// What every way of running a job gives to `openRun`.

import type { Worker } from 'node:worker_threads';
import type { Output } from '../formats/output/output-buffer.js';
import type { LoadedJob } from '../loader/load-job.js';
import type { Source } from '../stages/split.js';
import type { InputFile } from '../storage/inputs.js';
import type { ByteWriter } from '../storage/stream-output.js';
import type { Plan } from './plan.js';
import type { RunState } from './run-state.js';
import type { Settings } from './settings.js';

export interface RunInputs {
  files: InputFile[];
  /** Inputs that are not files. */
  streams?: Source[];
  /** The paths of side inputs, by name, beside those in the options. */
  sidePaths: Record<string, string[]>;
  /** About the inputs, for the run's stats. */
  warnings?: string[];
}

/** Records are taken from the run as objects or as bytes, or else written to a directory, a file or a stream. */
export type RunOutput = 'objects' | 'bytes' | { directory: string } | { file: string } | { write: ByteWriter };

/** They are UTF-8, whatever the run's own are. */
export interface ReplacedSources {
  sources: Iterable<Source> | AsyncIterable<Source>;
  /** How many to read at once, each for a worker of its own. */
  lanes?: number;
}

/** Puts work before or after the engine, as child commands do. */
export interface RunExtension {
  /** `mayUseLanes` where it does not matter how the input is cut into sources, and every worker will start. */
  sources(sources: Source[], plan: Plan, mayUseLanes: boolean): ReplacedSources;
  /** Each output is valid until the next is asked for. */
  outputs(outputs: AsyncIterable<Output>, state: RunState, plan: Plan): AsyncIterable<Output>;
}

export interface RunRequest {
  loaded: LoadedJob;
  settings: Settings;
  inputs: RunInputs;
  output: RunOutput;

  /** Where the caller will write the stats. */
  statsFile?: string | undefined;
  /** What messages call an input that is no file. */
  streamName?: string | undefined;
  /** The least time between two calls of `onProgress`, in milliseconds. */
  progressInterval?: number;
  /** Gives a worker that waits for its setup, in place of one of the library's. */
  newWorker?: (() => Worker) | undefined;
  /** Whether the calling thread works in place of one of the workers. */
  takesTasks?: boolean | undefined;
  /** When the calling thread is to begin by itself, and be joined by workers only if the run turns out to be long. */
  beginsAlone?: 'always' | 'if small' | undefined;
  extension?: RunExtension | undefined;
  /** Awaited before a large record is read, where other runs share the memory. */
  beforeLarge?: (() => Promise<void>) | undefined;
}
