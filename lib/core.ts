// The root of the one bundle that every thread loads. The files that users and threads start from each pick a part of it.

export { main } from './cli/main.js';
export * as api from './index.js';
export { ownJob } from './jobs/index.js';
export { serve } from './run/worker.js';
export { runTask } from './spark/task.js';
export * as testing from './testing.js';
