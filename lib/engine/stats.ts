import type { EngineCounter } from '../job/context.js';
import type { LargeGroup } from '../stages/reduce/group-tracker.js';

export type { LargeGroup };

export type Phase = 'map' | 'merge' | 'reduce' | 'commit';

/** mrstream's own counters, and the job's. */
export type Counters = Record<EngineCounter, number> & Record<string, number>;

export interface PartitionStats {
  /** What it wrote, before any header or compression. No bytes are counted for records that stay objects. */
  records: number;
  bytes: number;
  /** What its reducer took in. */
  inputRecords: number;
}

/** What a run did. `--stats` stores it as JSON. */
export interface Stats {
  /** Of the stored format. */
  version: 1;
  /** In a job of several steps, the map counters are the first step's, the reduce counters the last's, and the others sums. */
  counters: Counters;
  /** Each step's own counters. */
  steps: Counters[];
  partitions: PartitionStats[];
  /** In milliseconds. */
  phases: Record<Phase | 'total', number>;
  largestGroups: LargeGroup[];
  /** What the job said with `context.warn`, and how often. */
  warnings: Record<string, number>;
}

export interface Progress {
  phase: Phase;
  /** From 1. */
  step: number;
  steps: number;
  /** Of this phase: input as it is stored, or sorted runs. The total is unknown for a pipe. */
  bytes: number;
  totalBytes: number | undefined;
  /** In milliseconds, since the phase began. */
  elapsed: number;
  spilledRuns: number;
}
