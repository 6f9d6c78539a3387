import { messageOf, RunError, UsageError } from '../errors.js';
import { asJob, type Job } from '../job/job.js';
import { entryUrl } from './entries.js';

/** How any thread can get a job. Plain data, because it travels to workers. */
export interface JobSource {
  /** A module whose default export is the job, unless a `maker` is named. */
  url: string;
  /** An exported function that makes the job from `argument`. */
  maker?: string;
  argument?: unknown;
  /** The job's file, if it is a user's. */
  file?: string;
}

export async function importJob({ url, maker, argument, file }: JobSource): Promise<Job> {
  try {
    const exports = await import(url);
    if (maker) return exports[maker](argument);
    // Compiled to CommonJS, `export default` ends up one level down.
    const exported = exports.default?.default ?? exports.default;
    if (exported === undefined)
      throw new UsageError('it has no default export; write `export default defineJob({ … })`');
    return asJob(exported);
  } catch (error) {
    if (!file) throw error;
    throw new UsageError(
      `${file}: ${messageOf(error).replaceAll(url, file).replaceAll(entryUrl('index').href, 'mrstream')}`,
      error instanceof RunError ? {} : { cause: error },
    );
  }
}
