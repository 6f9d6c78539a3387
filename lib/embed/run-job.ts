import { Readable } from 'node:stream';
import { show, UsageError } from '../errors.js';
import { runBatch } from '../run/batch-run.js';
import { bindInputs, listFiles, pathList, pathOf } from '../run/inputs.js';
import { type JobReference, loadJob } from '../run/load-job.js';
import type { Paths, RunJobOptions } from '../run/options.js';
import type { Stats } from '../run/stats.js';
import { type Outlet, streamOutlet } from '../run/stream-output.js';
import { type Scope, scoped } from '../stages/scope.js';

function isPaths(inputs: RunJobOptions['inputs']): inputs is Paths {
  return typeof inputs === 'string' || inputs instanceof URL || Array.isArray(inputs);
}

function checkInputs(inputs: RunJobOptions['inputs'] | undefined): void {
  if (inputs instanceof Readable) throw new UsageError('inputs: expected paths; for a stream, use mapReduce');
  for (const path of (inputs === undefined ? [] : isPaths(inputs) ? [inputs] : Object.values(inputs)).flat()) {
    if (typeof path !== 'string' && !(path instanceof URL))
      throw new UsageError(`inputs: expected a path or a URL, got ${show(path)}`);
  }
}

function outputOf({ output }: RunJobOptions, scope: Scope): string | Outlet {
  if (typeof output === 'string' || output instanceof URL) return pathOf(output);
  if (typeof output?.write !== 'function')
    throw new UsageError(`output: expected a directory or a Writable, got ${show(output)}`);
  const outlet = streamOutlet(output, scope);
  // A copy, because the stream may keep what it is given.
  return (bytes) => outlet(Buffer.from(bytes));
}

/** Runs a job over files, into a directory of parts or a stream. */
export async function runJob(job: JobReference, options: RunJobOptions): Promise<Stats> {
  if (!options) throw new UsageError('runJob: expected options with inputs and output');
  checkInputs(options.inputs);
  return scoped(options.signal, async (scope) => {
    const { inputs } = options;
    const output = outputOf(options, scope);
    const loaded = await loadJob(job);
    const { paths, sidePaths } = isPaths(inputs)
      ? bindInputs(loaded.job, pathList(inputs), {})
      : bindInputs(loaded.job, undefined, inputs ?? {});
    if (paths.includes(undefined)) throw new UsageError("inputs: expected the paths of each of the job's inputs");
    return runBatch({ loaded, options, files: listFiles(paths as string[][]), sidePaths, output }, scope);
  });
}
