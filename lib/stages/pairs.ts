// Between batches and `{ key, value }` objects, for a user's own Transform between two stages.

import { Page } from '../bytes/page.js';
import { viewOf } from '../bytes/pool.js';
import { detach } from '../bytes/slice.js';
import { ORIGIN, PARTIAL, TOTALS } from '../kernels/layouts.js';
import { keyEnd, recordEnd } from '../sort/record.js';
import { jobFailure, show, UsageError } from '../support/errors.js';
import type { Batch } from './batch.js';
import { PairWriter } from './pair-writer.js';
import { ValueDecoder } from './reduce/values.js';
import type { StepContext } from './step-context.js';

export interface Pair {
  key: unknown;
  value: unknown;
}

export async function* decodingPairs(stepContext: StepContext, batches: AsyncIterable<Batch>): AsyncGenerator<Pair[]> {
  const decoder = new ValueDecoder(stepContext.step);
  const folding = stepContext.folding(stepContext.step.reduce);
  const readState = stepContext.stateReader();
  const valueOfState = (flags: number, page: Page, start: number, end: number): unknown => {
    if (folding?.partials?.givesValue) return folding.finish(readState(flags, decoder.at(page, start, end)));
    throw new UsageError(
      "toPairs: the combiner has turned values into the fold's own state; put toPairs before combineStage, or leave that out",
    );
  };
  for await (const batch of batches) {
    const { bytes } = batch;
    const [page, view] = [new Page(bytes), viewOf(bytes)];
    const pairs: Pair[] = [];
    for (let record = 0; record < bytes.length; record = recordEnd(view, record)) {
      const stateFlags = bytes[record + ORIGIN]! & (PARTIAL | TOTALS);
      const value = stateFlags
        ? valueOfState(stateFlags, page, keyEnd(view, record), recordEnd(view, record))
        : decoder.value(page, view, record);
      pairs.push({ key: detach(decoder.key(page, view, record)), value: detach(value) });
    }
    batch.release();
    yield pairs;
  }
}

export async function* encodingPairs(stepContext: StepContext, arrays: AsyncIterable<Pair[]>): AsyncGenerator<Batch> {
  const writer = new PairWriter(stepContext.step.key, stepContext.step.value, stepContext.budget.batch);
  for await (const pairs of arrays) {
    for (const pair of pairs) {
      try {
        writer.write(pair.key, pair.value);
      } catch (error) {
        throw jobFailure(`fromPairs failed on ${show(pair)}`, error);
      }
      if (writer.isFull) yield* writer.take();
    }
  }
  yield* writer.take();
}
