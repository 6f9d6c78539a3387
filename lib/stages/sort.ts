// The sort stage whole, and its two halves: a map task ends with the first, and a reduce task starts with the second.

import { takeCopy } from '../bytes/pool.js';
import { merge, type Range } from '../sort/merge.js';
import type { Run } from '../sort/run-store.js';
import type { HeapRange } from '../sort/run-writer.js';
import { Sorter } from '../sort/sorter.js';
import { Batch } from './batch.js';
import type { StageHost } from './host.js';
import { hostedStage } from './host.js';
import { partitioning } from './partition.js';
import type { Stage } from './stage.js';
import type { StepContext } from './step-context.js';

function batchOf({ heap, start, end }: HeapRange): Batch {
  return Object.assign(new Batch(takeCopy(heap.bytes, start, end), 0, 0), { isCombined: true, isPartitioned: true });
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
    for (const stretch of sorter.sorted()) yield stretch && batchOf(stretch);
  });
}

/** The first half of the sort: batches in, one array of sorted runs out. */
export function spillStage(host: StageHost): Stage {
  return hostedStage<Batch, Run[]>(host, async function* (stepContext, batches) {
    yield (await fill(stepContext, batches)).takeRuns();
  });
}

/** The second half: ranges of runs in, sorted batches out. `onRead` hears the size of each. */
export function mergeStage(host: StageHost, onRead: (bytes: number) => void): Stage {
  return hostedStage<Range, Batch>(host, async function* ({ budget, tools }, ranges) {
    for await (const range of ranges) {
      for (const stretch of merge(range, budget.batch, tools)) {
        onRead(stretch.end - stretch.start);
        yield batchOf(stretch);
      }
    }
  });
}
