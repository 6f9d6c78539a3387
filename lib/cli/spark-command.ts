import { mkdirSync, mkdtempSync, rmdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { statsOf } from '../engine/counters.js';
import { openRun } from '../engine/open-run.js';
import type { RunOptions } from '../engine/options.js';
import type { Plan } from '../engine/plan.js';
import { ProgressMeter } from '../engine/progress-meter.js';
import { TaskContext } from '../job/context.js';
import { KeyOrder } from '../job/key-order.js';
import { savePoints } from '../job/partition-file.js';
import { gather, mustBeGathered } from '../runners/spark/gathered.js';
import { readResult, type SparkResult } from '../runners/spark/result.js';
import { localPath, sparkInputs, writeSubmission } from '../runners/spark/submission.js';
import { findSparkSubmit, NO_SPARK, quoted, submit } from '../runners/spark/submit.js';
import { listFiles } from '../storage/inputs.js';
import { openScratch } from '../storage/scratch-space.js';
import { DataError, fileFailure, RunError, UsageError } from '../support/errors.js';
import type { Scope } from '../support/scope.js';
import { outputOf, report } from './execute.js';
import type { FlagValues } from './flags.js';
import type { JobAndInputs } from './job-inputs.js';
import { assignments, settingsOf } from './run-options.js';
import { stdoutWriter } from './stdout.js';
import { say } from './wording.js';

const NOT_ON_SPARK: Partial<Record<keyof FlagValues, string>> = {
  resume: 'Spark retries tasks itself',
  workers: 'Spark decides how many tasks run at once',
};

function refuseWhatCannotWork({ loaded, sidePaths }: JobAndInputs, flags: FlagValues): void {
  for (const [name, reason] of Object.entries(NOT_ON_SPARK)) {
    if ((flags[name as keyof FlagValues] ?? false) !== false)
      throw new UsageError(`--${name} does not go with --spark: ${reason}`);
  }
  assignments(flags['spark-conf'], '--spark-conf', 'K=V');
  if ((flags.output ?? flags['output-file']) === undefined)
    throw new UsageError('--spark needs --output or --output-file');
  if (flags.overwrite && localPath(flags.output ?? '') === undefined)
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

/** Gives the bad records to the file of rejects, and fails as a local run would if they are too many. */
function settleBadRecords({ badRecords, counts }: SparkResult, { settings }: Plan): void {
  const { most, onBadRecord } = settings.badRecords;
  for (const error of badRecords.slice(0, most + 1)) onBadRecord?.(error);
  if (counts.steps.some(({ badRecordState }) => badRecordState.badRecords > most))
    throw new DataError(`there are more than ${most} bad records (--max-bad-records)`);
}

export async function sparkCommand(
  given: JobAndInputs,
  flags: FlagValues,
  scope: Scope,
  options: RunOptions = {},
): Promise<void> {
  refuseWhatCannotWork(given, flags);
  const { loaded, paths, sidePaths } = given;
  const { 'dry-run': isDry = false, 'save-partition-file': pointsFile, spark: master = '' } = flags;
  const inputs = sparkInputs(paths);
  const local = localPath(flags.output ?? flags['output-file']!);
  const files = listFiles([inputs.flatMap(({ path, isLocal }) => (isLocal ? [path] : []))]);
  const settings = settingsOf(flags, { ...options, workers: 0 });
  const output =
    local === undefined ? 'bytes' : outputOf({ ...flags, [flags.output ? 'output' : 'output-file']: local })!;
  // A dry run has no bad records, and must leave their file alone.
  if (isDry) settings.rejects = undefined;
  const run = await openRun({ loaded, settings, inputs: { files, sidePaths }, output, statsFile: flags.stats }, scope);
  const { plan, state, storage } = run;
  const isGathered = mustBeGathered(plan) || flags.output === undefined;
  if (isGathered && (local === undefined || isDry))
    throw new UsageError(
      'with --spark, a limit, Parquet, --output-by and --output-file need a local output and no --dry-run, since this process writes them',
    );
  const program = findSparkSubmit();
  if (!program && !isDry) throw new RunError(NO_SPARK);

  const { staging } = storage.directory ?? storage.file ?? {};
  const target = staging && (isGathered ? join(staging.root, 'gathered') : isDry ? resolve(local!) : staging.parts);
  const submission = await writeSubmission(
    {
      plan,
      inputs,
      output: target ? `file:${target}` : flags.output!,
      isGathered,
      master,
      conf: flags['spark-conf'] ?? [],
      tmpDir: flags['tmp-dir'] && settings.tmpDir,
    },
    workDirectory(settings.tmpDir, isDry, scope),
  );
  const isLocalMaster = master.startsWith('local');
  for (const path of isLocalMaster ? [] : submission.placeBound)
    say(`${path} asks where it is, so any file that it reads from there must be at the same path on the executors`);
  const command = [program ?? 'spark-submit', ...submission.args];
  if (isDry) {
    await stdoutWriter(scope)(Buffer.from(`${quoted(command)}\n`));
    return;
  }

  const meter = new ProgressMeter(plan.steps.length, undefined);
  try {
    staging?.make();
    if (staging && !isGathered) rmdirSync(staging.parts);
  } catch (error) {
    throw fileFailure(`write ${local}`, error);
  }
  const exit = await submit(command, isLocalMaster, (text) => flags.verbose && process.stderr.write(text), scope);
  try {
    const result = readResult(submission.resultFile, plan.steps.length, exit);
    const { counts, points, layout } = result;
    settleBadRecords(result, plan);
    if (pointsFile !== undefined) savePoints(pointsFile, points, lastOrder(plan));
    Object.assign(state, { counts, layout, inputTypes: layout?.types ?? [] });
    if (isGathered) await gather(target!, run);
    else storage.directory?.commit();
    report(statsOf(counts, meter.finish(), []), flags);
  } catch (error) {
    throw submission.applySourceMap(error);
  }
}
