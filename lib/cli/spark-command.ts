import { mkdirSync, mkdtempSync, rmdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileFailure, RunError, UsageError } from '../errors.js';
import { checkOutputOptions, outputSpec } from '../formats/output-spec.js';
import { TaskContext } from '../job/context.js';
import { KeyOrder } from '../job/key-order.js';
import { savePoints } from '../job/partition-file.js';
import { statsOf } from '../run/books.js';
import { OutputDirectory } from '../run/directory-output.js';
import { Meter } from '../run/meter.js';
import { checkSideOutputs } from '../run/output-checks.js';
import type { Plan } from '../run/plan.js';
import { preparePlan } from '../run/prepare.js';
import { openScratch } from '../run/scratch-space.js';
import { checkSettings } from '../run/settings.js';
import { readResult } from '../spark/result.js';
import { localPath, sparkInputs, writeSubmission } from '../spark/submission.js';
import { findSparkSubmit, NO_SPARK, quoted, submit } from '../spark/submit.js';
import type { Scope } from '../stages/scope.js';
import { report } from './execute.js';
import type { FlagValues } from './flags.js';
import type { JobAndInputs } from './job-inputs.js';
import { assignments, runOptions } from './run-options.js';
import { stdoutOutlet } from './stdout.js';

const NOT_ON_SPARK: Partial<Record<keyof FlagValues, string>> = {
  resume: 'Spark retries tasks itself',
  rejects: 'tasks share no file to write to; use --skip-bad-records',
  'max-bad-records': 'no task sees all the bad records; use --skip-bad-records',
  'output-by': "Spark's committer takes one file from each task",
  workers: 'Spark decides how many tasks run at once',
};

function refuseWhatCannotWork({ loaded, sidePaths }: JobAndInputs, flags: FlagValues): void {
  for (const [name, reason] of Object.entries(NOT_ON_SPARK)) {
    if ((flags[name as keyof FlagValues] ?? false) !== false)
      throw new UsageError(`--${name} does not go with --spark: ${reason}`);
  }
  assignments(flags['spark-conf'], '--spark-conf', 'K=V');
  if (flags.output === undefined) throw new UsageError('--spark needs --output');
  if (flags.overwrite && localPath(flags.output) === undefined)
    throw new UsageError('--overwrite with --spark needs a local --output');
  if (loaded.job.steps.some((step) => step.compare)) {
    throw new UsageError(
      "a job with compare cannot run on Spark, where keys are dealt by their bytes; state the order in the key's type, with t.tuple and .desc()",
    );
  }
  const remote = Object.values(sidePaths)
    .flat()
    .find((path) => localPath(path) === undefined);
  if (remote)
    throw new UsageError(`the side input ${remote} must be a local file, because it is sent along with the job`);
}

function lastOrder({ job, steps }: Plan): KeyOrder {
  return new KeyOrder(job.steps.at(-1)!, new TaskContext(steps[0]!.params, {}));
}

/** A dry run's files stay, so that its command can be run. */
function workDirectory(tmpDir: string, isKept: boolean, scope: Scope): string {
  try {
    if (isKept) return mkdtempSync(join(tmpDir, 'mrstream-spark-'));
    const { scratch } = openScratch(tmpDir, scope);
    const path = scratch.newPath();
    scratch.append(`${path}.made`, Buffer.alloc(0));
    mkdirSync(path);
    return path;
  } catch (error) {
    throw fileFailure(`write scratch files in ${tmpDir}`, error);
  }
}

export async function sparkCommand(given: JobAndInputs, flags: FlagValues, scope: Scope): Promise<void> {
  refuseWhatCannotWork(given, flags);
  const { loaded, paths, sidePaths } = given;
  const { 'dry-run': isDry = false, 'save-partition-file': pointsFile, overwrite = false } = flags;
  const options = runOptions(flags);
  const outputOptions = checkOutputOptions(options);
  outputSpec(loaded.job.steps.at(-1)!.output, outputOptions, undefined);
  const plan = await preparePlan(loaded, checkSettings({ ...options, workers: 0 }), options, sidePaths, scope);
  const inputs = sparkInputs(paths);
  const read = [...inputs.flatMap(({ path, isLocal }) => (isLocal ? [path] : [])), ...Object.values(sidePaths).flat()];
  const local = localPath(flags.output!);
  const directory =
    local === undefined ? undefined : new OutputDirectory(local, { overwrite, resume: false, inputs: read }, scope);
  checkSideOutputs({ '--stats': flags.stats, '--save-partition-file': pointsFile }, read, directory?.target);
  const program = findSparkSubmit();
  if (!program && !isDry) throw new RunError(NO_SPARK);

  const output = directory ? `file:${isDry ? resolve(local!) : directory.staging.parts}` : flags.output!;
  const request = {
    plan,
    inputs,
    output,
    outputOptions,
    gzip: flags.gzip ?? false,
    tmpDir: flags['tmp-dir'] && plan.settings.tmpDir,
  };
  const submission = await writeSubmission(
    { ...request, master: flags.spark!, conf: flags['spark-conf'] ?? [] },
    workDirectory(plan.settings.tmpDir, isDry, scope),
  );
  const command = [program ?? 'spark-submit', ...submission.args];
  if (isDry) {
    await stdoutOutlet(scope)(Buffer.from(`${quoted(command)}\n`));
    return;
  }

  const meter = new Meter(plan.steps.length, undefined);
  directory?.writing(() => {
    directory.staging.make();
    rmdirSync(directory.staging.parts);
  });
  const exit = await submit(command, (text) => flags.verbose && process.stderr.write(text), scope);
  try {
    const { books, points } = readResult(submission.resultFile, plan.steps.length, exit);
    if (pointsFile !== undefined) savePoints(pointsFile, points, lastOrder(plan));
    directory?.commit();
    report(statsOf(books, meter.finish()), flags);
  } catch (error) {
    throw submission.retrace(error);
  }
}
