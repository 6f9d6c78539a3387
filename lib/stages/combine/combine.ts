// Decides when the combiner's table is emptied, and when the combiner stands aside.

import { takeCopy } from '../../bytes/pool.js';
import type { Reducing } from '../../job/job.js';
import { Batch } from '../batch.js';
import type { StageHost } from '../host.js';
import { hostedStage } from '../host.js';
import type { Stage } from '../stage.js';
import type { StepContext } from '../step-context.js';
import type { Combiner } from './combiner.js';
import { foldCombiner } from './fold-combiner.js';
import { FunctionCombiner } from './function-combiner.js';

/** With fewer records than this for each key, hashing costs more than it saves. */
const WORTHWHILE_RATIO = 1.5;
const FIRST_REST = 8;
const LONGEST_REST = 64;

/** A job's own order may put keys together that differ as bytes, and combining would change the order of their values. */
function combinerOf(stepContext: StepContext): Combiner | undefined {
  const { combine, reduce, compare } = stepContext.step;
  if (!stepContext.settings.combiner || compare) return undefined;
  const folding = stepContext.folding(combine ?? reduce);
  if (combine)
    return folding ? foldCombiner(stepContext, folding) : new FunctionCombiner(stepContext, combine as Reducing);
  return folding?.partials && foldCombiner(stepContext, folding);
}

class Combining {
  private block = 0;
  /** How many more bytes pass by untouched, and by what the next such rest will exceed the try before it. */
  private resting = 0;
  private restFactor = FIRST_REST;

  constructor(
    private readonly combiner: Combiner,
    private readonly stepContext: StepContext,
  ) {}

  *add(batch: Batch): Generator<Batch> {
    const { combiner } = this;
    const { bytes } = batch;
    if (combiner.isOverweight || (!combiner.anyOrder && batch.block - this.block > 1)) yield* this.flush();
    if (batch.isCombined || this.resting > 0 || bytes.length > 2 * this.stepContext.budget.batch) {
      this.resting -= bytes.length;
      if (!combiner.anyOrder) yield* this.flush();
      yield batch;
      return;
    }
    this.block = batch.block;
    const heldBefore = combiner.heldRecords;
    const taken = combiner.absorb(bytes);
    const rest = batch.count - (combiner.heldRecords - heldBefore);
    const remainder = rest > 0 && new Batch(takeCopy(bytes, taken, bytes.length), rest, batch.block);
    batch.release();
    if (!remainder) return;
    yield* this.flush();
    yield* this.add(remainder);
  }

  *flush(): Generator<Batch> {
    const { heldRecords, heldBytes, table } = this.combiner;
    if (heldRecords === 0) return;
    const isWorthwhile = heldRecords >= WORTHWHILE_RATIO * table.size;
    this.resting = isWorthwhile ? 0 : heldBytes * this.restFactor;
    this.restFactor = isWorthwhile ? FIRST_REST : Math.min(2 * this.restFactor, LONGEST_REST);
    for (const batch of this.combiner.flush(this.block)) yield Object.assign(batch, { isCombined: true });
  }
}

async function* combining(stepContext: StepContext, batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
  const combiner = combinerOf(stepContext);
  if (!combiner) return yield* batches;
  const state = new Combining(combiner, stepContext);
  for await (const batch of batches) yield* state.add(batch);
  yield* state.flush();
  combiner.table.close();
}

/** Batches in, batches out, with the pairs of a key combined where the job allows it. */
export function combineStage(host: StageHost): Stage {
  return hostedStage(host, combining);
}
