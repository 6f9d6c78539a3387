import { mkdirSync, mkdtempSync, rmdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { statsOf } from '../engine/counters.js';
import { openRun } from '../engine/open-run.js';
import type { Plan } from '../engine/plan.js';
import { ProgressMeter } from '../engine/progress-meter.js';
import { checkObservations } from '../formats/input/observations.js';
import { checkStreamable, outputSpec } from '../formats/output/output-spec.js';
import { TaskContext } from '../job/context.js';
import { KeyOrder } from '../job/key-order.js';
import { savePoints } from '../job/partition-file.js';
import { readResult } from '../runners/spark/result.js';
import { localPath, sparkInputs, writeSubmission } from '../runners/spark/submission.js';
import { findSparkSubmit, NO_SPARK, quoted, submit } from '../runners/spark/submit.js';
import { listFiles } from '../storage/inputs.js';
import { openScratch } from '../storage/scratch-space.js';
import { fileFailure, RunError, UsageError } from '../support/errors.js';
import type { Scope } from '../support/scope.js';
import { report } from './execute.js';
import type { FlagValues } from './flags.js';
import type { JobAndInputs } from './job-inputs.js';
import { assignments, settingsOf } from './run-options.js';
import { stdoutWriter } from './stdout.js';

const NOT_ON_SPARK: Partial<Record<keyof FlagValues, string>> = {
  resume: 'Spark retries tasks itself',
  rejects: 'tasks share no file to write to; use --skip-bad-records',
  'max-bad-records': 'no task sees all the bad records; use --skip-bad-records',
  'output-file': 'each task writes a part of its own',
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
  if (loaded.job.steps.some((step) => step.limit !== undefined || step.recordForNothing !== undefined))
    throw new UsageError('a job with limit() or orElse() cannot run on Spark, where no task sees the whole result');
  checkStreamable(outputSpec(loaded.job.steps.at(-1)!.output, settingsOf(flags).output, undefined), '--spark');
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
  const { 'dry-run': isDry = false, 'save-partition-file': pointsFile } = flags;
  const inputs = sparkInputs(paths);
  const local = localPath(flags.output!);
  const files = listFiles([inputs.flatMap(({ path, isLocal }) => (isLocal ? [path] : []))]);
  const {
    plan,
    storage: { directory },
  } = await openRun(
    {
      loaded,
      settings: settingsOf(flags, { workers: 0 }),
      inputs: { files, sidePaths },
      output: local === undefined ? 'bytes' : { directory: local },
      statsFile: flags.stats,
    },
    scope,
  );
  const program = findSparkSubmit();
  if (!program && !isDry) throw new RunError(NO_SPARK);

  const output = directory ? `file:${isDry ? resolve(local!) : directory.staging.parts}` : flags.output!;
  const request = {
    plan,
    inputs,
    output,

    tmpDir: flags['tmp-dir'] && plan.settings.tmpDir,
  };
  const submission = await writeSubmission(
    { ...request, master: flags.spark!, conf: flags['spark-conf'] ?? [] },
    workDirectory(plan.settings.tmpDir, isDry, scope),
  );
  const command = [program ?? 'spark-submit', ...submission.args];
  if (isDry) {
    await stdoutWriter(scope)(Buffer.from(`${quoted(command)}\n`));
    return;
  }

  const meter = new ProgressMeter(plan.steps.length, undefined);
  directory?.writing(() => {
    directory.staging.make();
    rmdirSync(directory.staging.parts);
  });
  const exit = await submit(command, (text) => flags.verbose && process.stderr.write(text), scope);
  try {
    const { counts, points } = readResult(submission.resultFile, plan.steps.length, exit);
    checkObservations(counts.steps[0]!.taskCounters.observations);
    if (pointsFile !== undefined) savePoints(pointsFile, points, lastOrder(plan));
    directory?.commit();
    report(statsOf(counts, meter.finish(), []), flags);
  } catch (error) {
    throw submission.applySourceMap(error);
  }
}
