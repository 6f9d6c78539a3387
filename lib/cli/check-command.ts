import { check } from '../check/check.js';
import { JobError, UsageError } from '../errors.js';
import { fileSources, listFiles } from '../run/inputs.js';
import { preparePlan } from '../run/prepare.js';
import { checkSettings } from '../run/settings.js';
import type { Scope } from '../stages/scope.js';
import { jobAndInputs } from './job-inputs.js';
import type { Invocation } from './parse.js';
import { runOptions } from './run-options.js';
import { stdoutOutlet } from './stdout.js';
import { counted, harmless } from './wording.js';

export async function checkCommand(invocation: Invocation, scope: Scope): Promise<void> {
  const { loaded, paths, sidePaths } = await jobAndInputs(invocation);
  const options = runOptions(invocation.flags);
  const plan = await preparePlan(loaded, checkSettings(options), options, sidePaths, scope);
  const { findings, rows } = await check(
    plan,
    fileSources(listFiles(paths), scope, () => {}),
    scope,
  );
  if (rows === 0) throw new UsageError('there are no rows to check the job with; give it an input');
  const clean = `ok: ${counted(rows, 'row')} gave one result with and without the combiner, however they were split, and on workers`;
  const lines = findings.length > 0 ? findings.map(({ message }) => `- ${harmless(message)}`) : [clean];
  await stdoutOutlet(scope)(Buffer.from(`${lines.join('\n')}\n`));
  if (findings.length > 0)
    throw new JobError(`found ${counted(findings.length, 'problem')} in ${counted(rows, 'row')}`);
}
