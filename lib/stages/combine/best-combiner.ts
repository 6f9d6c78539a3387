// Where only the first few records of each group are wanted, this drops the others before they are sorted.
// Most pairs lose on the start of their key, and never become records.

import type { HeapPlan } from '../../bytes/heap.js';
import { Page } from '../../bytes/page.js';
import { takeCopy } from '../../bytes/pool.js';
import { Reader } from '../../bytes/reader.js';
import { valuesPassed } from '../../job/passing.js';
import { BEST_ENTRY, BEST_STATE, BY_KEY, CELL, CHUNK, FIELD } from '../../kernels/layouts.js';
import type { Budget } from '../../sort/budget.js';
import { fieldsOf, isSpread } from '../../types/fields.js';
import { Batch } from '../batch.js';
import { claimFieldsRoom, type FieldsRoom, type PairPlaces, PairVectors } from '../pair-vectors.js';
import type { StepContext } from '../step-context.js';
import { Backoff, borrow } from './backoff.js';
import type { Combiner } from './combiner.js';
import { claimTable, KeyTable, type TablePlaces } from './key-table.js';

/** How many records of each group are wanted, and whether the step has groups or is all one. */
interface Wanted {
  most: number;
  isGrouped: boolean;
  /** BY_KEY, or one of the other orders of lib/kernels/layouts.ts. */
  order: number;
}

export interface BestPlaces extends Wanted {
  table: TablePlaces;
  entries: number;
  entriesEnd: number;
  held: number;
  /** For a chunk of pairs: the two parts of their keys, the spans of the second, and a list of some of them. */
  groups: FieldsRoom;
  rests: FieldsRoom;
  restSpans: number;
  list: number;
  /** For a batch on its way in, and one on its way out. */
  incoming: number;
  outgoing: number;
}

/** Undefined if all are. */
export function bestWanted({ step, settings }: StepContext): Wanted | undefined {
  const { reducers, partitioner } = settings.partitioning;
  const passed = step.sameGroup || step.combine ? undefined : valuesPassed(step.reduce);
  if (passed !== undefined && passed < Infinity) return { most: passed, isGrouped: true, order: BY_KEY };
  const isInKeyOrder = reducers === 1 || partitioner === 'total-order';
  if (!passed || !isInKeyOrder || step.limit === undefined) return undefined;
  return { most: step.limit, isGrouped: false, order: BY_KEY };
}

/** Undefined if the step wants all its records, or more of one group than the budget can rank. */
export function claimBest(
  plan: HeapPlan,
  wanted: Wanted | undefined,
  { longestPair }: PairPlaces,
  { table: size, tableLoan, batch }: Budget,
): BestPlaces | undefined {
  if (!wanted?.most || wanted.most * BEST_ENTRY > size / 4) return undefined;
  const entries = plan.claim(size / 4);
  return {
    ...wanted,
    table: claimTable(plan, { size: size / 2, loan: 0, stateSize: BEST_STATE, stateWeight: 0, longestKey: 0 }),
    entries,
    entriesEnd: entries + size / 4,
    held: plan.claim(size + tableLoan + 4 * batch + 2 * longestPair),
    groups: claimFieldsRoom(plan, batch, longestPair),
    rests: claimFieldsRoom(plan, batch, longestPair),
    restSpans: plan.claim(CHUNK * CELL),
    list: plan.claim(4 * CHUNK),
    incoming: plan.claim(2 * batch),
    outgoing: plan.claim(3 * batch + longestPair),
  };
}

export class BestCombiner implements Combiner {
  private readonly table: KeyTable;
  protected readonly backoff = new Backoff();
  /** Where the descriptors of the fields that make a group end. Undefined if the vectors do not have those apart. */
  private readonly groupFieldsEnd: number | undefined;
  /** How many bytes of records it may hold. */
  private room: number;
  private taken = 0;
  /** How many records are held only because their groups found no room. */
  private unranked = 0;

  constructor(
    private readonly stepContext: StepContext,
    protected readonly pairs: PairVectors,
    protected readonly places: BestPlaces,
  ) {
    const { key, groupKey } = stepContext.step;
    const groupFields = !places.isGrouped ? 0 : fieldsOf(groupKey ?? key).length;
    if (groupFields === 0 || !groupKey || isSpread(key)) this.groupFieldsEnd = pairs.keyFields + groupFields * FIELD;
    this.table = new KeyTable(pairs.heap, places.table);
    this.room = stepContext.budget.table;
    this.open();
  }

  *add(pairs: PairVectors | Batch): Generator<Batch> {
    const { backoff, groupFieldsEnd } = this;
    if (pairs instanceof PairVectors) {
      if (backoff.resting <= 0 && groupFieldsEnd !== undefined) yield* this.addVectors(groupFieldsEnd);
      else for (const batch of pairs.batches()) yield* this.add(batch);
    } else if (backoff.resting <= 0 && pairs.bytes.length <= 2 * this.stepContext.budget.batch)
      yield* this.addRecords(pairs);
    else {
      // Equal keys have to reach the sort in the order that they came.
      yield* this.flush();
      backoff.resting -= pairs.count;
      yield pairs;
    }
  }

  *end(): Generator<Batch> {
    yield* this.flush();
  }

  private open(): void {
    const { most, order, entries, entriesEnd, held } = this.places;
    this.pairs.heap.kernels.openBest(most, order, entries, entriesEnd, held);
    [this.taken, this.unranked] = [0, 0];
  }

  /** Writes the spans of what orders the pairs from `first` on within their groups. Gives the first pair left. */
  protected storeRests(first: number, groupFieldsEnd: number): number {
    const { pairs, places } = this;
    return pairs.storeFields(groupFieldsEnd, pairs.valueFields, first, places.restSpans, places.rests);
  }

  protected *addVectors(groupFieldsEnd: number): Generator<Batch> {
    const { pairs, table } = this;
    const { kernels, bytes } = pairs.heap;
    const { groups, restSpans, list } = this.places;
    const { spans, leftOut, found } = table.places;
    bytes.fill(0, leftOut, leftOut + CHUNK);
    for (let first = 0, end = 0; first < pairs.count; first = end) {
      end = Math.min(
        pairs.storeFields(pairs.keyFields, groupFieldsEnd, first, spans, groups),
        this.storeRests(first, groupFieldsEnd),
      );
      table.findSlots(end - first);
      const contenders = kernels.listContenders(found, restSpans, end - first, list);
      pairs.keep(first, list, contenders, first);
      this.taken += end - first - contenders;
      let done = 0;
      let hasSlots = true;
      for (const { bytes: records, count } of pairs.records(first, first + contenders)) {
        const start = records.byteOffset;
        this.hold(start, start + records.length, count, done, hasSlots);
        done += count;
        if (!this.isFull()) continue;
        yield* this.flush();
        hasSlots = false;
      }
    }
  }

  private *addRecords(batch: Batch): Generator<Batch> {
    const { kernels, bytes, words } = this.pairs.heap;
    const { incoming, isGrouped, restSpans } = this.places;
    const { spans, leftOut } = this.table.places;
    const end = incoming + batch.bytes.copy(bytes, incoming);
    const reader = new Reader().on(new Page(bytes, kernels));
    batch.release();
    for (let start = incoming, next = start; start < end; start = next) {
      const count = kernels.decodePairs(start, end, CHUNK, 0, 0, spans, leftOut);
      next = kernels.writtenEnd();
      for (let span = spans >> 2, rest = restSpans >> 2; span < (spans >> 2) + 2 * count; span += 2, rest += 2) {
        reader.span(words[span]!, words[span + 1]!);
        if (isGrouped) this.stepContext.order.skipGroupKey(reader);
        words[rest + 1] = words[span + 1]!;
        words[rest] = words[span + 1] = reader.at;
      }
      this.table.findSlots(count);
      this.hold(start, next, count, 0, true);
      if (this.isFull()) yield* this.flush();
    }
  }

  /** `index` is that of the first record in its chunk. After a flush, the chunk's slots are gone. */
  private hold(start: number, end: number, count: number, index: number, hasSlots: boolean): void {
    const slots = hasSlots ? this.table.places.found + 4 * index : 0;
    this.unranked += this.pairs.heap.kernels.holdRecords(start, end, slots, this.places.restSpans + CELL * index);
    this.taken += count;
  }

  /** First makes what room it can. */
  private isFull(): boolean {
    const { kernels } = this.pairs.heap;
    const { budget, tools } = this.stepContext;
    if (this.unranked > 0) return true;
    if (kernels.heldSize() <= this.room) return false;
    kernels.sweepHeld();
    // With less than half of the room free, sweeps would come too often.
    const needed = 2 * kernels.heldSize();
    if (needed <= this.room) return false;
    const isLent =
      needed <= budget.table + budget.tableLoan &&
      borrow(tools.store, needed - this.room, this.taken, this.table.size * this.places.most);
    if (isLent) this.room = needed;
    return !isLent;
  }

  protected *flush(): Generator<Batch> {
    const { heap, block, places: pairPlaces } = this.pairs;
    const { outgoing } = this.places;
    const { context } = this.stepContext;
    if (this.taken === 0) return;
    const take = (): number => heap.kernels.takeHeld(outgoing, outgoing + pairPlaces.size);
    let kept = 0;
    heap.kernels.sweepHeld();
    for (let count = take(); count > 0; count = take()) {
      kept += count;
      const batch = new Batch(takeCopy(heap.bytes, outgoing, heap.kernels.writtenEnd()), count, block);
      yield Object.assign(batch, { isCombined: true });
    }
    context.record('combineInputRecords', this.taken);
    context.record('combineOutputRecords', kept);
    this.backoff.afterFlush(this.taken, kept);
    this.table.clear();
    this.open();
  }
}
