// How one memory budget is shared out. Each figure is in bytes, and is for one thread unless it says otherwise.

import { totalmem } from 'node:os';
import { NEVER_LARGE } from '../bytes/large-records.js';
import { KB, MB } from '../bytes/size.js';

/** What Node itself is allowed, on top of the budget. */
const PROCESS_ALLOWANCE = 70 * MB;
const WORKER_ALLOWANCE = 40 * MB;

export interface Budget {
  /** A block of input. A few are in flight for each thread. */
  block: number;
  /** A block that its own thread reads from a file. Only the one in hand takes memory. */
  rangeBlock: number;
  /** A batch between two stages, and a piece of output. */
  batch: number;
  /** The combiner's keys and states. */
  table: number;
  /** What a combiner that is saving much may borrow on top of that, from the memory for runs. */
  tableLoan: number;
  /** Records being sorted and, later, the windows of runs being merged. */
  sort: number;
  /** The unit that runs are written, checked and indexed in. */
  frame: number;
  /** The records of one reduce task. Output that waits for its turn may take as much. */
  range: number;
  /** A group kept in memory for its reducer. */
  group: number;
  /** A record past this size is large, and only one thread at a time may hold such a one. */
  largeRecord: number;
  /** Sorted runs kept in memory, for all threads together. Only runs past it go to disk. */
  runs: number;
  /** The peak RSS that is promised, for the whole process. */
  promised: number;
}

function within(size: number, least: number, most: number): number {
  return Math.floor(Math.min(Math.max(size, least), most));
}

function powerOfTwo(size: number): number {
  return 2 ** Math.floor(Math.log2(size));
}

export function divideMemory(memory: number, workers: number): Budget {
  const threads = Math.max(workers, 1);
  const share = memory / threads;
  const runs = Math.floor(Math.min(memory * 0.4, totalmem() / 2));
  return {
    block: powerOfTwo(within(share / 64, 2 * KB, 2 * MB)),
    // The calling thread spends about as long on any block, so more workers must not mean much smaller ones.
    rangeBlock: powerOfTwo(within(Math.max(share / 16, Math.min(share / 4, memory / 32)), 2 * KB, 8 * MB)),
    batch: powerOfTwo(within(share / 128, 2 * KB, MB)),
    table: within(share / 8, 8 * KB, 64 * MB),
    tableLoan: within((0.9 * runs) / threads, 0, 64 * MB),
    sort: within(share / 4, 16 * KB, 256 * MB),
    frame: powerOfTwo(within(share / 4096, 512, 32 * KB)),
    range: within(share / 12, 16 * KB, 16 * MB),
    group: within(share / 32, 4 * KB, 64 * MB),
    largeRecord: within(share / 32, NEVER_LARGE, 64 * MB),
    runs,
    promised: memory + PROCESS_ALLOWANCE + workers * WORKER_ALLOWANCE,
  };
}
