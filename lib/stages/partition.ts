import { Page } from '../bytes/page.js';
import { viewOf } from '../bytes/pool.js';
import { Reader } from '../bytes/reader.js';
import { detach } from '../bytes/slice.js';
import { jobFailure, show } from '../errors.js';
import { keyPartitioner, type Partitioner, randomAt } from '../job/partitioners.js';
import { HEADER, keyEnd, PARTITION, recordEnd } from '../sort/record.js';
import type { Batch } from './batch.js';
import type { StepKit } from './kit.js';

function partitionerOf({ step, settings, context }: StepKit): Partitioner | undefined {
  const { partitioning, seed } = settings;
  if (partitioning.partitioner !== 'random') return keyPartitioner(step, partitioning, context);
  // The map stage deals by position. Pairs from elsewhere have only their order.
  let dealt = 0;
  return () => Math.floor(randomAt(seed, 0, dealt++, 0) * partitioning.reducers);
}

function assign(bytes: Buffer, partitioner: Partitioner, kit: StepKit): void {
  const view = viewOf(bytes);
  const page = new Page(bytes);
  const reader = new Reader().on(page);
  let record = 0;
  try {
    for (; record < bytes.length; record = recordEnd(view, record)) {
      view.setUint16(record + PARTITION, partitioner(reader.span(record + HEADER, keyEnd(view, record))));
    }
  } catch (error) {
    const key = detach(kit.step.key.read(reader.span(record + HEADER, keyEnd(view, record)), true));
    throw jobFailure(`partition failed on key ${show(key)}`, error);
  }
  page.live = false;
}

/** Writes each record's partition into it. A total order needs none: it is cut after the merge. */
export async function* partitioning(kit: StepKit, batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
  const partitioner = partitionerOf(kit);
  for await (const batch of batches) {
    if (partitioner && !batch.isPartitioned) assign(batch.bytes, partitioner, kit);
    batch.isPartitioned = true;
    yield batch;
  }
}
