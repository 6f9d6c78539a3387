import { inputsAt } from '../engine/bind-inputs.js';
import { openRun } from '../engine/open-run.js';
import { check } from '../runners/check/check.js';
import { JobError, UsageError } from '../support/errors.js';
import type { Scope } from '../support/scope.js';
import { jobAndInputs } from './job-inputs.js';
import type { Invocation } from './parse.js';
import { settingsOf } from './run-options.js';
import { stdoutWriter } from './stdout.js';
import { counted, escapeControls } from './wording.js';

export async function checkCommand(invocation: Invocation, scope: Scope): Promise<void> {
  const { loaded, paths, sidePaths } = await jobAndInputs(invocation);
  const inputs = inputsAt(paths, sidePaths);
  const { findings, rows } = await check(
    await openRun({ loaded, settings: settingsOf(invocation.flags), inputs, output: 'objects' }, scope),
  );
  if (rows === 0) throw new UsageError('there are no rows to check the job with; give it an input');
  const clean = `ok: ${counted(rows, 'row')} gave one result with and without the combiner, however they were split, and on workers`;
  const lines = findings.length > 0 ? findings.map(({ message }) => `- ${escapeControls(message)}`) : [clean];
  await stdoutWriter(scope)(Buffer.from(`${lines.join('\n')}\n`));
  if (findings.length > 0)
    throw new JobError(`found ${counted(findings.length, 'problem')} in ${counted(rows, 'row')}`);
}
