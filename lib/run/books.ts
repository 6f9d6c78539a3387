// Adds up what a run has done.

import type { Output } from '../formats/sinks.js';
import { addTallies, ENGINE_COUNTERS, noTallies, type Tallies, tally } from '../job/context.js';
import { type GroupReport, largestOf } from '../stages/group-tracker.js';
import { emptyLedger, type LedgerState } from '../stages/ledger.js';
import type { Counters, LargeGroup, PartitionStats, Stats } from './stats.js';

/** Plain data, so that a run can be resumed. */
export interface Books {
  steps: { tallies: Tallies; ledger: LedgerState }[];
  partitions: PartitionStats[];
  largestGroups: LargeGroup[];
}

export function openBooks(steps: number, partitions: number): Books {
  return {
    steps: Array.from({ length: steps }, () => ({ tallies: noTallies(), ledger: emptyLedger() })),
    partitions: Array.from({ length: partitions }, () => ({ records: 0, bytes: 0, inputRecords: 0 })),
    largestGroups: [],
  };
}

export function bookOutput({ partitions }: Books, { spans, bytes }: Output): void {
  let start = 0;
  for (const { partition, end, records } of spans) {
    partitions[partition]!.records += records;
    if (bytes) partitions[partition]!.bytes += end - start;
    start = end;
  }
}

export function bookGroups(books: Books, { largest, records }: GroupReport): void {
  books.largestGroups = largestOf([...books.largestGroups, ...largest]);
  for (const [partition, count] of records) books.partitions[partition]!.inputRecords += count;
}

function countersOf({ tallies, ledger }: Books['steps'][number]): Map<string, number> {
  const { badRecords, titleLines } = ledger;
  const own = [...tallies.counters].sort(([a], [b]) => (a < b ? -1 : 1));
  return new Map([
    ...ENGINE_COUNTERS.map((name) => [name, 0] as const),
    ...own,
    ...Object.entries({ badRecords, titleLines }),
  ]);
}

export function statsOf(books: Books, phases: Stats['phases']): Stats {
  const steps = books.steps.map(countersOf);
  const total = new Map<string, number>();
  for (const counters of steps) for (const [name, n] of counters) tally(total, name, n);
  const reducing = steps.findLast((counters) => counters.get('reduceInputRecords')! > 0) ?? steps[0]!;
  for (const name of ENGINE_COUNTERS) {
    if (/^(map|reduce)/.test(name)) total.set(name, (name.startsWith('map') ? steps[0]! : reducing).get(name)!);
  }
  const all = noTallies();
  for (const { tallies } of books.steps) addTallies(all, tallies);
  return {
    version: 1,
    counters: Object.fromEntries(total) as Counters,
    steps: steps.map((counters) => Object.fromEntries(counters) as Counters),
    partitions: books.partitions,
    phases,
    largestGroups: books.largestGroups,
    warnings: Object.fromEntries(all.warnings),
  };
}
