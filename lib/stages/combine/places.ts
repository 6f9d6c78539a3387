// Chooses among the combiners that work in the kernels, and makes room for that one in the workspace.

import type { HeapPlan } from '../../bytes/heap.js';
import { isDynamic } from '../../types/fields.js';
import type { PairPlaces } from '../pair-vectors.js';
import type { StepContext } from '../step-context.js';
import { type BestPlaces, claimBest } from './best-combiner.js';
import { claimDistinct, type DistinctPlaces } from './distinct-combiner.js';
import { claimPacks, type PackPlaces } from './pack-combiner.js';
import { claimRepeats, type RepeatPlaces } from './repeat-combiner.js';
import { claimTotals, type TotalsPlaces } from './totals-places.js';

/** One of them at most. */
export interface CombinerPlaces {
  totals?: TotalsPlaces | undefined;
  best?: BestPlaces | undefined;
  distinct?: DistinctPlaces | undefined;
  packs?: PackPlaces | undefined;
  repeats?: RepeatPlaces | undefined;
}

/** A job's own order may put keys together that differ as bytes, and combining would change the order of their values. */
export function mayCombine({ step, settings }: StepContext): boolean {
  return settings.combiner && !step.compare;
}

export function claimCombiner(plan: HeapPlan, stepContext: StepContext, pairs: PairPlaces): CombinerPlaces {
  const { step, budget } = stepContext;
  if (!mayCombine(stepContext)) return {};
  if (step.inputs[0]!.passedLine?.keyFields) return { repeats: claimRepeats(plan, pairs, budget) };
  const totals = stepContext.totalsPlan(step.combine ?? step.reduce);
  if (totals) return { totals: claimTotals(plan, totals, pairs, budget) };
  const canPack = stepContext.packStep() !== undefined;
  // Packs do better with numbers that hardly repeat, but an untyped value is as likely to be text.
  const prefersPacks = canPack && !pairs.valueFields.some(isDynamic);
  if (!step.combine && stepContext.folding(step.reduce)?.ignoresRepeats && !prefersPacks)
    return { distinct: claimDistinct(plan, pairs, budget) };
  return canPack ? { packs: claimPacks(plan, pairs, budget) } : { best: claimBest(plan, stepContext, pairs) };
}
