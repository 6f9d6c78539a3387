import type { DataError } from '../errors.js';
import type { Scope } from '../stages/scope.js';
import type { LoadedJob } from './load-job.js';
import type { EngineOptions } from './options.js';
import { makePlan, type Plan } from './plan.js';
import { Rejects } from './rejects.js';
import type { Settings } from './settings.js';
import { readSideInputs, sidePathsOf } from './side-inputs.js';

/** Reads the side inputs and any partition file, and settles the plan. `named` has side inputs' paths too. */
export async function preparePlan(
  loaded: LoadedJob,
  settings: Settings,
  options: EngineOptions,
  named: Record<string, string[]>,
  scope: Scope,
): Promise<Plan> {
  const paths = { ...sidePathsOf(options.sideInputs), ...named };
  const sides = await readSideInputs(loaded.job, { paths, rows: options.sideInputs }, settings, scope);
  return makePlan(loaded, settings, sides, options.partitionFile);
}

/** Has the plan's bad records kept in a file, before anyone else hears of them. */
export function keepRejects(
  { settings }: Plan,
  path: string | undefined,
  keptSize: number,
  scope: Scope,
): Rejects | undefined {
  if (path === undefined) return undefined;
  const rejects = new Rejects(path, keptSize, scope);
  const { onBadRecord } = settings.badRecords;
  settings.badRecords.onBadRecord = (error: DataError) => {
    rejects.add(error);
    return onBadRecord?.(error);
  };
  return rejects;
}
