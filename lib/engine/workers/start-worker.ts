import { Worker } from 'node:worker_threads';

export const MAX_WORKERS = 256;
/** Left to V8, the young generation alone grows to 48 MB a worker. */
const YOUNG_GENERATION_MB = 12;

/** The worker loads its code, and then waits for a message with its setup. */
export function startWorker(file: URL): Worker {
  return new Worker(file, {
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
    // The caller's own flags, such as --eval, --input-type or a loader, are not for these threads.
    execArgv: [],
  });
}
