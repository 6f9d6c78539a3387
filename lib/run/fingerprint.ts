import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { UsageError } from '../errors.js';
import { toJson } from '../types/json.js';
import { ownVersion } from './entries.js';
import { STDIN } from './file-source.js';
import type { InputFile } from './inputs.js';
import type { Fingerprint } from './journal.js';
import type { Plan } from './plan.js';

/** A file counts as changed when its size, its times or its inode have. `output` is the options that shape the output. */
export function fingerprintOf(plan: Plan, files: readonly InputFile[], output: object): Fingerprint {
  const { source, settings, steps, points } = plan;
  if (!source)
    throw new UsageError(
      "resume needs a job that is given by its file's URL or path, so that a change to it can be seen",
    );
  if (files.some(({ path, stats }) => path === STDIN || !stats))
    throw new UsageError('--resume needs inputs that are files, not pipes');
  const { split, sampling, combiner, badRecords, params } = settings;
  const parts = {
    "mrstream's version": ownVersion(),
    "the job's code": source,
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
    'a side input': steps.map(({ side }) => side),
    'an option': [
      split,
      sampling,
      combiner,
      badRecords.skips,
      output,
      steps.map((step) => step.partitioning),
      points?.map((point) => point.toString('hex')),
    ],
  };
  return Object.fromEntries(
    Object.entries(parts).map(([name, value]) => [name, createHash('sha256').update(toJson(value)).digest('hex')]),
  );
}
