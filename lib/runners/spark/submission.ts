// Writes the files that spark-submit is given, and says how to call it.

import { copyFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Plan } from '../../engine/plan.js';
import { readColumns } from '../../formats/format.js';
import type { LoadedJob } from '../../loader/load-job.js';
import { ownFile } from '../../loader/own-files.js';
import { STDIN } from '../../storage/file-source.js';
import { listFiles } from '../../storage/inputs.js';
import { UsageError } from '../../support/errors.js';
import { option, optionNames } from '../../support/option-names.js';
import { packageJob } from './package-job.js';
import { isCutLater } from './task-work.js';

export interface SparkInput {
  input: number;
  name: string;
  path: string;
  isLocal: boolean;
  size?: number;
}

export interface SparkRequest {
  plan: Plan;
  inputs: SparkInput[];
  /** As Spark is to see it. */
  output: string;
  isGathered: boolean;
  tmpDir: string | undefined;
  master: string;
  conf: readonly string[];
}

export interface Submission {
  args: string[];
  resultFile: string;
  applySourceMap: LoadedJob['applySourceMap'];
  /** The bundled files that look for others beside themselves. */
  placeBound: string[];
}

/** Undefined for a path in one of Spark's other file systems. */
export function localPath(path: string): string | undefined {
  if (path.startsWith('file:')) return fileURLToPath(new URL(path));
  return /^[a-z][a-z\d+.-]+:\//i.test(path) ? undefined : path;
}

/** `paths` has those of each of the job's inputs. The driver lists what is not local. */
export function sparkInputs(paths: readonly string[][]): SparkInput[] {
  const localFiles = (path: string, input: number): SparkInput[] =>
    listFiles([[path]]).map(({ path: name, stats }) => {
      if (name === STDIN || !stats)
        throw new UsageError(`${option('spark')} reads files, not stdin or pipes; name the inputs`);
      return { input, name, path: resolve(name), isLocal: true, size: stats.size };
    });
  return paths.flatMap((ofInput, input) =>
    ofInput.flatMap((path) =>
      localPath(path) === undefined
        ? [{ input, name: path, path, isLocal: false }]
        : localFiles(localPath(path)!, input),
    ),
  );
}

export async function writeSubmission(request: SparkRequest, directory: string): Promise<Submission> {
  const { plan, inputs, output, isGathered, tmpDir, master, conf } = request;
  const { settings, steps, points } = plan;
  const { onBadRecord, ...badRecords } = settings.badRecords;
  const setup = {
    settings: { ...settings, badRecords },
    isGathered,
    listsBadRecords: !!onBadRecord,
    steps,
    optionNames: optionNames(),
    points: points?.map((point) => point.toString('latin1')),
    tmpDir,
  };
  const { code, ...packaged } = await packageJob(plan.source!, setup);
  const [bundle, driver, planFile, resultFile] = ['task.mjs', 'driver.py', 'plan.json', 'result.json'].map((name) =>
    join(directory, name),
  );
  writeFileSync(bundle!, code);
  copyFileSync(ownFile('spark-driver.py'), driver!);
  const shuffles = steps.map(({ partitioning }, step) => ({
    reducers: partitioning.reducers,
    isCutLater: isCutLater(setup, step),
  }));
  writeFileSync(
    planFile!,
    JSON.stringify({
      inputs,
      output,
      gzip: settings.output.gzip && !isGathered,
      needsTimedColumns: plan.job.steps[0]!.inputs.some(({ format }) =>
        readColumns(format).some(([, type]) => type.base.adoptTimes),
      ),
      steps: shuffles,
      node: process.execPath,
      bundle,
      result: resultFile,
    }),
  );
  // Executors on this machine can use this very node.
  const own = master.startsWith('local') ? [`spark.mrstream.node=${process.execPath}`] : [];
  const args = [
    '--master',
    master,
    // The driver reads and writes files of this machine, whatever the site's default is.
    '--deploy-mode',
    'client',
    '--name',
    `mrstream ${plan.source!.file ?? ''}`.trim(),
    ...[...own, ...conf].flatMap((setting) => ['--conf', setting]),
  ];
  return {
    args: [...args, driver!, planFile!],
    resultFile: resultFile!,
    ...packaged,
  };
}
