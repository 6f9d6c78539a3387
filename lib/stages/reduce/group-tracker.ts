// Follows the groups that a reducer meets: which partition each is in, and which are the largest.

import { Reader } from '../../bytes/reader.js';
import { increment } from '../../job/context.js';
import type { KeyOrder } from '../../job/key-order.js';
import { HEADER, PARTITION } from '../../kernels/layouts.js';
import { keyEnd } from '../../sort/record.js';
import { show } from '../../support/errors.js';
import type { StepContext } from '../step-context.js';

const LARGEST_GROUPS = 5;

export interface LargeGroup {
  /** The group's key as messages show it. */
  key: string;
  partition: number;
  /** After the combiner. */
  records: number;
}

/** Decoding a longer one only to cut it short would take several times its size. */
const LONGEST_SHOWN_KEY = 1 << 16;

/** Plain data, because it travels from workers. */
export interface GroupReport {
  largest: LargeGroup[];
  /** How many records each partition took in. */
  records: Map<number, number>;
}

export function largestOf(groups: LargeGroup[]): LargeGroup[] {
  return groups.sort((a, b) => b.records - a.records).slice(0, LARGEST_GROUPS);
}

/** Whether a key belongs after a split point. */
export function hasPassed(order: KeyOrder, point: Buffer, bytes: Buffer, start: number, end: number): boolean {
  if (order.comparator) return order.comparePoints(point, bytes.subarray(start, end)) <= 0;
  const shared = Math.min(point.length, end - start);
  for (let at = 0; at < shared; at++) if (point[at] !== bytes[start + at]) return point[at]! < bytes[start + at]!;
  return point.length <= end - start;
}

export class GroupTracker {
  partition = 0;
  private readonly report: GroupReport = { largest: [], records: new Map() };
  private groups = 0;
  private records = 0;
  /** A group larger than this is among the largest so far, and has to be reported with `end`. */
  toBeat = 0;

  /** With `points`, partitions are those of a total order. */
  constructor(
    private readonly stepContext: StepContext,
    private readonly points: readonly Buffer[] | undefined,
  ) {}

  /** `record` starts a group. */
  begin(bytes: Buffer, view: DataView, record: number): void {
    const { points } = this;
    let partition = points ? this.partition : view.getUint16(record + PARTITION);
    if (points)
      while (
        partition < points.length &&
        hasPassed(this.stepContext.order, points[partition]!, bytes, record + HEADER, keyEnd(view, record))
      )
        partition++;
    if (partition === this.partition) return;
    this.endPartition();
    this.partition = partition;
  }

  /** `record` was the group's first. */
  end(bytes: Buffer, view: DataView, record: number, records: number): void {
    this.groups++;
    this.records += records;
    if (records > this.toBeat) this.rank(bytes.subarray(record + HEADER, keyEnd(view, record)), records);
  }

  /** In a total order, the key at which the next partition starts. */
  get nextPoint(): Buffer | undefined {
    return this.points?.[this.partition];
  }

  /** Counts whole groups of the current partition, none of them larger than `toBeat`. */
  add(groups: number, records: number): void {
    this.groups += groups;
    this.records += records;
  }

  finish(): GroupReport {
    this.endPartition();
    this.stepContext.context.record('reduceInputGroups', this.groups);
    return this.report;
  }

  private rank(key: Buffer, records: number): void {
    const { report } = this;
    const { order } = this.stepContext;
    const shown =
      key.length > LONGEST_SHOWN_KEY
        ? `a key of ${key.length} bytes`
        : show(order.decodePoint(order.pointOf(Reader.over(key))));
    report.largest = largestOf([...report.largest, { key: shown, partition: this.partition, records }]);
    this.toBeat = report.largest[LARGEST_GROUPS - 1]?.records ?? 0;
  }

  private endPartition(): void {
    if (this.records > 0) increment(this.report.records, this.partition, this.records);
    this.stepContext.context.record('reduceInputRecords', this.records);
    this.records = 0;
  }
}
