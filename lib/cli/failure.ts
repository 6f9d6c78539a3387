// Errors become messages and exit codes here, and nowhere else.

import { fileURLToPath } from 'node:url';
import { ownDirectory } from '../loader/own-files.js';
import { DataError, RunError, UsageError } from '../support/errors.js';
import { ReaderLeft } from './stdout.js';
import { say } from './wording.js';

const MOST_FRAMES = 8;

/** The frames that are in the job's own code. */
function jobFrames(cause: unknown): string[] {
  const own = ownDirectory();
  const frames =
    cause instanceof Error ? (cause.stack ?? '').split('\n').filter((line) => /^\s+at .*:\d+:\d+\)?$/.test(line)) : [];
  return frames
    .filter(
      (frame) =>
        !frame.includes(own.href) &&
        !frame.includes(fileURLToPath(own)) &&
        !/[( ]node:|mrstream-job-|<anonymous>:/.test(frame),
    )
    .slice(0, MOST_FRAMES);
}

/** Says what went wrong, and gives the exit code. */
export function explain(error: unknown): number {
  if (error instanceof ReaderLeft) return 0;
  if (!(error instanceof RunError)) say(`unexpected failure: ${error instanceof Error ? error.stack : error}`);
  else if (error instanceof DataError && error.skippable) say(`${error.message}. Use --skip-bad-records to go on.`);
  else say([error.message, ...jobFrames(error.cause)].join('\n'));
  return error instanceof UsageError ? 2 : 1;
}
