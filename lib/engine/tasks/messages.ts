// What passes between the thread that directs a run and the threads that do its work. All of it is plain data.

import type { Output } from '../../formats/output/output-buffer.js';
import type { OutputSpec } from '../../formats/output/output-spec.js';
import type { TaskCounters } from '../../job/context.js';
import type { Range } from '../../sort/merge.js';
import type { Region, Run } from '../../sort/run-store.js';
import type { ScratchPlace } from '../../sort/scratch.js';
import type { BlockReport, MapInput } from '../../stages/map/map.js';
import type { GroupReport } from '../../stages/reduce/group-tracker.js';
import type { StepSettings } from '../../stages/step-context.js';
import { JobError } from '../../support/errors.js';

export interface ThreadSetup {
  steps: StepSettings[];
  /** Where each step's runs may stay in memory. */
  regions: (Region | undefined)[];
  scratch: ScratchPlace;
  compressSpills: boolean;
  /** Set when the run ends, where its threads cannot just be killed. */
  ended: Int32Array | undefined;
}

export interface ReduceTask {
  kind: 'reduce';
  step: number;
  range: Range;
  /** Ranges are numbered in order. For the next step, each is a block. */
  number: number;
  /** A total order's split points, in latin1. */
  points: string[] | undefined;
  /** The input's columns in which some date had a time of day. */
  timedColumns: string[];
  /** For the next step's sampler. */
  threshold: number;
  /** How the job's records are to be written; undefined for objects. */
  spec: OutputSpec | undefined;
}

export type Task =
  | ({ kind: 'map'; spec: OutputSpec | undefined } & MapInput)
  /** Gives the runs of all that the thread has mapped since the last such task. */
  | { kind: 'endMap'; step: number }
  | { kind: 'merge'; step: number; runs: Run[] }
  | ReduceTask;

/** A task's messages come in order, and end with `done` or `failed`. */
export type Message =
  /** The thread maps this block of a file, which may not be the one that it was dealt. */
  | { kind: 'claim'; block: number }
  | { kind: 'output'; output: Output }
  | { kind: 'report'; step: number; report: BlockReport }
  /** So many more bytes of runs have been read. */
  | { kind: 'advance'; bytes: number }
  | { kind: 'groups'; step: number; groups: GroupReport }
  /** The thread waits until this has been dealt with, and so until its task is the oldest. */
  | { kind: 'turn' }
  /** With each step's counters. */
  | { kind: 'done'; runs: Run[]; taskCounters: TaskCounters[] }
  | { kind: 'failed'; error: unknown };

export function stuckJob(): JobError {
  return new JobError('the job is waiting for a promise that nothing can settle');
}

const BAD_ROW_OVERHEAD = 128;
/** More than any thread has credit for. */
const TURN_WEIGHT = 2 ** 40;

/** What a message costs while it waits for its turn. A thread stops when too much of its own is waiting. */
export function weightOf(message: Message): number {
  if (message.kind === 'output') return message.output.weight;
  if (message.kind === 'turn') return TURN_WEIGHT;
  if (message.kind !== 'report') return 0;
  const { badRows, candidates } = message.report;
  return badRows.reduce((total, { text = '' }) => total + text.length + BAD_ROW_OVERHEAD, candidates?.length ?? 0);
}

/** A thread that runs tasks, one after another. */
export interface Thread {
  /** Whether it is the scheduler's own thread, at work beside others. */
  readonly isBesideWorkers?: boolean;
  submit(task: Task): void;
  /** Says that a message has been dealt with, and that its memory is free. */
  settle(message: Message): void;
  /** Whether the thread keeps the process alive. */
  hold(isHeld: boolean): void;
  /** Rejects if the job's `cleanup` fails. */
  close(): unknown;
}
