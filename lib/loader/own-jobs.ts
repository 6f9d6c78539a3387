import type { Job } from '../job/job.js';
import { builtInJob } from '../jobs/built-in.js';
import type { KeyFieldRequest } from '../jobs/key-fields.js';
import { keyFieldJob } from '../jobs/key-fields.js';
import type { GroupRequest } from '../table/group-job.js';
import { groupJob } from '../table/group-job.js';
import type { SortRequest } from '../table/sort-job.js';
import { sortJob } from '../table/sort-job.js';

/** Plain data from which any thread can make one of mrstream's own jobs. */
export type OwnJobRequest =
  { name: string } | { group: GroupRequest } | { sort: SortRequest } | { keyFields: KeyFieldRequest };

export function ownJob(request: OwnJobRequest): Job {
  if ('name' in request) return builtInJob(request.name);
  if ('group' in request) return groupJob(request.group);
  return 'sort' in request ? sortJob(request.sort) : keyFieldJob(request.keyFields);
}
