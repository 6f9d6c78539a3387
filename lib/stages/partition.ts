import { Heap, SLACK } from '../bytes/heap.js';
import { Page } from '../bytes/page.js';
import { viewOf } from '../bytes/pool.js';
import { Reader } from '../bytes/reader.js';
import { detach } from '../bytes/slice.js';
import { keyPartitioner, type Partitioner, randomAt } from '../job/partitioners.js';
import { HEADER, PARTITION } from '../kernels/layouts.js';
import { keyEnd, recordEnd } from '../sort/record.js';
import { jobFailure, show } from '../support/errors.js';
import { TextualType } from '../types/text.js';
import type { Batch } from './batch.js';
import type { StageHost } from './host.js';
import { hostedStage } from './host.js';
import type { Stage } from './stage.js';
import type { StepContext } from './step-context.js';

function partitionerOf({ step, settings, context }: StepContext): Partitioner | undefined {
  const { partitioning, seed } = settings;
  if (partitioning.partitioner !== 'random') return keyPartitioner(step, partitioning, context);
  // The map stage deals by position. Pairs from elsewhere have only their order.
  let dealt = 0;
  return () => Math.floor(randomAt(seed, 0, dealt++, 0) * partitioning.reducers);
}

export function assignPartitions(bytes: Buffer, partitioner: Partitioner, stepContext: StepContext): void {
  const view = viewOf(bytes);
  const page = new Page(bytes);
  const reader = new Reader().on(page);
  let record = 0;
  try {
    for (; record < bytes.length; record = recordEnd(view, record)) {
      view.setUint16(record + PARTITION, partitioner(reader.span(record + HEADER, keyEnd(view, record))));
    }
  } catch (error) {
    const key = detach(stepContext.step.key.read(reader.span(record + HEADER, keyEnd(view, record)), true));
    throw jobFailure(`partition failed on key ${show(key)}`, error);
  }
  page.live = false;
}

function assignByKernel(records: Buffer, { bytes, kernels }: Heap, reducers: number): void {
  const end = SLACK + records.copy(bytes, SLACK);
  kernels.partitionTexts(SLACK, end, reducers);
  bytes.copy(records, 0, SLACK, end);
}

/** Writes each record's partition into it. A total order needs none: it is cut after the merge. */
export async function* partitioning(stepContext: StepContext, batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
  const partitioner = partitionerOf(stepContext);
  const { step, settings, budget } = stepContext;
  const hashesText = settings.partitioning.partitioner === 'hash' && step.key instanceof TextualType && !step.groupKey;
  const heap = partitioner && hashesText ? Heap.lease('partition', SLACK + 2 * budget.batch) : undefined;
  for await (const batch of batches) {
    const { bytes } = batch;
    if (partitioner && !batch.isPartitioned) {
      if (heap?.holds(SLACK + bytes.length)) assignByKernel(bytes, heap, settings.partitioning.reducers);
      else assignPartitions(bytes, partitioner, stepContext);
    }
    batch.isPartitioned = true;
    yield batch;
  }
  heap?.release();
}

export function partitionStage(host: StageHost): Stage {
  return hostedStage(host, partitioning);
}
