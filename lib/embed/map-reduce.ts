import type { Transform } from 'node:stream';
import { MB } from '../bytes/size.js';
import { UsageError } from '../errors.js';
import { fromChunks } from '../formats/byte-source.js';
import type { Job } from '../job/job.js';
import { bookOutput, statsOf } from '../run/books.js';
import { Crew } from '../run/crew.js';
import { Engine } from '../run/engine.js';
import { freshState } from '../run/engine-state.js';
import { bindInputs, counting, fileSources, listFiles } from '../run/inputs.js';
import { type JobReference, loadJob } from '../run/load-job.js';
import { Meter } from '../run/meter.js';
import type { EngineOptions, Paths } from '../run/options.js';
import { keepRejects, preparePlan } from '../run/prepare.js';
import { openScratch } from '../run/scratch-space.js';
import { checkSettings, LEAST_MEMORY, type Settings } from '../run/settings.js';
import type { Stats } from '../run/stats.js';
import { divideMemory } from '../sort/budget.js';
import type { Scope } from '../stages/scope.js';
import { type Source, splitting } from '../stages/split.js';
import { Stage } from '../stages/stage.js';
import type { Untyped } from '../types/t.js';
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
}

interface Embedding {
  reference: JobReference;
  options: MapReduceOptions;
  settings: Settings;
  onStats(stats: Stats): void;
}

/** A stream of objects grows the caller's young generation, which a library cannot cap. The budget makes room for it. */
function lessYoungGeneration(settings: Settings): Settings {
  const { memory } = settings;
  return { ...settings, memory: Math.max(memory - Math.min(Math.floor(memory / 2), YOUNG_GENERATION), LEAST_MEMORY) };
}

async function* records(
  { reference, options, settings, onStats }: Embedding,
  written: AsyncIterable<unknown>,
  scope: Scope,
): AsyncGenerator<unknown[]> {
  const loaded = await loadJob(reference);
  const { paths, sidePaths } = bindInputs(loaded.job, undefined, options.inputs ?? {});
  const input = paths.indexOf(undefined);
  if (input < 0) throw new UsageError("inputs: leave out the one of the join's inputs that the stream is");
  const plan = await preparePlan(loaded, settings, options, sidePaths, scope);
  // In one thread, records that are made ahead of the reader gain nothing, and live to reach the old generation.
  if (plan.workers === 0) plan.budget.range = plan.budget.batch / 4;
  const meter = new Meter(plan.steps.length, options.onProgress);
  const formats = plan.job.steps[0]!.inputs.map(({ format }) => format);
  const open: Source['open'] = async () =>
    options.objectMode
      ? writtenRows(written as AsyncIterable<unknown[]>, formats[input]!)
      : counting(fromChunks(written as AsyncIterable<Buffer>), meter.advance);
  const files = fileSources(listFiles(paths.map((ofInput) => ofInput ?? [])), scope, meter.advance);
  const sources = [...files, { input, file: undefined, open }].sort((a, b) => a.input - b.input);

  const state = freshState(plan, plan.budget.block, sources.length);
  keepRejects(plan, options.rejects, 0, scope);
  const crew = new Crew(plan, openScratch(settings.tmpDir, scope), scope);
  const engine = new Engine({
    plan,
    state,
    crew,
    meter,
    specFor: () => undefined,
    savePartitionFile: options.savePartitionFile,
  });
  for await (const output of engine.run(splitting(sources, formats, settings.split, state.blockSize), undefined)) {
    bookOutput(state.books, output);
    yield output.objects!;
  }
  onStats(statsOf(state.books, meter.finish()));
}

/** A whole job as one Transform: bytes or objects in, records out. Given the job's URL, it uses workers. */
export function mapReduce<Result = Untyped>(
  job: Job<never, Result> | URL | string,
  options: MapReduceOptions = {},
): RecordStream<Result> {
  const settings = lessYoungGeneration(checkSettings(options));
  const onStats = (stats: Stats): void => {
    stream.stats = stats;
  };
  const stage = new Stage((written, scope) => records({ reference: job, options, settings, onStats }, written, scope), {
    takes: options.objectMode ? 'objects' : 'bytes',
    adviceForObjects: 'give objectMode: true to write rows',
    gives: 'records',
    gather: divideMemory(settings.memory, 1).batch / 4,
    signal: options.signal,
  });
  const stream: RecordStream<Result> = Object.assign(stage, { stats: undefined });
  return stream;
}
