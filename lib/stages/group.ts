// Marks the records that start a group. It holds nothing, so a group may be of any size.

import { createHash } from 'node:crypto';
import { Page } from '../bytes/page.js';
import { LARGEST_POOLED, viewOf } from '../bytes/pool.js';
import { Reader } from '../bytes/reader.js';
import { HEADER, ORIGIN, PARTITION, STARTS_GROUP } from '../kernels/layouts.js';
import { keyEnd, recordEnd, sameBytes } from '../sort/record.js';
import type { HeapRange } from '../sort/run-writer.js';
import { jobFailure, show } from '../support/errors.js';
import type { Batch } from './batch.js';
import type { StageHost } from './host.js';
import { hostedStage } from './host.js';
import type { Stage } from './stage.js';
import type { StepContext } from './step-context.js';

type Marker = (batch: Batch) => void;

/**
 * Has kernels mark every group but the first, while sorted records are in a heap. Gives where the last one starts, or
 * undefined if only the job's own functions can tell.
 */
export function markInHeap({ step, order }: StepContext, { heap, start, end }: HeapRange): number | undefined {
  const { bytes, view, kernels } = heap;
  if (step.sameGroup || order.comparator) return undefined;
  if (!step.groupKey) return kernels.markGroups(start, end) - start;
  const reader = new Reader().on(new Page(bytes, kernels));
  for (let group = start; ; ) {
    order.skipGroupKey(reader.span(group + HEADER, keyEnd(view, group)));
    const next = kernels.skipGroup(group, end, reader.at - group - PARTITION);
    if (next === end) return group - start;
    bytes[next + ORIGIN]! |= STARTS_GROUP;
    group = next;
  }
}

function digestOf(bytes: Buffer, start: number, length: number): Buffer {
  return createHash('sha256')
    .update(bytes.subarray(start, start + length))
    .digest();
}

/** A group is the records that share a partition and a key, or the key's leading fields. */
function byteMarker({ step, order }: StepContext): Marker {
  const isWholeKey = step.groupKey === undefined;
  const reader = new Reader();
  /** The last group of the batch before. A digest stands for one that is large, to spare a copy. */
  let carried: Buffer = Buffer.alloc(0);
  let carriedLength = 0;
  return ({ bytes, lastGroup }) => {
    const view = viewOf(bytes);
    reader.on(new Page(bytes));
    let groupView = viewOf(carried);
    let groupStart = 0;
    let groupLength = carriedLength;
    // Of a batch that is marked already, only the first record and the last group are left to look at.
    const after = (record: number): number =>
      lastGroup === undefined ? recordEnd(view, record) : record < lastGroup ? lastGroup : bytes.length;
    for (let record = 0; record < bytes.length; record = after(record)) {
      const start = record + PARTITION;
      const length = keyEnd(view, record) - start;
      const mayMatch = isWholeKey ? length === groupLength : groupLength > 0 && length >= groupLength;
      const isSame =
        mayMatch &&
        (groupLength > LARGEST_POOLED && groupView !== view
          ? carried.equals(digestOf(bytes, start, groupLength))
          : sameBytes(groupView, groupStart, view, start, groupLength));
      if (isSame) continue;
      bytes[record + ORIGIN]! |= STARTS_GROUP;
      if (!isWholeKey) order.skipGroupKey(reader.span(record + HEADER, start + length));
      groupView = view;
      groupStart = start;
      groupLength = isWholeKey ? length : reader.at - start;
    }
    if (groupView !== view) return;
    carriedLength = groupLength;
    carried =
      groupLength > LARGEST_POOLED
        ? digestOf(bytes, groupStart, groupLength)
        : Buffer.from(bytes.subarray(groupStart, groupStart + groupLength));
  };
}

/** As in Hadoop, each key is compared with the one before it. */
function comparingMarker({ order }: StepContext, isSame: (a: unknown, b: unknown) => boolean): Marker {
  let previous: unknown;
  let partition = -1;
  return ({ bytes }) => {
    const view = viewOf(bytes);
    const reader = Reader.over(bytes);
    for (let record = 0; record < bytes.length; record = recordEnd(view, record)) {
      const key = order.decode(reader.span(record + HEADER, keyEnd(view, record)));
      if (view.getUint16(record + PARTITION) !== partition || !isSame(previous, key))
        bytes[record + ORIGIN]! |= STARTS_GROUP;
      previous = key;
      partition = view.getUint16(record + PARTITION);
    }
  };
}

function markerOf(stepContext: StepContext): Marker {
  const { sameGroup, groupKey } = stepContext.step;
  const { comparator } = stepContext.order;
  if (!sameGroup)
    return comparator && !groupKey
      ? comparingMarker(stepContext, (a, b) => comparator.compare(a, b) === 0)
      : byteMarker(stepContext);
  return comparingMarker(stepContext, (a, b) => {
    try {
      const isSame = sameGroup(a, b, stepContext.context);
      if (typeof isSame === 'boolean') return isSame;
      throw new TypeError(`expected true or false, got ${show(isSame)}`);
    } catch (error) {
      throw jobFailure(`sameGroup failed on ${show(a)} and ${show(b)}`, error);
    }
  });
}

export async function* grouping(stepContext: StepContext, batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
  const mark = markerOf(stepContext);
  for await (const batch of batches) {
    if (!batch.isGrouped) mark(batch);
    batch.isGrouped = true;
    yield batch;
  }
}

export function groupStage(host: StageHost): Stage {
  return hostedStage(host, grouping);
}
