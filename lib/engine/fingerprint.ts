import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { ownVersion } from '../loader/own-files.js';
import type { Fingerprint } from '../storage/checkpoints.js';
import { STDIN } from '../storage/file-source.js';
import type { InputFile } from '../storage/inputs.js';
import { UsageError } from '../support/errors.js';
import { option } from '../support/option-names.js';
import { toJson } from '../types/json.js';
import type { Plan } from './plan.js';

function digestOf(contents: string | Uint8Array): string {
  return createHash('sha256').update(contents).digest('hex');
}

/** A file counts as changed when its size, its times or its inode have.  */
export function fingerprintOf(plan: Plan, files: readonly InputFile[]): Fingerprint {
  const { source, settings, steps, points } = plan;
  if (!source)
    throw new UsageError(
      "resume needs a job that is given by its file's URL or path, so that a change to it can be seen",
    );
  if (files.some(({ path, stats }) => path === STDIN || !stats))
    throw new UsageError(`${option('resume')} needs inputs that are files, not pipes`);
  const { split, sampling, combiner, badRecords, params } = settings;
  const parts = {
    "mrstream's version": ownVersion(),
    "the job's code": 'own' in source ? source : [source.file, source.script],
    "the job's parameters": Object.entries(params).sort(),
    'an input': files.map(({ input, path, stats }) => [
      input,
      path,
      resolve(path),
      stats!.size,
      stats!.mtimeMs,
      stats!.ctimeMs,
      stats!.ino,
    ]),
    'a side input': steps.map(({ side }) =>
      Object.values(side).map((data) => ('slots' in data ? [data.shapes, data.chunks.map(digestOf)] : data)),
    ),
    'an option': [
      { ...split, pattern: split.pattern?.toString() },
      sampling,
      combiner,
      badRecords.skips,
      { ...settings.output, overwrite: undefined },
      settings.rejects && resolve(settings.rejects),
      steps.map((step) => step.partitioning),
      points?.map((point) => point.toString('hex')),
    ],
  };
  return Object.fromEntries(Object.entries(parts).map(([name, value]) => [name, digestOf(toJson(value))]));
}
