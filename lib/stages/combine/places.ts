// Chooses among the combiners that work in the kernels, and makes room for that one in the workspace.

import type { HeapPlan } from '../../bytes/heap.js';
import type { Ranking } from '../../job/folds/fold.js';
import type { TotalsPlan } from '../../job/folds/totals-plan.js';
import { isDynamic } from '../../types/fields.js';
import type { Members, PairPlaces } from '../pair-vectors.js';
import type { StepContext } from '../step-context.js';
import { type BestPlaces, bestWanted, claimBest } from './best-combiner.js';
import { claimDistinct, type DistinctPlaces } from './distinct-combiner.js';
import { claimPacks, type PackPlaces } from './pack-combiner.js';
import { claimRanks, type RankPlaces, rankingOf } from './rank-combiner.js';
import { claimRepeats, type RepeatPlaces } from './repeat-combiner.js';
import { claimTotals, type TotalsPlaces } from './totals-places.js';

/** One of them at most. */
export interface CombinerPlaces {
  totals?: TotalsPlaces | undefined;
  best?: BestPlaces | undefined;
  distinct?: DistinctPlaces | undefined;
  packs?: PackPlaces | undefined;
  ranks?: RankPlaces | undefined;
  repeats?: RepeatPlaces | undefined;
}

/** A job's own order may put keys together that differ as bytes, and combining would change the order of their values. */
export function mayCombine({ step, settings }: StepContext): boolean {
  return settings.combiner && !step.compare;
}

/** How the kernels can do the work of the job's fold. Totals take only numbers, so an untyped extreme is better ranked. */
function kernelFold(stepContext: StepContext): { totals?: TotalsPlan | undefined; ranking?: Ranking | undefined } {
  const fold = stepContext.step.combine ?? stepContext.step.reduce;
  const [totals, ranking] = [stepContext.totalsPlan(fold), rankingOf(stepContext)];
  return totals && (!ranking || stepContext.folding(fold)!.partials!.anyOrder) ? { totals } : { ranking };
}

/** What the combiner looks at in an untyped value. */
export function membersFor(stepContext: StepContext): Members {
  const { totals, ranking } = mayCombine(stepContext) ? kernelFold(stepContext) : {};
  if (totals) return { names: totals.members, replaceValue: true };
  return { names: typeof ranking?.place === 'string' ? [ranking.place] : [], replaceValue: false };
}

export function claimCombiner(plan: HeapPlan, stepContext: StepContext, pairs: PairPlaces): CombinerPlaces {
  const { step, budget } = stepContext;
  if (!mayCombine(stepContext)) return {};
  if (step.inputs[0]!.passedLine?.keyFields) return { repeats: claimRepeats(plan, pairs, budget) };
  const { totals, ranking } = kernelFold(stepContext);
  if (totals) return { totals: claimTotals(plan, totals, pairs, budget) };
  if (ranking) return { ranks: claimRanks(plan, ranking, pairs, budget) };
  const canPack = stepContext.packStep() !== undefined;
  // Packs do better with numbers that hardly repeat, but an untyped value is as likely to be text.
  const prefersPacks = canPack && !pairs.valueFields.some(isDynamic);
  if (!step.combine && stepContext.folding(step.reduce)?.ignoresRepeats && !prefersPacks)
    return { distinct: claimDistinct(plan, pairs, budget) };
  if (canPack) return { packs: claimPacks(plan, pairs, budget) };
  return { best: claimBest(plan, bestWanted(stepContext), pairs, budget) };
}
