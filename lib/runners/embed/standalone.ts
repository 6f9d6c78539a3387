// Hosts one stage in a pipeline that the user composes.

import type { Transform } from 'node:stream';
import { openRun } from '../../engine/open-run.js';
import type { StageOptions } from '../../engine/options.js';
import { stepSettings } from '../../engine/plan.js';
import type { RunOutput } from '../../engine/request.js';
import type { JobRun } from '../../engine/run.js';
import type { Settings } from '../../engine/settings.js';
import { checkSettings } from '../../engine/settings.js';
import type { Counters } from '../../engine/stats.js';
import { checkObservations } from '../../formats/input/observations.js';
import { Fold } from '../../job/folds/fold.js';
import { asJob, Job } from '../../job/job.js';
import { loadJob } from '../../loader/load-job.js';
import type { Budget } from '../../sort/budget.js';
import { divideMemory } from '../../sort/budget.js';
import type { OpeningHost } from '../../stages/host.js';
import type { Stage } from '../../stages/stage.js';
import { UsageError } from '../../support/errors.js';
import type { Scope } from '../../support/scope.js';

export interface StageStream extends Transform {
  /** What this stage counted. Set before it ends. */
  counters: Counters | undefined;
  /** What the job said with `context.warn`, and any options that did nothing, with how often. Set before it ends. */
  warnings: Record<string, number> | undefined;
}

export interface Standalone {
  job: Job;
  settings: Settings;
  budget: Budget;
}

export interface StageKind extends Pick<OpeningHost, 'shape' | 'adaptInput' | 'adaptOutput'> {
  /** Whether it calls any of the job's functions, which may use side inputs. */
  callsJob: boolean;
  /** The functions that it calls, if the job has them. With any of those, it calls `setup` too. */
  calls?: readonly ('inputs' | 'combine' | 'reduce' | 'partition' | 'compare' | 'sameGroup')[];
  /** `run` may be called once the stage has started. */
  build(host: OpeningHost, run: () => JobRun): Stage;
}

function jobOf(given: unknown): Job {
  if (typeof given !== 'string' && !(given instanceof URL)) return asJob(given);
  throw new UsageError('a stage takes the job itself; import it, or give its URL to mapReduce');
}

/** The last step of a job, for a stage that only writes its records. */
export function lastStepOf(given: Job): Job {
  const last = jobOf(given).steps.at(-1)!;
  return new Job([{ ...last, inputs: last.inputs.slice(0, 1) }]);
}

/** Refuses at once what no stage can run. */
export function checkStandalone(given: Job, options: StageOptions): Standalone {
  const job = jobOf(given);
  if (job.steps.length > 1 || job.steps[0]!.inputs.length > 1)
    throw new UsageError('a stage takes a job of one step and one input; run others with mapReduce');
  if (job.steps[0]!.limit !== undefined || job.steps[0]!.recordForNothing !== undefined)
    throw new UsageError('a stage cannot run a job with a limit, or a record for no input; use mapReduce');
  const settings = checkSettings(options, 'a stage');
  const budget = divideMemory(settings.memory, 1);
  stepSettings(job, settings, budget, []);
  return { job, settings, budget };
}

export async function openStandalone(
  { job, settings }: Standalone,
  callsJob: boolean,
  output: RunOutput,
  scope: Scope,
): Promise<JobRun> {
  const loaded = await loadJob(callsJob ? job : new Job([{ ...job.steps[0]!, sideInputs: {} }]));
  return openRun({ loaded, settings, inputs: { files: [], sidePaths: {} }, output }, scope);
}

export function standaloneStage(
  standalone: Standalone,
  { signal }: StageOptions,
  { callsJob, calls = [], build, shape, ...adapters }: StageKind,
): StageStream {
  let run: JobRun;
  const host: OpeningHost = {
    ...adapters,
    shape: { ...shape, gather: standalone.budget.batch / 4, signal },
    async open(scope) {
      run = await openStandalone(standalone, callsJob, 'objects', scope);
      const stepContext = run.stepContext(0);
      if (calls.some((name) => stepContext.step[name] && !(stepContext.step[name] instanceof Fold)))
        await stepContext.setUp();
      return stepContext;
    },
    onEnd({ context }) {
      run.state.counts.steps[0]!.taskCounters = context.takeCounters();
      checkObservations(run.state.counts.steps[0]!.taskCounters.observations);
      ({ counters: stream.counters, warnings: stream.warnings } = run.stats());
    },
  };
  const stream: StageStream = Object.assign(
    build(host, () => run),
    { counters: undefined, warnings: undefined },
  );
  return stream;
}
