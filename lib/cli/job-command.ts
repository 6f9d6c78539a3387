import { UsageError } from '../errors.js';
import { STDIN } from '../run/file-source.js';
import { type BoundInputs, bindInputs, listFiles } from '../run/inputs.js';
import { type LoadedJob, loadJob } from '../run/load-job.js';
import type { Scope } from '../stages/scope.js';
import { execute } from './execute.js';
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

export async function jobCommand(invocation: Invocation, scope: Scope): Promise<void> {
  const { flags } = invocation;
  const given = await jobAndInputs(invocation);
  if (flags.spark !== undefined) return (await import('./spark-command.js')).sparkCommand(given, flags, scope);
  if (flags['spark-conf'] || flags['dry-run']) throw new UsageError('--spark-conf and --dry-run go with --spark');
  // The compiler is a process of its own, which would sit idle for the rest of the run.
  if (given.loaded.source?.file) await (await import('esbuild')).stop();
  await execute({ ...given, files: listFiles(given.paths) }, flags, scope);
}
