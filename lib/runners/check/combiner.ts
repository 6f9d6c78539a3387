// Combines a sample in the ways that a large run might, and reduces each outcome.

import { Readable } from 'node:stream';
import { reducePipeline, through } from '../../engine/tasks/pipelines.js';
import type { Output } from '../../formats/output/output-buffer.js';
import type { Batch } from '../../stages/batch.js';
import { combineStage } from '../../stages/combine/combine.js';
import { PairWriter } from '../../stages/pair-writer.js';
import type { StepContext } from '../../stages/step-context.js';
import { messageOf } from '../../support/errors.js';
import { toJson } from '../../types/json.js';
import { type Finding, firstDifference } from './finding.js';

const MOST_PAIRS = 2000;
const STRETCHES = [2, 3, 5, 16, MOST_PAIRS];

function batchesOf({ step, budget }: StepContext, pairs: readonly unknown[][]): AsyncIterable<Batch> {
  const writer = new PairWriter(step.key, step.value, budget.batch);
  for (const [key, value] of pairs) writer.write(key, value);
  return Readable.from(writer.take());
}

async function reduced(stepContext: StepContext, batches: AsyncIterable<Batch>): Promise<unknown[]> {
  const records: unknown[][] = [];
  for await (const { objects } of through<Output>(batches, reducePipeline(stepContext, {}))) records.push(objects!);
  return records.flat();
}

/** A fold that says it is commutative may get its stretches in any order. */
async function* combinedInStretches(
  stepContext: StepContext,
  pairs: readonly unknown[][],
  length: number,
): AsyncGenerator<Batch> {
  const starts = Array.from({ length: Math.ceil(pairs.length / length) }, (_, index) => index * length);
  if (stepContext.folding(stepContext.step.combine ?? stepContext.step.reduce)?.partials?.anyOrder) starts.reverse();
  for (const start of starts)
    yield* through<Batch>(batchesOf(stepContext, pairs.slice(start, start + length)), combineStage(stepContext));
}

export async function checkCombiner(
  stepContext: StepContext,
  emitted: readonly unknown[][],
): Promise<Finding | undefined> {
  const { combine, reduce, compare } = stepContext.step;
  if (compare || !(combine ?? stepContext.folding(reduce)?.partials)) return undefined;
  // Side by side, the pairs of a key meet in short stretches too.
  const byKey = new Map<string, unknown[][]>();
  for (const pair of emitted) {
    const name = toJson([pair[0]].flat().map(String));
    (byKey.get(name) ?? byKey.set(name, []).get(name)!).push(pair);
  }
  const pairs = [...byKey.values()]
    .sort((a, b) => b.length - a.length)
    .flatMap((ofKey) => ofKey.slice(0, MOST_PAIRS / 20))
    .slice(0, MOST_PAIRS);
  const expected = await reduced(stepContext, batchesOf(stepContext, pairs));
  for (const length of STRETCHES) {
    const actual = await reduced(stepContext, combinedInStretches(stepContext, pairs, length)).catch((error) => [
      messageOf(error),
    ]);
    const difference = firstDifference(expected, actual);
    if (!difference) continue;
    const advice = combine
      ? 'It runs any number of times, on any stretch of the values, so what it gives must stand for them: a mean of means does not. Carry a sum and a count, or use a fold such as mean.'
      : "The fold's merge must give what its step would for both stretches, in either order if it is commutative, and its state type must hold the whole state.";
    return {
      kind: 'combiner',
      message: `the combiner changes the result: without it the job gives ${difference[0]}, and with it ${difference[1]}. ${advice}`,
    };
  }
  return undefined;
}
