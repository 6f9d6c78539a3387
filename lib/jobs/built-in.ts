import type { Job } from '../job/api.js';
import { show, UsageError } from '../support/errors.js';
import { departments, salary, salaryAverage } from './salary.js';
import { secondarySort } from './secondary-sort.js';
import { sort } from './sort.js';
import { wordcount } from './wordcount.js';

export const BUILT_IN_JOBS: ReadonlyMap<string, { job: Job; does: string }> = new Map([
  ['salary', { job: salary, does: 'total salary by department, from a table like samples/emp.csv' }],
  ['salary-average', { job: salaryAverage, does: 'mean salary by department' }],
  ['departments', { job: departments, does: "each employee's line, in three parts by department" }],
  ['wordcount', { job: wordcount, does: 'how often each word occurs' }],
  ['secondary-sort', { job: secondarySort, does: 'three-field lines, grouped by the first and sorted by the second' }],
  ['sort', { job: sort, does: 'lines, by the text before the first tab' }],
]);

export function builtInJob(name: string): Job {
  const found = BUILT_IN_JOBS.get(name);
  if (found) return found.job;
  throw new UsageError(
    `there is no job ${show(name)}; give a file such as ./job.ts, or one of ${[...BUILT_IN_JOBS.keys()].join(', ')}`,
  );
}
