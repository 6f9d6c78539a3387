// Looks for what would make a job's result depend on how a run happens to be divided.

import { KB } from '../../bytes/size.js';
import type { Plan } from '../../engine/plan.js';
import type { JobRun } from '../../engine/run.js';
import type { Block } from '../../formats/input/block.js';
import { Job } from '../../job/job.js';
import { JobStates } from '../../job/job-states.js';
import { divideMemory } from '../../sort/budget.js';
import { StepContext } from '../../stages/step-context.js';
import { JobError } from '../../support/errors.js';
import { scoped } from '../../support/scope.js';
import { checkCombiner } from './combiner.js';
import { type Finding, firstDifference } from './finding.js';
import { checkKeys } from './keys.js';
import { checkMapState, type MapCall, pairsOf, recording } from './map-calls.js';
import { runOnSample, takeSample } from './sample.js';

const SMALL_MEMORY = 1024 * KB;
const WORKERS = 2;

export interface CheckReport {
  /** Whether nothing was found. */
  ok: boolean;
  findings: Finding[];
  /** How many rows the sample had. */
  rows: number;
}

function variant(plan: Plan, workers: number, combiner: boolean, memory: number): Plan {
  const budget = divideMemory(memory, Math.max(workers, 1));
  return { ...plan, workers, budget, steps: plan.steps.map((step) => ({ ...step, budget, combiner })) };
}

async function checkStep(run: JobRun, index: number, calls: MapCall[], states: JobStates): Promise<Finding[]> {
  const { plan } = run;
  const { step, tools } = run.stepContext(index);
  const stepContext = new StepContext(
    step,
    variant(plan, 0, true, SMALL_MEMORY).steps[index]!,
    tools.store.onDisk(),
    states,
  );
  await stepContext.setUp();
  const pairs = pairsOf(calls);
  const findings = [
    await checkMapState(calls, stepContext.context),
    checkKeys(stepContext, pairs),
    await checkCombiner(stepContext, pairs),
  ];
  const where = plan.job.steps.length > 1 ? `step ${index + 1}: ` : '';
  return findings.flatMap((finding) => (finding ? [{ ...finding, message: where + finding.message }] : []));
}

/** What the checks of single functions could not explain. */
async function checkWholeRuns(run: JobRun, sample: Block[], expected: unknown[]): Promise<Finding[]> {
  const { plan } = run;
  const others: [Plan, Finding['kind'], string][] = [
    [variant(plan, 0, false, plan.settings.memory), 'state', 'a second run'],
    [variant(plan, 0, true, 64 * KB), 'combiner', 'a run with the combiner and little memory'],
  ];
  if (plan.source) others.push([variant(plan, WORKERS, false, 64 * KB), 'state', `a run on ${WORKERS} workers`]);
  for (const [other, kind, name] of others) {
    const difference = firstDifference(expected, await runOnSample(run, other, sample));
    if (!difference) continue;
    const cause =
      kind === 'state'
        ? 'The job keeps state across rows or groups, or depends on chance or the clock.'
        : 'The combiner changes the result.';
    return [{ kind, message: `${name} gives ${difference[1]} where the first gave ${difference[0]}. ${cause}` }];
  }
  return [];
}

export async function check(run: JobRun): Promise<CheckReport> {
  const { plan } = run;
  const sample = await takeSample(run);
  const calls = plan.job.steps.map((): MapCall[] => []);
  const job = new Job(plan.job.steps.map((step, index) => recording(step, calls[index]!)));
  const findings: Finding[] = [];
  const onUnknownField = (message: string): unknown =>
    findings.push({ kind: 'field', message: `in the sample, ${message}` });
  // A comparator that is no order may well fail the run, and the calls up to then can still show why.
  const outcome = await runOnSample(
    run,
    { ...variant(plan, 0, false, plan.settings.memory), job },
    sample,
    onUnknownField,
  ).catch((error: Error) => error);
  if (outcome instanceof Error && !(outcome instanceof JobError && outcome.message.startsWith('compare failed')))
    throw outcome;

  await scoped(undefined, async (scope) => {
    const states = new JobStates();
    scope.defer(() => states.close());
    for (const [index, ofStep] of calls.entries()) findings.push(...(await checkStep(run, index, ofStep, states)));
  });
  if (findings.length === 0) {
    if (outcome instanceof Error) throw outcome;
    findings.push(...(await checkWholeRuns(run, sample, outcome)));
  }
  return { ok: findings.length === 0, findings, rows: calls[0]!.length };
}
