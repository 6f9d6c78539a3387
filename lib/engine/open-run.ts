// The one way into a run. Whatever can be refused before any work is refused here.

import { checkStreamable, outputSpec } from '../formats/output/output-spec.js';
import { CheckpointStore, sweepKept } from '../storage/checkpoints.js';
import { OutputDirectory } from '../storage/directory-output.js';
import { OutputFile } from '../storage/file-output.js';
import { listFiles } from '../storage/inputs.js';
import { checkSideOutputs } from '../storage/output-checks.js';
import { UsageError } from '../support/errors.js';
import { option, optionName } from '../support/option-names.js';
import type { Scope } from '../support/scope.js';
import { fingerprintOf } from './fingerprint.js';
import { makePlan } from './plan.js';
import type { RunRequest } from './request.js';
import { JobRun } from './run.js';
import type { RunState } from './run-state.js';
import { readSideInputs, sidePathsOf } from './side-inputs.js';

/** The files that the run reads, and so must not write. */
function pathsRead(request: RunRequest): string[] {
  const { inputs, loaded } = request;
  const files = [...inputs.files, ...listFiles(Object.values(sidePathsOf(request)))];
  return [...files.map(({ path }) => path), ...(loaded.source?.file ? [loaded.source.file] : [])];
}

function fileOf({ output }: RunRequest): string | undefined {
  return typeof output === 'object' && 'file' in output ? output.file : undefined;
}

/** Checks every path that the run writes, and gives its output directory if it has one. */
function openDirectory(request: RunRequest, scope: Scope): OutputDirectory | undefined {
  const { output, statsFile } = request;
  const { rejects, partitionFile, savePartitionFile } = request.settings;
  const path = typeof output === 'object' && 'directory' in output ? output.directory : undefined;
  const file = fileOf(request);
  if ([path, file, rejects, statsFile, savePartitionFile].every((written) => written === undefined)) return undefined;
  const inputs = pathsRead(request);
  const directory =
    path === undefined ? undefined : new OutputDirectory(path, { ...request.settings.output, inputs }, scope);
  const reports = {
    [optionName('outputFile')]: file,
    [optionName('rejects')]: rejects,
    [optionName('stats')]: statsFile,
  };
  checkSideOutputs(reports, partitionFile ? [...inputs, partitionFile] : inputs, directory?.target);
  // Split points may be saved over the file that they were read from.
  checkSideOutputs({ ...reports, [optionName('savePartitionFile')]: savePartitionFile }, inputs, directory?.target);
  return directory;
}

function checkOutput(request: RunRequest): void {
  const { loaded, settings, output } = request;
  if (output === 'objects') return;
  const spec = outputSpec(loaded.job.steps.at(-1)!.output, settings.output, undefined);
  if (output === 'bytes' || request.extension) checkStreamable(spec, 'this run');
  const { resume, overwrite, outputBy } = settings.output;
  const [needsDirectory] =
    Object.entries({ resume, overwrite: overwrite && fileOf(request) === undefined, outputBy: outputBy?.length }).find(
      ([, isGiven]) => isGiven,
    ) ?? [];
  if (needsDirectory && (output === 'bytes' || !('directory' in output)))
    throw new UsageError(`${option(needsDirectory)} needs ${option('output')}`);
}

/** The run holds its files and threads until the scope ends. */
export async function openRun(request: RunRequest, scope: Scope): Promise<JobRun> {
  const { loaded, settings, inputs } = request;
  const { tmpDir, rejects, badRecords, onNotice } = settings;
  checkOutput(request);
  const plan = await makePlan(loaded, settings, await readSideInputs(request, (side) => openRun(side, scope)));
  const fingerprint = settings.output.resume ? fingerprintOf(plan, inputs.files) : undefined;
  const directory = openDirectory(request, scope);
  const checkpoints =
    fingerprint &&
    new CheckpointStore<RunState>(
      directory!,
      { fingerprint, tmpDir, rejects, mostBadRecords: badRecords.most, onNotice },
      scope,
    );
  if (!checkpoints && typeof request.output === 'object') sweepKept(tmpDir);
  const path = fileOf(request);
  const file = path === undefined ? undefined : new OutputFile(path, settings.output.overwrite, scope);
  return new JobRun(request, plan, scope, { directory, file, checkpoints });
}
