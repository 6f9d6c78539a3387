import type { Job } from '../job/job.js';
import { steps } from '../job/steps.js';
import { builtInJob } from '../jobs/built-in.js';
import type { KeyFieldRequest } from '../jobs/key-fields.js';
import { keyFieldJob } from '../jobs/key-fields.js';
import type { Spelling } from '../table/runtime/helpers.js';
import type { SurveyRequest } from '../table/survey.js';
import { cellsJob, namesJob, summaryJob } from '../table/survey.js';
import type { TableJob } from '../table/table-job.js';
import { evaluateJob } from '../table/table-job.js';

/** Plain data from which any thread can make one of mrstream's own jobs. */
export type OwnJobRequest =
  | { name: string }
  | { table: TableJob }
  | { names: SurveyRequest }
  | { cells: SurveyRequest }
  | { summary: SurveyRequest & { spelling: Spelling } }
  | { keyFields: KeyFieldRequest };

export function ownJob(request: OwnJobRequest): Job {
  if ('name' in request) return builtInJob(request.name);
  if ('table' in request) return evaluateJob(request.table);
  if ('names' in request) return namesJob(request.names);
  if ('cells' in request) return cellsJob(request.cells);
  if ('keyFields' in request) return keyFieldJob(request.keyFields);
  const { spelling, options } = request.summary;
  return steps(cellsJob(request.summary), summaryJob(spelling, [options.null ?? []].flat()) as Job<unknown>);
}
