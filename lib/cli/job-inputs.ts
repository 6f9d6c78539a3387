import { UsageError } from '../errors.js';
import { STDIN } from '../run/file-source.js';
import { type BoundInputs, bindInputs } from '../run/inputs.js';
import { type LoadedJob, loadJob } from '../run/load-job.js';
import type { Invocation } from './parse.js';
import { namedInputs } from './run-options.js';

export interface JobAndInputs extends Pick<BoundInputs, 'sidePaths'> {
  loaded: LoadedJob;
  paths: string[][];
}

export async function jobAndInputs({ flags, inputs }: Invocation): Promise<JobAndInputs> {
  if (flags.job === undefined) throw new UsageError('say which job with --job');
  const loaded = await loadJob(flags.job);
  const { paths, sidePaths } = bindInputs(loaded.job, inputs.length > 0 ? inputs : undefined, namedInputs(flags));
  const missing = loaded.job.steps[0]!.inputs[paths.indexOf(undefined)]?.name;
  if (missing !== undefined)
    throw new UsageError(`the job needs the input ${missing}; give it with --input ${missing}=PATH, where - is stdin`);
  return { loaded, paths: paths.map((ofInput) => ofInput ?? [STDIN]), sidePaths };
}
