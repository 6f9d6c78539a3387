// Adds up what a run has done.

import { fieldWarnings, observed } from '../formats/input/observations.js';
import type { Output } from '../formats/output/output-buffer.js';
import { addTaskCounters, ENGINE_COUNTERS, emptyTaskCounters, increment, type TaskCounters } from '../job/context.js';
import { RETURNING_MAP } from '../job/emit-rules.js';
import { type BadRecordState, emptyBadRecordState } from '../stages/map/bad-record-tracker.js';
import { type GroupReport, largestOf } from '../stages/reduce/group-tracker.js';
import type { Counters, LargeGroup, PartitionStats, Stats } from './stats.js';

/** Plain data, so that a run can be resumed. */
export interface RunCounters {
  steps: { taskCounters: TaskCounters; badRecordState: BadRecordState }[];
  partitions: PartitionStats[];
  largestGroups: LargeGroup[];
}

export function emptyRunCounters(steps: number, partitions: number): RunCounters {
  return {
    steps: Array.from({ length: steps }, () => ({
      taskCounters: emptyTaskCounters(),
      badRecordState: emptyBadRecordState(),
    })),
    partitions: Array.from({ length: partitions }, () => ({ records: 0, bytes: 0, inputRecords: 0 })),
    largestGroups: [],
  };
}

export function countOutput({ partitions }: RunCounters, { spans, bytes }: Output): void {
  let start = 0;
  for (const { partition, end, records } of spans) {
    partitions[partition]!.records += records;
    if (bytes) partitions[partition]!.bytes += end - start;
    start = end;
  }
}

export function countGroups(counts: RunCounters, { largest, records }: GroupReport): void {
  counts.largestGroups = largestOf([...counts.largestGroups, ...largest]);
  for (const [partition, count] of records) counts.partitions[partition]!.inputRecords += count;
}

function countersOf({ taskCounters, badRecordState }: RunCounters['steps'][number]): Map<string, number> {
  const { badRecords, titleLines } = badRecordState;
  const own = [...taskCounters.counters].sort(([a], [b]) => (a < b ? -1 : 1));
  return new Map([
    ...ENGINE_COUNTERS.map((name) => [name, 0] as const),
    ...own,
    ...Object.entries({ badRecords, titleLines }),
  ]);
}

export function statsOf(counts: RunCounters, phases: Stats['phases'], warnings: readonly string[]): Stats {
  const steps = counts.steps.map(countersOf);
  const total = new Map<string, number>();
  for (const counters of steps) for (const [name, n] of counters) increment(total, name, n);
  const reducing = steps.findLast((counters) => counters.get('reduceInputRecords')! > 0) ?? steps[0]!;
  for (const name of ENGINE_COUNTERS) {
    if (/^(map|reduce)/.test(name)) total.set(name, (name.startsWith('map') ? steps[0]! : reducing).get(name)!);
  }
  const all = emptyTaskCounters();
  for (const warning of warnings) all.warnings.set(warning, 1);
  for (const { taskCounters } of counts.steps) {
    addTaskCounters(all, taskCounters);
    const advice = observed(taskCounters.observations, 'advice').map(({ detail }) => detail!);
    if (observed(taskCounters.observations, 'returned').length > 0 && !taskCounters.counters.get('mapOutputRecords'))
      advice.push(RETURNING_MAP);
    for (const warning of [...fieldWarnings(taskCounters.observations), ...advice]) all.warnings.set(warning, 1);
  }
  return {
    version: 1,
    counters: Object.fromEntries(total) as Counters,
    steps: steps.map((counters) => Object.fromEntries(counters) as Counters),
    partitions: counts.partitions,
    phases,
    largestGroups: counts.largestGroups,
    warnings: Object.fromEntries(all.warnings),
  };
}
