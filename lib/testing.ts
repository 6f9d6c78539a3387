// mrstream/testing: helpers for a job's own tests.

import { Readable, type Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { withStream } from './engine/bind-inputs.js';
import { openRun } from './engine/open-run.js';
import { checkSettings } from './engine/settings.js';
import { fromChunks } from './formats/input/byte-source.js';
import type { Job } from './job/job.js';
import { type JobReference, loadJob } from './loader/load-job.js';
import { type CheckReport, check } from './runners/check/check.js';
import { type MapReduceOptions, mapReduce } from './runners/embed/map-reduce.js';
import type { Source } from './stages/split.js';
import { scoped } from './support/scope.js';
import type { Untyped } from './types/t.js';

export type { CheckReport } from './runners/check/check.js';
export type { Finding } from './runners/check/finding.js';

/** The contents of a file, or rows. */
export type TestInput = string | Uint8Array | Iterable<unknown> | AsyncIterable<unknown>;
export type TestOptions = Omit<MapReduceOptions, 'objectMode'>;

function isContents(input: TestInput): input is string | Uint8Array {
  return typeof input === 'string' || input instanceof Uint8Array;
}

/** Runs a job in the real engine, and gives all its records. */
export async function runInMemory<Result = Untyped>(
  job: Job<never, Result> | URL | string,
  input: TestInput,
  options: TestOptions = {},
): Promise<Result[]> {
  const records: Result[] = [];
  const source = Readable.from(isContents(input) ? [Buffer.from(input)] : input);
  const stage: Transform = mapReduce(job, { ...options, objectMode: !isContents(input) });
  await pipeline(source, stage, async (results) => {
    for await (const record of results) records.push(record as Result);
  });
  return records;
}

async function* oneByOne(rows: Iterable<unknown> | AsyncIterable<unknown>): AsyncGenerator<unknown[]> {
  for await (const row of rows) yield [row];
}

/** Runs a job on the front of an input in several ways, and explains what would make its result vary. */
export function checkJob(job: JobReference, input: TestInput, options: TestOptions = {}): Promise<CheckReport> {
  return scoped(options.signal, async (scope) => {
    const loaded = await loadJob(job);
    const open: Source['open'] = async () => (isContents(input) ? fromChunks([Buffer.from(input)]) : oneByOne(input));
    const inputs = withStream(loaded.job, options.inputs, open);
    return check(
      await openRun({ loaded, settings: checkSettings(options, 'checkJob'), inputs, output: 'objects' }, scope),
    );
  });
}
