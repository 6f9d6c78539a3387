import type { Slice } from '../bytes/slice.js';
import type { Observation, Observations } from '../formats/input/observations.js';
import { addObservation } from '../formats/input/observations.js';
import { show } from '../support/errors.js';
import type { Hooks } from './job-states.js';

export const ENGINE_COUNTERS = [
  'mapInputRecords',
  'mapOutputRecords',
  'combineInputRecords',
  'combineOutputRecords',
  'reduceInputGroups',
  'reduceInputRecords',
  'reduceOutputRecords',
  'spilledRuns',
  'spilledBytes',
  'badRecords',
  'titleLines',
  'resumedTasks',
] as const;
export type EngineCounter = (typeof ENGINE_COUNTERS)[number];

export interface Context<Side = unknown, State = unknown> {
  /** The job's parameters, as `--set NAME=VALUE` gives them. */
  readonly params: Readonly<Record<string, string | undefined>>;
  /** Each side input: its rows, or a lookup. */
  readonly side: Side;
  /** What `setup` gave in this thread. */
  readonly state: State;
  /** @internal */
  readonly stateOf: (hooks: Hooks) => unknown;
  /** Adds to one of the job's own counters. */
  count(name: string, n?: number): void;
  /** Tells the user something once, at the end, with how often it was said. */
  warn(message: string): void;
}

export interface MapContext<Side = unknown, State = unknown> extends Context<Side, State> {
  /** The input's path; undefined for a stream. */
  readonly file: string | undefined;
  /** Where the row starts in its input: in bytes of UTF-8, or in objects. */
  readonly offset: number;
  /** The row as it was typed. */
  readonly raw: string;
  /** The same text, not decoded. */
  readonly rawBytes: Slice;
  /** Makes the row a bad record, and undoes what it emits. */
  reject(reason: string): void;
}

/** What a task has counted. Plain data, because it travels from workers. */
export interface TaskCounters {
  counters: Map<string, number>;
  warnings: Map<string, number>;
  observations: Observations;
}

const MAX_WARNINGS = 100;
const RESERVED: ReadonlySet<string> = new Set(ENGINE_COUNTERS);

export function emptyTaskCounters(): TaskCounters {
  return { counters: new Map(), warnings: new Map(), observations: new Map() };
}

export function increment<Name>(counts: Map<Name, number>, name: Name, n: number): void {
  counts.set(name, (counts.get(name) ?? 0) + n);
}

function warn({ warnings }: TaskCounters, message: string, times: number): void {
  increment(warnings, warnings.size < MAX_WARNINGS || warnings.has(message) ? message : 'other warnings', times);
}

export function addTaskCounters(to: TaskCounters, more: TaskCounters): void {
  for (const [name, n] of more.counters) increment(to.counters, name, n);
  for (const [message, times] of more.warnings) warn(to, message, times);
  for (const observation of more.observations.values()) addObservation(to.observations, observation);
}

/** The context of one step in one thread. Its functions work unbound, so that jobs can destructure it. */
export class TaskContext implements Context {
  state: unknown = undefined;
  private taskCounters = emptyTaskCounters();

  constructor(
    readonly params: Context['params'],
    readonly side: unknown,
    readonly stateOf: (hooks: Hooks) => unknown = () => undefined,
  ) {}

  readonly count = (name: string, n = 1): void => {
    if (RESERVED.has(name)) throw new TypeError(`count: ${show(name)} is one of mrstream's own counters`);
    if (!Number.isFinite(n)) throw new TypeError(`count: expected a number, got ${show(n)}`);
    increment(this.taskCounters.counters, String(name), n);
  };

  readonly warn = (message: string): void => warn(this.taskCounters, String(message), 1);

  observe(observation: Observation): void {
    addObservation(this.taskCounters.observations, observation);
  }

  record(name: EngineCounter, n: number): void {
    increment(this.taskCounters.counters, name, n);
  }

  /** What was counted since the last call. */
  takeCounters(): TaskCounters {
    const { taskCounters } = this;
    this.taskCounters = emptyTaskCounters();
    return taskCounters;
  }
}
