// What passes between the exported stages, and what to say when a stage is given the wrong kind.

import type { Block } from '../../formats/input/block.js';
import { Batch } from '../../stages/batch.js';
import { SplitFailure } from '../../stages/split.js';
import { show, UsageError } from '../../support/errors.js';

/** A block on its way from `splitStage`, which tells it from a user's object. */
export class SplitBlock {
  readonly block: Block;

  constructor(block: Block | SplitFailure) {
    if (block instanceof SplitFailure) throw block.error;
    this.block = block;
  }
}

/** Marks a reduce stage, and is the event by which it tells `partSink` the partitions of its next records. */
export const SPANS = Symbol('spans');

export function opaqueKind(chunk: unknown): string | undefined {
  if (chunk instanceof Batch) return 'a batch';
  return chunk instanceof SplitBlock ? 'a block' : undefined;
}

export async function* batchesFor(stage: string, chunks: AsyncIterable<unknown>): AsyncGenerator<Batch> {
  for await (const chunk of chunks) {
    if (chunk instanceof Batch) yield chunk;
    else {
      const got = opaqueKind(chunk) ?? show(chunk);
      throw new UsageError(`${stage} takes batches, as mapStage and fromPairs give them, but got ${got}`);
    }
  }
}

/** `expectation` says what the stage takes instead of blocks and batches. */
export async function* objectsFor<T>(expectation: string, arrays: AsyncIterable<T[]>): AsyncGenerator<T[]> {
  for await (const objects of arrays) {
    const kind = opaqueKind(objects[0]);
    if (kind) throw new UsageError(`${expectation}, but got ${kind}`);
    yield objects;
  }
}

export async function* blocksOf(arrays: AsyncIterable<unknown[]>): AsyncGenerator<Block> {
  let [number, offset] = [0, 0];
  for await (const objects of arrays) {
    if (objects[0] instanceof SplitBlock) for (const split of objects) yield (split as SplitBlock).block;
    else if (objects[0] instanceof Uint8Array)
      throw new UsageError('mapStage takes blocks or objects; put splitStage before it to read bytes');
    else if (objects[0] instanceof Batch) throw new UsageError('mapStage takes blocks or objects, but got a batch');
    else yield { number: number++, input: 0, file: undefined, fileNumber: 0, offset, objects };
    offset += objects.length;
  }
}
