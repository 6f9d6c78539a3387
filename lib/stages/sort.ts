// The sort stage whole, and its two halves: a map task ends with the first, and a reduce task starts with the second.

import type { LargeRecords } from '../bytes/large-records.js';
import { takeCopy, takeRecordBuffer } from '../bytes/pool.js';
import { LongRecord } from '../sort/long-record.js';
import { merge, type Range } from '../sort/merge.js';
import type { Run } from '../sort/run-store.js';
import type { HeapRange } from '../sort/run-writer.js';
import { Sorter } from '../sort/sorter.js';
import { Loan } from '../support/loan.js';
import { Batch } from './batch.js';
import { markInHeap } from './group.js';
import type { StageHost } from './host.js';
import { hostedStage } from './host.js';
import { partitioning } from './partition.js';
import type { Stage } from './stage.js';
import type { StepContext } from './step-context.js';

function copyOf(item: HeapRange | LongRecord): Buffer {
  if (!(item instanceof LongRecord)) return takeCopy(item.heap.bytes, item.start, item.end);
  const bytes = takeRecordBuffer(item.size).subarray(0, item.size);
  item.copyTo(bytes);
  return bytes;
}

function sortedBatch(records: Buffer | Loan<Buffer>): Batch {
  return Object.assign(new Batch(records, 0, 0), { isCombined: true, isPartitioned: true });
}

/** Its groups are marked already, so only the step's own group stage may follow. */
function lentBatchOf(stepContext: StepContext, range: HeapRange): Batch {
  const records = new Loan(range.heap.bytes.subarray(range.start, range.end));
  return Object.assign(sortedBatch(records), { lastGroup: markInHeap(stepContext, range) });
}

async function fill(stepContext: StepContext, batches: AsyncIterable<Batch>): Promise<Sorter> {
  const sorter = new Sorter(stepContext.tools, stepContext.countRun);
  for await (const batch of batches) {
    sorter.add(batch.bytes, batch.count);
    batch.release();
  }
  return sorter;
}

/** Batches in, sorted batches out. Pairs that have no partition yet get one. */
export function sortStage(host: StageHost): Stage {
  return hostedStage<Batch, Batch>(host, async function* (stepContext, batches) {
    const sorter = await fill(stepContext, partitioning(stepContext, batches));
    for (const stretch of sorter.sorted()) yield stretch && sortedBatch(copyOf(stretch));
  });
}

/** The first half of the sort: batches in, one array of sorted runs out. */
export function spillStage(host: StageHost): Stage {
  return hostedStage<Batch, Run[]>(host, async function* (stepContext, batches) {
    yield (await fill(stepContext, batches)).takeRuns();
  });
}

export interface MergeListener {
  /** Hears the size of each batch. */
  onRead(bytes: number): void;
  largeRecords: LargeRecords;
}

/** The second half: ranges of runs in, sorted batches out. */
export function mergeStage(host: StageHost, { onRead, largeRecords }: MergeListener): Stage {
  return hostedStage<Range, Batch>(host, async function* (stepContext, ranges) {
    const { budget, tools } = stepContext;
    for await (const range of ranges) {
      for (const item of merge(range, budget.batch, tools)) {
        const size = item instanceof LongRecord ? item.size : item.end - item.start;
        if (size > largeRecords.threshold) {
          await largeRecords.admit();
          largeRecords.count(size);
        }
        onRead(size);
        yield item instanceof LongRecord ? sortedBatch(copyOf(item)) : lentBatchOf(stepContext, item);
      }
    }
  });
}
