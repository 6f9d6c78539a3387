import type { BoundInputs } from '../engine/bind-inputs.js';
import { bindInputs } from '../engine/bind-inputs.js';
import { type LoadedJob, loadJob } from '../loader/load-job.js';
import { STDIN } from '../storage/file-source.js';
import { UsageError } from '../support/errors.js';
import type { Invocation } from './parse.js';
import { namedInputs } from './run-options.js';

export interface JobAndInputs extends Pick<BoundInputs, 'sidePaths'> {
  loaded: LoadedJob;
  paths: string[][];
}

export async function jobAndInputs({ command, flags, inputs }: Invocation): Promise<JobAndInputs> {
  if (flags.job === undefined) throw new UsageError('say which job with --job');
  const loaded = await loadJob(flags.job, { isOnlyRun: command === 'job' });
  const { paths, sidePaths } = bindInputs(loaded.job, inputs.length > 0 ? inputs : undefined, namedInputs(flags));
  const missing = loaded.job.steps[0]!.inputs[paths.indexOf(undefined)]?.name;
  if (missing !== undefined)
    throw new UsageError(`the job needs the input ${missing}; give it with --input ${missing}=PATH, where - is stdin`);
  return { loaded, paths: paths.map((ofInput) => ofInput ?? [STDIN]), sidePaths };
}
