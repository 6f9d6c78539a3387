// The front of a job's input, kept so that the job can be run on it again and again.

import { takeCopy } from '../bytes/pool.js';
import type { Block } from '../formats/block.js';
import { Crew } from '../run/crew.js';
import { Engine } from '../run/engine.js';
import { freshState } from '../run/engine-state.js';
import { Meter } from '../run/meter.js';
import type { Plan } from '../run/plan.js';
import { openScratch } from '../run/scratch-space.js';
import { scoped } from '../stages/scope.js';
import { type Source, splitting } from '../stages/split.js';

/** Tiny blocks put neighbouring rows on different workers. */
const BLOCK_SIZE = 128;
const BLOCKS_PER_INPUT = 2000;

export async function takeSample({ job, settings }: Plan, sources: readonly Source[]): Promise<Block[]> {
  const formats = job.steps[0]!.inputs.map(({ format }) => format);
  const sample: Block[] = [];
  for (const input of formats.keys()) {
    const limit = sample.length + BLOCKS_PER_INPUT;
    const own = sources.filter((source) => source.input === input);
    for await (const block of splitting(own, formats, settings.split, BLOCK_SIZE)) {
      const fileNumber = sources.indexOf(own[block.fileNumber]!);
      if (sample.push({ ...block, number: sample.length, fileNumber }) === limit) break;
    }
  }
  return sample;
}

async function* copiesOf(sample: readonly Block[]): AsyncGenerator<Block> {
  for (const block of sample)
    yield { ...block, bytes: block.bytes && takeCopy(block.bytes as Buffer, 0, block.bytes.length) };
}

/** The job's records. However small the sample is, the plan's workers are started. */
export function runOnSample(plan: Plan, sample: readonly Block[]): Promise<unknown[]> {
  return scoped(undefined, async (scope) => {
    const engine = new Engine({
      plan,
      state: freshState(plan, BLOCK_SIZE, sample.length),
      crew: new Crew(plan, openScratch(plan.settings.tmpDir, scope), scope),
      meter: new Meter(plan.steps.length, undefined),
      specFor: () => undefined,
    });
    const records: unknown[][] = [];
    for await (const { objects } of engine.run(copiesOf(sample), Infinity)) records.push(objects!);
    return records.flat();
  });
}
