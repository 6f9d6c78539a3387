// Matches the paths that a run is given to the inputs that its job declares.

import type { Format } from '../formats/format.js';
import type { Job } from '../job/job.js';
import type { Source } from '../stages/split.js';
import type { Paths } from '../storage/inputs.js';
import { listFiles, pathList } from '../storage/inputs.js';
import { show, UsageError } from '../support/errors.js';
import { namedInput, optionName } from '../support/option-names.js';
import type { RunInputs } from './request.js';

export interface BoundInputs {
  /** For each of the first step's inputs; undefined where none were given. */
  paths: (string[] | undefined)[];
  sidePaths: Record<string, string[]>;
}

/** Sorts the named paths into those of a join and those of side inputs. */
export function bindInputs(
  job: Job,
  unnamed: string[] | undefined,
  named: Readonly<Record<string, Paths>>,
): BoundInputs {
  const joined = job.steps[0]!.inputs.map(({ name }) => name);
  const sides = job.steps.flatMap((step) => Object.keys(step.sideInputs));
  const known = [...joined.filter((name) => name !== undefined), ...sides];
  const unknown = Object.keys(named).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new UsageError(
      `${optionName('inputs')}: the job has no input named ${show(unknown)}${known.length > 0 ? `; it has ${known.join(', ')}` : ''}`,
    );
  }
  const paths = joined.map((name) =>
    name !== undefined && Object.hasOwn(named, name) ? pathList(named[name]!) : undefined,
  );
  const open = paths.filter((ofInput) => !ofInput).length;
  if (open > 1 || (open === 0 && unnamed)) {
    throw new UsageError(`this job joins ${joined.join(' and ')}; give each with ${namedInput('NAME', 'inputs')}`);
  }
  const sideInputs = Object.entries(named).filter(([name]) => sides.includes(name));
  return {
    paths: paths.map((ofInput) => ofInput ?? unnamed),
    sidePaths: Object.fromEntries(sideInputs.map(([name, given]) => [name, pathList(given)])),
  };
}

/** The files at the paths of each of a job's inputs. */
export function inputsAt(
  paths: readonly (readonly string[] | undefined)[],
  sidePaths: RunInputs['sidePaths'] = {},
): RunInputs {
  const warnings: string[] = [];
  return {
    files: listFiles(
      paths.map((ofInput) => ofInput ?? []),
      warnings,
    ),
    sidePaths,
    warnings,
  };
}

/** The inputs of a job that reads one stream, and any named files. */
export function withStream(
  job: Job,
  named: Readonly<Record<string, Paths>> | undefined,
  open: (format: Format) => ReturnType<Source['open']>,
): RunInputs {
  const { paths, sidePaths } = bindInputs(job, undefined, named ?? {});
  const input = paths.indexOf(undefined);
  if (input < 0) throw new UsageError("inputs: leave out the one of the join's inputs that is given directly");
  const stream = { input, file: undefined, open: () => open(job.steps[0]!.inputs[input]!.format) };
  return { ...inputsAt(paths, sidePaths), streams: [stream] };
}
