// How many tasks a thread is given to hold.

import type { Task } from '../tasks/messages.js';

/** A thread has its next task in hand while it works, because the scheduler's own thread may be busy. */
export const QUEUED: Record<Task['kind'], number> = { map: 3, reduce: 3, merge: 1, endMap: Infinity };
/** A whole file takes so long that a queue of them would leave other threads idle at the end. */
const QUEUED_FILES = 2;
/** Reading stands still while the scheduler's thread maps a block, so workers need enough of what it has read to last. */
const QUEUED_BYTES = 4;
/** A worker with a queue this deep reports several blocks at once, which wakes the scheduler's thread less often. */
const QUEUED_RANGES = 10;
/** Progress counts the blocks that have been dealt, so a deep queue of slower ones would make it run ahead. */
const QUICK_TASK_MS = 100;

export interface Outlook {
  /** The input that is still to be dealt, for each thread. */
  bytesLeft: number;
  /** The mean so far for the thread. Infinity before its first. */
  taskMs: number;
}

export function roomFor(task: Task, { bytesLeft, taskMs }: Outlook): number {
  if (task.kind !== 'map') return QUEUED[task.kind];
  const { bytes, wholeFile, range } = task.block;
  if (bytes) return QUEUED_BYTES;
  if (wholeFile) return QUEUED_FILES;
  // Output waits for the reports before it. Near the end, deep queues would keep threads from finishing together.
  const isFarFromEnd = range && !task.spec && bytesLeft > QUEUED_RANGES * range.blockSize;
  return isFarFromEnd && taskMs < QUICK_TASK_MS ? QUEUED_RANGES : QUEUED.map;
}

/** How many more tasks the workers should hold than the scheduler's own thread, which deals none while it runs one. */
export function workersLead(task: Task): number {
  // It also writes what every thread has reduced.
  if (task.kind !== 'map') return task.kind === 'reduce' ? 1 : 0;
  // Where it has to read or unpack the blocks too, it maps one only when the workers can take no more.
  if (task.block.bytes) return QUEUED_BYTES - 1;
  return task.block.range ? 1.5 : 0;
}
