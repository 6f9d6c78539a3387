import type { Transform } from 'node:stream';
import { MB } from '../../bytes/size.js';
import { withStream } from '../../engine/bind-inputs.js';
import { openRun } from '../../engine/open-run.js';
import type { EngineOptions } from '../../engine/options.js';
import type { RunInputs } from '../../engine/request.js';
import { checkSettings, LEAST_MEMORY, type Settings } from '../../engine/settings.js';
import type { Stats } from '../../engine/stats.js';
import { fromChunks } from '../../formats/input/byte-source.js';
import type { Job } from '../../job/job.js';
import { type JobReference, loadJob } from '../../loader/load-job.js';
import { divideMemory } from '../../sort/budget.js';
import type { StageShape } from '../../stages/stage.js';
import { Stage } from '../../stages/stage.js';
import type { Paths } from '../../storage/inputs.js';
import type { Scope } from '../../support/scope.js';
import type { Untyped } from '../../types/t.js';
import { writtenRows } from './written-rows.js';

const YOUNG_GENERATION = 48 * MB;

export interface MapReduceOptions extends EngineOptions {
  /** Whether what is written is rows, not bytes. */
  objectMode?: boolean | undefined;
  /** Files by name: side inputs, and all of a join's inputs but the one that the stream is. */
  inputs?: Readonly<Record<string, Paths>> | undefined;
}

/** A Transform that gives records. */
export interface RecordStream<Result = Untyped> extends Transform {
  /** Set before the stream ends. */
  stats: Stats | undefined;
  [Symbol.asyncIterator](): NodeJS.AsyncIterator<Result>;
  // Node's types let `pipeline()` take only streams of bytes or text. The generic overload passes that check, and the
  // last one is what TypeScript infers the records' type from.
  [Symbol.asyncIterator]<Any>(): Any;
  [Symbol.asyncIterator](): NodeJS.AsyncIterator<Result>;
}

/** A stream of objects grows the caller's young generation, which a library cannot cap. The budget makes room for it. */
function lessYoungGeneration(settings: Settings): Settings {
  const { memory } = settings;
  return { ...settings, memory: Math.max(memory - Math.min(Math.floor(memory / 2), YOUNG_GENERATION), LEAST_MEMORY) };
}

/** The records of a run, whose inputs may include what is written to the stream. */
export function runStream<Result>(
  job: JobReference,
  checked: Settings,
  shape: StageShape,
  inputsOf: (job: Job, written: AsyncIterable<unknown>) => RunInputs,
): RecordStream<Result> {
  const settings = lessYoungGeneration(checked);
  async function* records(written: AsyncIterable<unknown>, scope: Scope): AsyncGenerator<unknown[]> {
    const loaded = await loadJob(job, { cache: settings.pool?.jobCache });
    const run = await openRun({ loaded, settings, inputs: inputsOf(loaded.job, written), output: 'objects' }, scope);
    for await (const { objects } of run.outputs()) yield objects!;
    stream.stats = run.stats();
  }
  const stage = new Stage(records, { ...shape, gives: 'records', gather: divideMemory(settings.memory, 1).batch / 4 });
  const stream: RecordStream<Result> = Object.assign(stage, { stats: undefined });
  return stream;
}

/** `mapReduce`, with options that have been checked. */
export function recordStream<Result>(
  reference: JobReference,
  settings: Settings,
  { objectMode, inputs, signal }: MapReduceOptions,
): RecordStream<Result> {
  const shape = {
    takes: objectMode ? 'objects' : 'bytes',
    adviceForObjects: 'give objectMode: true to write rows',
    signal,
  } as const;
  return runStream(reference, settings, shape, (job, written) =>
    withStream(job, inputs, async (format) =>
      objectMode
        ? writtenRows(written as AsyncIterable<unknown[]>, format)
        : fromChunks(written as AsyncIterable<Buffer>),
    ),
  );
}

/** A whole job as one Transform: bytes or objects in, records out. Given the job's URL, it uses workers. */
export function mapReduce<Result = Untyped>(
  job: Job<never, Result> | URL | string,
  options: MapReduceOptions = {},
): RecordStream<Result> {
  return recordStream(job, checkSettings(options, 'mapReduce'), options);
}
