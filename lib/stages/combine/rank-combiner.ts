// For a fold that keeps a key's best few values, such as `first`, `maxBy` or `top`. The kernels drop the pairs that
// cannot be among those, and the fold itself chooses from the rest.

import type { HeapPlan } from '../../bytes/heap.js';
import type { Ranking } from '../../job/folds/fold.js';
import { WHOLE_VALUE } from '../../job/folds/totals-plan.js';
import {
  ANY_KEY_FIELD,
  BY_LATEST_RANK,
  BY_RANK,
  CHUNK,
  FIELD,
  IS_DESCENDING,
  IS_OPTIONAL,
  OPAQUE_FIELD,
} from '../../kernels/layouts.js';
import type { Budget } from '../../sort/budget.js';
import {
  describeFields,
  type Field,
  fieldsOf,
  hidesFields,
  isDynamic,
  isNullable,
  type Vector,
} from '../../types/fields.js';
import type { Batch } from '../batch.js';
import { type PairPlaces, PairVectors } from '../pair-vectors.js';
import type { StepContext } from '../step-context.js';
import { BestCombiner, type BestPlaces, claimBest } from './best-combiner.js';
import type { Combiner } from './combiner.js';

export interface RankPlaces extends BestPlaces {
  ranking: Ranking;
  /** What is ranked, unless that is a whole tuple or record. */
  ranked: { field: Field; vector: Vector } | undefined;
  descriptor: number;
}

/** Undefined unless the job's fold has a ranking, by a field that has a vector of its own. */
export function rankingOf(stepContext: StepContext): Ranking | undefined {
  const { combine, reduce, value } = stepContext.step;
  const { ranking, partials } = stepContext.folding(combine ?? reduce) ?? {};
  if (!ranking || (combine && !partials?.givesValue)) return undefined;
  if (hidesFields(value)) return undefined;
  if (ranking.place === WHOLE_VALUE) return goesByOrder(ranking) ? ranking : undefined;
  return typeof ranking.place === 'number' && fieldsOf(value)[ranking.place]!.kind === OPAQUE_FIELD
    ? undefined
    : ranking;
}

function goesByOrder({ prefers }: Ranking): boolean {
  return prefers === 'first' || prefers === 'last';
}

export function claimRanks(
  plan: HeapPlan,
  ranking: Ranking,
  pairs: PairPlaces,
  budget: Budget,
): RankPlaces | undefined {
  const { place, prefers, most } = ranking;
  const order = prefers === 'last' ? BY_LATEST_RANK : BY_RANK;
  const best = claimBest(plan, { most, isGrouped: true, order }, pairs, budget);
  const index = typeof place === 'number' ? place : pairs.valueFields.length - 1;
  const field = pairs.valueFields[index];
  const ranked = field && { field, vector: pairs.vectors[pairs.keyFields.length + index]! };
  return best && { ...best, ranking, ranked, descriptor: plan.claim(FIELD) };
}

export class RankCombiner extends BestCombiner {
  /** It takes over for good at the first pair with no rank, because two combiners at once could change the order. */
  private general: Combiner | undefined;
  /** The memory for that one. It is less once the kernels have used theirs. */
  private sizeLeft: number;

  constructor(
    stepContext: StepContext,
    pairs: PairVectors,
    protected override readonly places: RankPlaces,
    private readonly newGeneral: (size: number) => Combiner,
  ) {
    super(stepContext, pairs, places);
    this.sizeLeft = stepContext.budget.table;
    if (!places.ranked) return;
    const { field, vector } = places.ranked;
    const flags = (isNullable(field) ? IS_OPTIONAL : 0) | (places.ranking.prefers === 'greatest' ? IS_DESCENDING : 0);
    const kind = isDynamic(field) ? ANY_KEY_FIELD : field.kind;
    describeFields(pairs.heap, places.descriptor, [{ ...field, kind, flags }], [vector]);
  }

  override *add(pairs: PairVectors | Batch): Generator<Batch> {
    const { backoff } = this;
    if (!this.general && pairs instanceof PairVectors && this.canRank(pairs)) {
      this.sizeLeft = this.places.table.size;
      if (backoff.resting <= 0) return yield* this.addVectors(pairs.valueFields);
      yield* this.flush();
      backoff.resting -= pairs.count;
      return yield* pairs.lentBatches();
    }
    yield* this.flush();
    this.general ??= this.newGeneral(this.sizeLeft);
    yield* this.general.add(pairs);
  }

  override *end(): Generator<Batch> {
    yield* this.general?.end() ?? super.end();
  }

  protected override storeRests(first: number): number {
    const { pairs } = this;
    const { ranking, ranked, descriptor, restSpans, rests } = this.places;
    if (!goesByOrder(ranking)) return pairs.storeFields(descriptor, descriptor + FIELD, first, restSpans, rests);
    const count = Math.min(pairs.count - first, CHUNK);
    pairs.heap.kernels.rankByPresence(ranked ? ranked.vector.tags + first : 0, count, restSpans);
    return first + count;
  }

  /** Where order decides, it is enough to know which cells are null. A member's vector may not even show that. */
  private canRank({ heap, count }: PairVectors): boolean {
    const { ranking, descriptor } = this.places;
    return (
      (goesByOrder(ranking) && typeof ranking.place === 'number') || heap.kernels.haveRanks(descriptor, count) !== 0
    );
  }
}
