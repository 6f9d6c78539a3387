// What --verbose prints.

import { formatSize } from '../bytes/size.js';
import type { LargeGroup, PartitionStats, Stats } from '../engine/stats.js';
import { ENGINE_COUNTERS } from '../job/context.js';
import { bar, counted, duration, grouped } from './wording.js';

const BAR_WIDTH = 30;
const MOST_BARS = 32;
/** A partition is far above the rest at this many times their mean, and this many records more. */
const SKEW_FACTOR = 3;
const SKEW_RECORDS = 50;
/** A key is heavy when it has this much of its partition. */
const HEAVY_SHARE = 0.1;
const LONGEST_KEY = 36;

/** A map-only job has a partition for each file, which can be too many to spread as arguments. */
function greatest(counts: number[]): number {
  return counts.reduce((most, count) => Math.max(most, count), 0);
}

function table(title: string, rows: string[][]): string[] {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]!.length));
  const cell = (text: string, column: number): string =>
    /^[\d,.]+(?:s| \w*B)?$/.test(text) ? text.padStart(width(column)) : text.padEnd(width(column));
  return rows.length > 0 ? [title, ...rows.map((row) => `  ${row.map(cell).join('  ')}`.trimEnd())] : [];
}

/** A map-only job's partitions take nothing in. */
function loadOf({ inputRecords, records }: PartitionStats): number {
  return inputRecords || records;
}

function combinerLine({ counters }: Stats): string {
  const { combineInputRecords: taken, combineOutputRecords: given } = counters;
  if (taken === 0) return 'Combiner: not used';
  const saved = Math.floor(((taken - given) * 1000) / taken) / 10;
  return `Combiner: ${counted(taken, 'record')} became ${grouped(given)}, which saved ${saved}%`;
}

function partitionLines({ partitions }: Stats): string[] {
  const largest = greatest(partitions.map(loadOf)) || 1;
  const shown = [...partitions.entries()]
    .sort(([, a], [, b]) => loadOf(b) - loadOf(a))
    .slice(0, MOST_BARS)
    .sort(([a], [b]) => a - b);
  const title = `Partitions${partitions.length > MOST_BARS ? `, the largest ${MOST_BARS} of ${grouped(partitions.length)}` : ''} (records in, records out, bytes out)`;
  return table(
    title,
    shown.map(([index, part]) => [
      String(index),
      bar(loadOf(part) / largest, BAR_WIDTH),
      grouped(part.inputRecords),
      grouped(part.records),
      formatSize(part.bytes),
    ]),
  );
}

function shortKey({ key }: LargeGroup): string {
  return key.length > LONGEST_KEY ? `${key.slice(0, LONGEST_KEY - 1).toWellFormed()}…` : key;
}

/** Groups of one record say nothing. */
function groupLines({ largestGroups }: Stats): string[] {
  const groups = largestGroups.filter(({ records }) => records > 1);
  return table(
    'Largest groups (records in)',
    groups.map((group) => [grouped(group.records), `key ${shortKey(group)}`, `in partition ${group.partition}`]),
  );
}

/** Why the partition is so large, and what would help. */
function causeOfSkew({ partitions, largestGroups, steps }: Stats, index: number): string[] {
  const load = partitions[index]!.inputRecords;
  const heavy = largestGroups.filter(({ partition, records }) => partition === index && records >= HEAVY_SHARE * load);
  const records = heavy.reduce((total, group) => total + group.records, 0);
  if (records >= load / 2) {
    return [
      heavy.length === 1
        ? `One key, ${shortKey(heavy[0]!)}, has ${grouped(records)} of them.`
        : `${heavy.length} keys have ${grouped(records)} of them.`,
      'A group is never split, so more reducers will not help. A fold or a combiner',
      'would, or a finer key and a second step that adds up its parts.',
    ];
  }
  if (steps.at(-1)!.reduceInputGroups < 2 * partitions.length)
    return ['There are too few keys for this many reducers.', 'Use fewer reducers, or a finer key.'];
  return [
    'No one key is to blame: the partitioner sends many keys there.',
    'Try --partitioner total-order or, if that was used, a larger random sample',
    '(--sampler random --samples N).',
  ];
}

function skewLines(stats: Stats): string[] {
  const loads = stats.partitions.map(({ inputRecords }) => inputRecords);
  const most = greatest(loads);
  const index = loads.indexOf(most);
  const total = loads.reduce((sum, load) => sum + load, 0);
  const others = (total - most) / (loads.length - 1);
  if (!(most >= SKEW_FACTOR * others && most >= others + SKEW_RECORDS)) return [];
  return [
    `Skew: partition ${index} takes ${Math.round((100 * most) / total)}% of the records.`,
    ...causeOfSkew(stats, index).map((line) => `  ${line}`),
  ];
}

export function summary(stats: Stats): string {
  const isShown = ([name, count]: [string, number]): boolean =>
    count !== 0 || ENGINE_COUNTERS.indexOf(name as never) < 2;
  return [
    ...table(
      'Counters',
      Object.entries(stats.counters)
        .filter(isShown)
        .map(([name, count]) => [name, grouped(count)]),
    ),
    ...table(
      'Time',
      Object.entries(stats.phases).map(([phase, time]) => [phase, duration(time)]),
    ),
    combinerLine(stats),
    ...partitionLines(stats),
    ...groupLines(stats),
    ...skewLines(stats),
  ].join('\n');
}
