// Combines a sample in the ways that a large run might, and reduces each outcome.

import { Readable } from 'node:stream';
import { messageOf } from '../errors.js';
import type { Batch } from '../stages/batch.js';
import { combining } from '../stages/combine.js';
import { sinkOf } from '../stages/format.js';
import { grouping } from '../stages/group.js';
import { GroupTracker } from '../stages/group-tracker.js';
import type { StepKit } from '../stages/kit.js';
import { PairWriter } from '../stages/pair-writer.js';
import { reducing } from '../stages/reduce.js';
import { sorting } from '../stages/sort.js';
import { toJson } from '../types/json.js';
import { type Finding, firstDifference } from './finding.js';

const MOST_PAIRS = 2000;
const STRETCHES = [2, 3, 5, 16, MOST_PAIRS];

function batchesOf({ step, budget }: StepKit, pairs: readonly unknown[][]): AsyncIterable<Batch> {
  const writer = new PairWriter(step.key, step.value, budget.batch);
  for (const [key, value] of pairs) writer.write(key, value);
  return Readable.from(writer.take());
}

async function reduced(kit: StepKit, batches: AsyncIterable<Batch>): Promise<unknown[]> {
  async function* sorted(): AsyncGenerator<Batch> {
    for await (const batch of sorting(kit, batches)) if (batch) yield batch;
  }
  const records: unknown[][] = [];
  const outputs = reducing(kit, grouping(kit, sorted()), sinkOf(kit, undefined), new GroupTracker(kit, undefined));
  for await (const { objects } of outputs) records.push(objects!);
  return records.flat();
}

/** A fold that says it is commutative may get its stretches in any order. */
async function* combinedInStretches(kit: StepKit, pairs: readonly unknown[][], length: number): AsyncGenerator<Batch> {
  const starts = Array.from({ length: Math.ceil(pairs.length / length) }, (_, index) => index * length);
  if (kit.folding(kit.step.combine ?? kit.step.reduce)?.partials?.anyOrder) starts.reverse();
  for (const start of starts) yield* combining(kit, batchesOf(kit, pairs.slice(start, start + length)));
}

export async function checkCombiner(kit: StepKit, emitted: readonly unknown[][]): Promise<Finding | undefined> {
  const { combine, reduce, compare } = kit.step;
  if (compare || !(combine ?? kit.folding(reduce)?.partials)) return undefined;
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
  const expected = await reduced(kit, batchesOf(kit, pairs));
  for (const length of STRETCHES) {
    const actual = await reduced(kit, combinedInStretches(kit, pairs, length)).catch((error) => [messageOf(error)]);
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
