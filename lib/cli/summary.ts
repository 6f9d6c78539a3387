// What --verbose prints.

import { formatSize } from '../bytes/size.js';
import { ENGINE_COUNTERS } from '../job/context.js';
import type { PartitionStats, Stats } from '../run/stats.js';
import { bar, counted, duration, grouped } from './wording.js';

const BAR_WIDTH = 30;
const MOST_BARS = 32;
/** A partition is far above the rest at this many times their mean, and this many records more. */
const SKEW_FACTOR = 3;
const SKEW_RECORDS = 50;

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
  return `Combiner: ${counted(taken, 'record')} became ${grouped(given)}, which saved ${Math.floor((1 - given / taken) * 1000) / 10}%`;
}

function partitionLines({ partitions }: Stats): string[] {
  const largest = Math.max(...partitions.map(loadOf), 1);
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

function skewLines({ partitions, largestGroups, steps }: Stats): string[] {
  const loads = partitions.map(({ inputRecords }) => inputRecords);
  const most = Math.max(...loads);
  const index = loads.indexOf(most);
  const total = loads.reduce((sum, load) => sum + load, 0);
  const others = (total - most) / (loads.length - 1);
  if (!(most >= SKEW_FACTOR * others && most >= others + SKEW_RECORDS)) return [];
  const finding = `Skew: partition ${index} takes ${Math.round((100 * most) / total)}% of the records.`;
  const group = largestGroups.find(({ partition }) => partition === index);
  if (group && group.records >= most / 2) {
    return [
      `${finding} One key, ${group.key}, has ${grouped(group.records)} of them, and a group is never split.`,
      '  More reducers will not help. A fold or a combiner would, or a finer key and a second step that adds up its parts.',
    ];
  }
  if (steps.at(-1)!.reduceInputGroups < 2 * loads.length)
    return [`${finding} There are too few keys for this many reducers.`, '  Use fewer reducers, or a finer key.'];
  return [
    `${finding} No one key is to blame: the partitioner sends many keys there.`,
    '  Try --partitioner total-order or, if that was used, a larger random sample (--sampler random --samples N).',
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
    ...table(
      'Largest groups (records in)',
      stats.largestGroups.map(({ key, records, partition }) => [
        grouped(records),
        `key ${key}`,
        `in partition ${partition}`,
      ]),
    ),
    ...skewLines(stats),
  ].join('\n');
}
