import { inputsAt } from '../engine/bind-inputs.js';
import { Fold } from '../job/folds/fold.js';
import { hasCleanup } from '../job/job-states.js';
import { compiler } from '../loader/compile.js';
import type { LoadedJob } from '../loader/load-job.js';
import type { Scope } from '../support/scope.js';
import { leaveTasksToWorkers } from './early-workers.js';
import { execute } from './execute.js';
import { cleanUpBeforeExit } from './interruption.js';
import { jobAndInputs } from './job-inputs.js';
import type { Invocation } from './parse.js';

/**
 * A job that only folds leaves this thread little to write, so it has time for tasks. With a side input, one row may
 * search a whole table.
 */
function suitsThisThread({ job, mayLoop }: LoadedJob): boolean {
  return (
    !mayLoop &&
    job.steps.every(({ reduce, sideInputs }) => reduce instanceof Fold && Object.keys(sideInputs).length === 0)
  );
}

export async function jobCommand(invocation: Invocation, scope: Scope): Promise<void> {
  const { flags } = invocation;
  const given = await jobAndInputs(invocation);
  if (flags.spark !== undefined) return (await import('./spark-command.js')).sparkCommand(given, flags, scope);

  if (!suitsThisThread(given.loaded)) leaveTasksToWorkers();
  // The compiler is a process of its own, which would sit idle for the rest of the run.
  if (given.loaded.source?.file) await compiler().stop();
  if (hasCleanup(given.loaded.job)) cleanUpBeforeExit(scope);
  await execute({ loaded: given.loaded, inputs: inputsAt(given.paths, given.sidePaths) }, flags, scope);
}
