import type { Step } from '../../job/job.js';
import { asJob, Job } from '../../job/job.js';
import { checkWhole } from '../../support/checks.js';

function withLastStep<J extends Job>(job: J, changes: Partial<Step>): J {
  const { steps } = asJob(job);
  return new Job(steps.with(-1, { ...steps.at(-1)!, ...changes })) as J;
}

/** The same job, which ends once it has given this many records. */
export function limit<J extends Job>(count: number, job: J): J {
  return withLastStep(job, { limit: checkWhole(count, 0, Number.MAX_SAFE_INTEGER, 'limit') });
}

/** The same job, which gives this record if it would give none. */
export function orElse<J extends Job>(record: unknown, job: J): J {
  return withLastStep(job, { recordForNothing: record });
}
