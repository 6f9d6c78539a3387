import { show, UsageError } from '../errors.js';
import type { Job } from '../job/api.js';
import { type GroupRequest, groupJob } from './group-table.js';
import { type KeyFieldRequest, keyFieldJob } from './key-fields.js';
import { departments, salary, salaryAverage } from './salary.js';
import { secondarySort } from './secondary-sort.js';
import { sort } from './sort.js';
import { type SortRequest, sortJob } from './sort-table.js';
import { wordcount } from './wordcount.js';

/** Plain data from which any thread can make one of mrstream's own jobs. */
export type OwnJobRequest =
  { name: string } | { group: GroupRequest } | { sort: SortRequest } | { keyFields: KeyFieldRequest };

export const BUILT_IN_JOBS: ReadonlyMap<string, { job: Job; does: string }> = new Map([
  ['salary', { job: salary, does: 'total salary by department, from a table like samples/emp.csv' }],
  ['salary-average', { job: salaryAverage, does: 'mean salary by department' }],
  ['departments', { job: departments, does: "each employee's line, in three parts by department" }],
  ['wordcount', { job: wordcount, does: 'how often each word occurs' }],
  ['secondary-sort', { job: secondarySort, does: 'three-field lines, grouped by the first and sorted by the second' }],
  ['sort', { job: sort, does: 'lines, by the text before the first tab' }],
]);

function builtInJob(name: string): Job {
  const found = BUILT_IN_JOBS.get(name);
  if (found) return found.job;
  throw new UsageError(
    `there is no job ${show(name)}; give a file such as ./job.ts, or one of ${[...BUILT_IN_JOBS.keys()].join(', ')}`,
  );
}

export function ownJob(request: OwnJobRequest): Job {
  if ('name' in request) return builtInJob(request.name);
  if ('group' in request) return groupJob(request.group);
  return 'sort' in request ? sortJob(request.sort) : keyFieldJob(request.keyFields);
}
