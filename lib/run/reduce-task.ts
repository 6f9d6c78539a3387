import { pipeline } from 'node:stream/promises';
import { MB } from '../bytes/size.js';
import type { Output } from '../formats/sinks.js';
import type { Range } from '../sort/merge.js';
import type { Batch } from '../stages/batch.js';
import { sinkOf } from '../stages/format.js';
import { grouping } from '../stages/group.js';
import { type GroupReport, GroupTracker } from '../stages/group-tracker.js';
import type { StepKit } from '../stages/kit.js';
import { reducing } from '../stages/reduce.js';
import { merging } from '../stages/sort.js';
import { Stage } from '../stages/stage.js';
import type { ReduceTask } from './tasks.js';

const ADVANCE = 4 * MB;

export interface ReduceTaskListener {
  onOutput(output: Output): Promise<void>;
  onAdvance(bytes: number): void;
  signal: AbortSignal;
}

/** A range of runs in, records out. */
export async function reduceRange(
  kit: StepKit,
  { range, points, spec }: Pick<ReduceTask, 'range' | 'points' | 'spec'>,
  { onOutput, onAdvance, signal }: ReduceTaskListener,
): Promise<GroupReport> {
  const tracker = new GroupTracker(
    kit,
    points?.map((point) => Buffer.from(point, 'latin1')),
  );
  const merge = new Stage<Range, Batch>(async function* (ranges) {
    let read = 0;
    for await (const batch of merging(kit, ranges)) {
      read += batch.bytes.length;
      yield batch;
      if (read < ADVANCE) continue;
      onAdvance(read);
      read = 0;
    }
    onAdvance(read);
  });
  await pipeline(
    merge.end(range),
    new Stage<Batch, Batch>((batches) => grouping(kit, batches)),
    new Stage<Batch, Output>((batches) => reducing(kit, batches, sinkOf(kit, spec), tracker)),
    async (outputs) => {
      for await (const output of outputs) await onOutput(output);
    },
    { signal },
  );
  return tracker.finish();
}
