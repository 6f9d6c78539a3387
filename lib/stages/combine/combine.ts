import type { Reducing } from '../../job/job.js';
import { Loan } from '../../support/loan.js';
import type { Batch } from '../batch.js';
import type { StageHost } from '../host.js';
import { hostedStage } from '../host.js';
import { PairVectors } from '../pair-vectors.js';
import type { Stage } from '../stage.js';
import type { StepContext } from '../step-context.js';
import type { Workspace } from '../workspace.js';
import { BestCombiner } from './best-combiner.js';
import { ChoiceCombiner } from './choice-combiner.js';
import type { Combiner } from './combiner.js';
import { DistinctCombiner } from './distinct-combiner.js';
import { FoldCombiner, isChoice } from './fold-combiner.js';
import { FunctionCombiner } from './function-combiner.js';
import { PackCombiner } from './pack-combiner.js';
import { mayCombine } from './places.js';
import { RankCombiner } from './rank-combiner.js';
import { RepeatCombiner } from './repeat-combiner.js';
import { TotalsCombiner } from './totals-combiner.js';

function combinerOf(stepContext: StepContext, workspace: Workspace): Combiner | undefined {
  const { step, budget } = stepContext;
  const { best, distinct, packs, ranks, repeats, totals } = workspace.combiner;
  if (!mayCombine(stepContext)) return undefined;
  if (best) return new BestCombiner(stepContext, workspace.pairs, best);
  if (distinct) return new DistinctCombiner(stepContext, workspace.pairs, distinct);
  if (packs) return new PackCombiner(stepContext, workspace.pairs, packs);
  if (repeats) return new RepeatCombiner(workspace.pairs, repeats);
  const folding = stepContext.folding(step.combine ?? step.reduce);
  if (!folding) return step.combine && new FunctionCombiner(stepContext, step.combine as Reducing);
  if (totals)
    return new TotalsCombiner(stepContext, workspace, () => new FoldCombiner(stepContext, folding, budget.table / 2));
  const ofObjects = (size: number): Combiner =>
    new (isChoice(folding) ? ChoiceCombiner : FoldCombiner)(stepContext, folding, size);
  if (ranks) return new RankCombiner(stepContext, workspace.pairs, ranks, ofObjects);
  return step.combine || folding.partials ? ofObjects(budget.table) : undefined;
}

/** Batches, or loans of vectors, in. Batches out, with the pairs of a key combined where the job allows it. */
export function combineStage(host: StageHost): Stage {
  return hostedStage<Batch | Loan<PairVectors>, Batch>(host, async function* (stepContext, items) {
    const workspace = stepContext.acquireWorkspace();
    const combiner = combinerOf(stepContext, workspace);
    for await (const item of items) {
      const pairs = item instanceof Loan ? item.value : item;
      yield* combiner?.add(pairs) ?? (pairs instanceof PairVectors ? pairs.lentBatches() : [pairs]);
      if (item instanceof Loan) item.giveBack();
    }
    yield* combiner?.end() ?? [];
    workspace.release();
  });
}
