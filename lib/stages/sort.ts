// The sort stage whole, and its two halves: a map task ends with the first, and a reduce task starts with the second.

import { takeCopy } from '../bytes/pool.js';
import { merge, type Range } from '../sort/merge.js';
import type { Run } from '../sort/run-store.js';
import type { Stretch } from '../sort/run-writer.js';
import { Sorter } from '../sort/sorter.js';
import { Batch } from './batch.js';
import type { StepKit } from './kit.js';

function batchOf({ heap, start, end }: Stretch): Batch {
  return Object.assign(new Batch(takeCopy(heap.bytes, start, end), 0, 0), { isCombined: true, isPartitioned: true });
}

async function fill(kit: StepKit, batches: AsyncIterable<Batch>): Promise<Sorter> {
  const sorter = new Sorter(kit.tools, kit.countRun);
  for await (const batch of batches) {
    sorter.add(batch.bytes, batch.count);
    batch.release();
  }
  return sorter;
}

export async function* sortingIntoRuns(kit: StepKit, batches: AsyncIterable<Batch>): AsyncGenerator<Run[]> {
  yield (await fill(kit, batches)).takeRuns();
}

export async function* merging(kit: StepKit, ranges: AsyncIterable<Range>): AsyncGenerator<Batch> {
  for await (const range of ranges)
    for (const stretch of merge(range, kit.budget.batch, kit.tools)) yield batchOf(stretch);
}

export async function* sorting(kit: StepKit, batches: AsyncIterable<Batch>): AsyncGenerator<Batch | undefined> {
  for (const stretch of (await fill(kit, batches)).sorted()) yield stretch && batchOf(stretch);
}
