import { inputsAt } from '../engine/bind-inputs.js';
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
 * With a side input, each row may search a whole table. A reduce function may gather more than the heap holds, which
 * only in a worker ends with a message.
 */
function needsWorkers({ job, mayLoop }: LoadedJob): boolean {
  return (
    !!mayLoop ||
    job.steps.some(({ sideInputs, reduce }) => Object.keys(sideInputs).length > 0 || typeof reduce === 'function')
  );
}

export async function jobCommand(invocation: Invocation, scope: Scope): Promise<void> {
  const { flags } = invocation;
  const given = await jobAndInputs(invocation);
  if (flags.spark !== undefined) return (await import('./spark-command.js')).sparkCommand(given, flags, scope);

  if (needsWorkers(given.loaded)) leaveTasksToWorkers();
  // The compiler is a process of its own, which would sit idle for the rest of the run.
  if (given.loaded.source?.file) await compiler().stop();
  if (hasCleanup(given.loaded.job)) cleanUpBeforeExit(scope);
  await execute({ loaded: given.loaded, inputs: inputsAt(given.paths, given.sidePaths) }, flags, scope);
}
