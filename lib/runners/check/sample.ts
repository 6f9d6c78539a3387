// The front of a job's input, kept so that the job can be run on it again and again.

import { takeCopy } from '../../bytes/pool.js';
import type { Plan } from '../../engine/plan.js';
import type { JobRun } from '../../engine/run.js';
import type { Block } from '../../formats/input/block.js';
import { fieldWarnings } from '../../formats/input/observations.js';
import { splitting } from '../../stages/split.js';
import { scoped } from '../../support/scope.js';

/** Tiny blocks put neighbouring rows on different workers. */
const BLOCK_SIZE = 128;
const BLOCKS_PER_INPUT = 2000;
/** A Parquet file's blocks are its row groups, so the sample has the front of a few. */
const [GROUPS_PER_INPUT, ROWS_PER_GROUP] = [4, 2000];

export async function takeSample({ plan, sources }: JobRun): Promise<Block[]> {
  const step = plan.job.steps[0]!;
  const sample: Block[] = [];
  for (const input of step.inputs.keys()) {
    const limit = sample.length + BLOCKS_PER_INPUT;
    const own = sources.filter((source) => source.input === input);
    for await (const block of splitting(
      step,
      own.map((source) => ({ ...source, ranges: undefined })),
      plan.settings.split,
      BLOCK_SIZE,
    )) {
      const fileNumber = sources.indexOf(own[block.fileNumber]!);
      const rowGroups = block.rowGroups?.map((group) => ({ ...group, rows: Math.min(group.rows, ROWS_PER_GROUP) }));
      if (sample.push({ ...block, rowGroups, number: sample.length, fileNumber }) === limit) break;
      if (rowGroups && limit - sample.length <= BLOCKS_PER_INPUT - GROUPS_PER_INPUT) break;
    }
  }
  return sample;
}

async function* copiesOf(sample: readonly Block[]): AsyncGenerator<Block> {
  for (const block of sample)
    yield { ...block, bytes: block.bytes && takeCopy(block.bytes as Buffer, 0, block.bytes.length) };
}

/** The job's records. However small the sample is, the plan's workers are started. */
export function runOnSample(
  run: JobRun,
  plan: Plan,
  sample: readonly Block[],
  onUnknownField?: (warning: string) => void,
): Promise<unknown[]> {
  return scoped(undefined, async (scope) => {
    const records: unknown[][] = [];
    const { outputs, state } = run.replay(plan, copiesOf(sample), scope);
    for await (const { objects } of outputs) records.push(objects!);
    for (const warning of fieldWarnings(state.counts.steps[0]!.taskCounters.observations)) onUnknownField?.(warning);
    return records.flat();
  });
}
