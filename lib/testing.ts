// mrstream/testing: helpers for a job's own tests.

import { bindInputs, inputsAt, withStream } from './engine/bind-inputs.js';
import { openRun } from './engine/open-run.js';
import type { RunInputs } from './engine/request.js';
import { checkSettings } from './engine/settings.js';
import type { Format } from './formats/format.js';
import { fromChunks } from './formats/input/byte-source.js';
import { isPlainObject } from './formats/output/record-shape.js';
import type { Job } from './job/job.js';
import { type JobReference, loadJob } from './loader/load-job.js';
import { type CheckReport, check } from './runners/check/check.js';
import type { MapReduceOptions } from './runners/embed/map-reduce.js';
import { runStream } from './runners/embed/map-reduce.js';
import { writtenRows } from './runners/embed/written-rows.js';
import type { Source } from './stages/split.js';
import { show, UsageError } from './support/errors.js';
import { scoped } from './support/scope.js';
import type { Untyped } from './types/t.js';

export type { CheckReport } from './runners/check/check.js';
export type { Finding } from './runners/check/finding.js';

/** The contents of a file, or rows. */
export type TestInput = string | Uint8Array | Iterable<unknown> | AsyncIterable<unknown>;
/** For a join, an object with one for each input's name. */
export type TestInputs = TestInput | Readonly<Record<string, TestInput>>;
export type TestOptions = Omit<MapReduceOptions, 'objectMode'>;

const ROWS_AT_ONCE = 256;

function isContents(input: TestInput): input is string | Uint8Array {
  return typeof input === 'string' || input instanceof Uint8Array;
}

function isByName(input: TestInputs): input is Readonly<Record<string, TestInput>> {
  return isPlainObject(input) && !(Symbol.iterator in input) && !(Symbol.asyncIterator in input);
}

/** Rows in arrays of up to `size`. */
async function* inArrays(rows: Iterable<unknown> | AsyncIterable<unknown>, size: number): AsyncGenerator<unknown[]> {
  let array: unknown[] = [];
  for await (const row of rows) {
    if (array.push(row) < size) continue;
    yield array;
    array = [];
  }
  if (array.length > 0) yield array;
}

function inputsOf(job: Job, given: TestInputs, { inputs: paths = {} }: TestOptions, rowsAtOnce: number): RunInputs {
  const open = async (input: TestInput, format: Format): ReturnType<Source['open']> =>
    isContents(input) ? fromChunks([Buffer.from(input)]) : writtenRows(inArrays(input, rowsAtOnce), format);
  if (!isByName(given)) return withStream(job, paths, (format) => open(given, format));
  const { inputs } = job.steps[0]!;
  const streams = Object.entries(given).map(([name, rows]) => {
    const input = inputs.findIndex((known) => known.name === name);
    if (input < 0)
      throw new UsageError(`the job joins no input named ${show(name)}; give side inputs with the option sideInputs`);
    return { input, file: undefined, open: () => open(rows, inputs[input]!.format) };
  });
  const missing = inputs.find(({ name }) => !Object.hasOwn(given, name!) && !Object.hasOwn(paths, name!));
  if (missing) throw new UsageError(`the job needs rows for its input ${show(missing.name)}`);
  const bound = bindInputs(job, undefined, {
    ...paths,
    ...Object.fromEntries(Object.keys(given).map((name) => [name, []])),
  });
  return { ...inputsAt(bound.paths, bound.sidePaths), streams };
}

/** Runs a job in the real engine, and gives all its records. */
export async function runInMemory<Result = Untyped>(
  job: Job<never, Result> | URL | string,
  input: TestInputs,
  options: TestOptions = {},
): Promise<Result[]> {
  const shape = { isSource: true, signal: options.signal };
  return runStream(job, checkSettings(options, 'mapReduce'), shape, (loaded) =>
    inputsOf(loaded, input, options, ROWS_AT_ONCE),
  ).toArray();
}

/** Runs a job on the front of an input in several ways, and explains what would make its result vary. */
export function checkJob(job: JobReference, input: TestInputs, options: TestOptions = {}): Promise<CheckReport> {
  return scoped(options.signal, async (scope) => {
    const loaded = await loadJob(job);
    const inputs = inputsOf(loaded.job, input, options, 1);
    return check(
      await openRun({ loaded, settings: checkSettings(options, 'checkJob'), inputs, output: 'objects' }, scope),
    );
  });
}
