// Starts workers while the command itself is still loading, where the arguments show that there will be work for them.

import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Worker } from 'node:worker_threads';
import { startWorker } from '../engine/workers/start-worker.js';
import { ownFile } from '../loader/own-files.js';
import { usableCores } from '../support/cores.js';
import { tuneV8 } from '../support/v8-flags.js';

const LARGE_INPUT = 8 << 20;
const FILES_SEEN = 16;
/** It has a size when it is a file, as in `mrstream … < emp.csv`. */
const STANDARD_INPUT = '/dev/stdin';
/** No more than any run on the default budget would use. */
const MOST_EARLY = 4;
/** With these, a run may use fewer workers or none. */
const OTHER_PLANS = /^(?:--workers|--memory|-m|--spark|--help|-h$|check$)/;

const TABLE_COMMAND = /^(?:cat|group|sort|join)$/;
const JOB_OR_STREAMING = /^--(?:job|mapper)(?:=|$)/;

const waiting: Worker[] = [];
let earlyThreads = 0;
let takesTasks = false;

/** Its files, if it is large. A directory is judged by its first few. */
function filesIfLarge(path: string): string[] {
  try {
    const names = statSync(path).isDirectory() ? readdirSync(path).slice(0, FILES_SEEN) : [''];
    const files = names.map((name) => join(path, name));
    return files.reduce((size, file) => size + statSync(file).size, 0) >= LARGE_INPUT ? files : [];
  } catch {
    return [];
  }
}

function start(): Worker {
  return startWorker(ownFile('../bin/worker.js'));
}

export function startMissingWorkers(): void {
  while (waiting.length < earlyThreads - Number(takesTasks)) {
    const worker = start();
    // One that fails before it is needed is replaced by one whose failure the run hears of.
    worker.once('error', () => waiting.includes(worker) && waiting.splice(waiting.indexOf(worker), 1)).unref();
    waiting.push(worker);
  }
}

export function startEarlyWorkers(args: readonly string[]): void {
  const count = Math.min(usableCores(), MOST_EARLY);
  if (count < 2 || args.some((argument) => OTHER_PLANS.test(argument))) return;
  // With few cores this thread has time to spare, and a worker less is that much less to start and to optimise.
  takesTasks =
    usableCores() <= MOST_EARLY && (TABLE_COMMAND.test(args[0]!) || args.some((each) => JOB_OR_STREAMING.test(each)));
  const large = [...args, STANDARD_INPUT].flatMap(filesIfLarge);
  if (large.length > 0) earlyThreads = count;
  // Only the footers can show whether a group over Parquet is worth a worker.
  if (args[0] !== 'group' || !large.some((file) => file.endsWith('.parquet'))) startMissingWorkers();
}

/** For a run that may keep a thread busy for long, or for ever. In this one that would leave Ctrl-C unheard. */
export function leaveTasksToWorkers(): void {
  takesTasks = false;
  startMissingWorkers();
}

/** For a run that is likely to need none. */
export function beginAlone(): void {
  if (earlyThreads > 0) tuneV8();
}

/** For a run's request. */
export function commandThreads(): { newWorker(): Worker; takesTasks: boolean } {
  return { newWorker: () => (waiting.shift() ?? start()).once('message', tuneV8), takesTasks };
}
