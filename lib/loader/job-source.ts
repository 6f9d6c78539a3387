import { asJob, type Job } from '../job/job.js';
import { messageOf, RunError, UsageError } from '../support/errors.js';
import { ownFile } from './own-files.js';
import type { OwnJobRequest } from './own-jobs.js';
import { ownJob } from './own-jobs.js';

export interface JobFile {
  file: string;
  /** Of the compiled module. */
  url: string;
  /** A name for that, which changes with its code. */
  script: string;
  /** Whether it exports a function that gives the job afresh. */
  isFactory: boolean;
}

/** How any thread can get a job: a user's compiled module, or one of our own. Plain data, because it travels to workers. */
export type JobSource = JobFile | { own: OwnJobRequest; file?: undefined };

export async function importJob(source: JobSource): Promise<Job> {
  if ('own' in source) return ownJob(source.own);
  const { url, file, isFactory } = source;
  try {
    const module = await import(url);
    const loaded = await (isFactory ? module.default() : module.default);
    // Compiled to CommonJS, `export default` ends up one level down.
    const exported = loaded?.default ?? loaded;
    if (exported === undefined)
      throw new UsageError('it has no default export; write `export default defineJob({ … })`');
    return asJob(exported);
  } catch (error) {
    const message = messageOf(error)
      .replaceAll(url, file)
      .replaceAll(ownFile('index.js').href, 'mrstream')
      .replaceAll(ownFile('table.js').href, 'mrstream/table');
    throw new UsageError(`${file}: ${message}`, error instanceof RunError ? {} : { cause: error });
  }
}
