// Each of Spark's tasks writes one file of lines. Any other output is written by the submitter, from what the tasks left.

import { createReadStream, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { deserialize } from 'node:v8';
import split2 from 'split2';
import type { Plan } from '../../engine/plan.js';
import type { JobRun } from '../../engine/run.js';
import { atMost, type Output, recordsIn } from '../../formats/output/output-buffer.js';
import { outputSpec } from '../../formats/output/output-spec.js';
import { outputForNothing } from '../../stages/format.js';

export function mustBeGathered({ job, settings }: Plan): boolean {
  const { output, limit, recordForNothing } = job.steps.at(-1)!;
  const { format, by } = outputSpec(output, settings.output, undefined);
  return format === 'parquet' || by.length > 0 || limit !== undefined || recordForNothing !== undefined;
}

async function* outputsIn(directory: string): AsyncGenerator<Output> {
  for (const name of readdirSync(directory)
    .filter((each) => each.startsWith('part-'))
    .sort())
    for await (const line of pipeline(createReadStream(join(directory, name)), split2(), () => {}))
      yield deserialize(Buffer.from(line, 'base64'));
}

/** Writes and commits the run's own output. */
export async function gather(directory: string, run: JobRun): Promise<void> {
  const { steps } = run.plan.job;
  const { limit = Infinity } = steps.at(-1)!;
  const destination = await run.openDestination();
  let given = 0;
  const give = async (output: Output): Promise<void> => {
    const kept = atMost(output, limit - given);
    if (kept === undefined) return;
    given += recordsIn(kept);
    await destination.write(kept);
  };
  for await (const output of outputsIn(directory)) await give(output);
  const filler = given === 0 && outputForNothing(run.stepContext(steps.length - 1), run.specFor(run.state.layout));
  if (filler) await give(filler);
  await destination.finish();
}
