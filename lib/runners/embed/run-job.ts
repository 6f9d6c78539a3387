import { Readable } from 'node:stream';
import { bindInputs, inputsAt } from '../../engine/bind-inputs.js';
import { openRun } from '../../engine/open-run.js';
import type { RunJobOptions, RunToFileOptions } from '../../engine/options.js';
import type { RunInputs, RunOutput } from '../../engine/request.js';
import { checkSettings } from '../../engine/settings.js';
import type { Stats } from '../../engine/stats.js';
import type { Job } from '../../job/job.js';
import { type JobReference, loadJob } from '../../loader/load-job.js';
import type { Paths } from '../../storage/inputs.js';
import { pathList, pathOf } from '../../storage/inputs.js';
import { streamWriter } from '../../storage/stream-output.js';
import { show, UsageError } from '../../support/errors.js';
import { type Scope, scoped } from '../../support/scope.js';

function isPaths(inputs: RunJobOptions['inputs']): inputs is Paths {
  return typeof inputs === 'string' || inputs instanceof URL || Array.isArray(inputs);
}

export function checkInputs(inputs: RunJobOptions['inputs'] | undefined): void {
  if (inputs instanceof Readable) throw new UsageError('inputs: expected paths; for a stream, use mapReduce');
  for (const path of (inputs === undefined ? [] : isPaths(inputs) ? [inputs] : Object.values(inputs)).flat()) {
    if (typeof path !== 'string' && !(path instanceof URL))
      throw new UsageError(`inputs: expected a path or a URL, got ${show(path)}`);
  }
}

export function filesFor(job: Job, inputs: RunJobOptions['inputs']): RunInputs {
  const { paths, sidePaths } = isPaths(inputs)
    ? bindInputs(job, pathList(inputs), {})
    : bindInputs(job, undefined, inputs ?? {});
  if (paths.includes(undefined)) throw new UsageError("inputs: expected the paths of each of the job's inputs");
  return inputsAt(paths, sidePaths);
}

function outputOf({ output, outputFile }: Partial<RunJobOptions & RunToFileOptions>, scope: Scope): RunOutput {
  if (outputFile !== undefined && output !== undefined) throw new UsageError('give output or outputFile, not both');
  if (outputFile !== undefined) return { file: pathOf(outputFile) };
  if (typeof output === 'string' || output instanceof URL) return { directory: pathOf(output) };
  if (typeof output?.write !== 'function')
    throw new UsageError(`output: expected a directory or a Writable, got ${show(output)}`);
  const writeBytes = streamWriter(output, scope);
  // A copy, because the stream may keep what it is given.
  return { write: (bytes) => writeBytes(Buffer.from(bytes)) };
}

/** Runs a job over files, into a directory of parts, one file or a stream. */
export async function runJob(job: JobReference, options: RunJobOptions | RunToFileOptions): Promise<Stats> {
  if (!options) throw new UsageError('runJob: expected options with inputs and output');
  checkInputs(options.inputs);
  return scoped(options.signal, async (scope) => {
    const settings = checkSettings(options, 'runJob');
    const output = outputOf(options, scope);
    const loaded = await loadJob(job, { cache: settings.pool?.jobCache });
    const run = await openRun({ loaded, settings, inputs: filesFor(loaded.job, options.inputs), output }, scope);
    return run.execute();
  });
}
