// Combines counts, sums and extremes in the kernels, a chunk of pairs at a time. Every pair leaves it as totals, but for
// those that the kernels cannot measure, such as very long numbers. Those go to a combiner of objects.

import type { Heap } from '../../bytes/heap.js';
import { takeCopy, viewOf } from '../../bytes/pool.js';
import { Reader } from '../../bytes/reader.js';
import { readTotals } from '../../job/folds/totals-plan.js';
import { CELL, CHUNK, FIELD, HEADER, LARGEST_BOUND, TOTALS } from '../../kernels/layouts.js';
import { keyEnd, originOf, recordEnd } from '../../sort/record.js';
import { randomWord } from '../../support/chance.js';
import { describeFields } from '../../types/fields.js';
import { Batch } from '../batch.js';
import { PairVectors } from '../pair-vectors.js';
import { PairWriter } from '../pair-writer.js';
import type { StepContext } from '../step-context.js';
import type { Workspace } from '../workspace.js';
import { Backoff, borrow, WORTHWHILE_RATIO } from './backoff.js';
import type { Combiner } from './combiner.js';
import { combineFailure } from './combiner.js';
import { KeyTable } from './key-table.js';
import type { TotalsPlaces } from './totals-places.js';

/** A full table is judged on how it does with this many pairs for each of its keys. */
const TRIAL_LENGTH = 0.25;

/** Totals have no order. With a later block, they would hold up the earlier values that follow them in a run. */
const TOTALS_ORIGIN = originOf(0, TOTALS);

export class TotalsCombiner implements Combiner {
  private readonly heap: Heap;
  private readonly places: TotalsPlaces;
  private readonly table: KeyTable;
  private readonly backoff = new Backoff();
  private readonly width: number;
  private readonly unmeasured: PairWriter;
  /** Set where pairs that cannot be measured have to keep their order, as for `first` or an untyped extreme. */
  private readonly heedsOrder: boolean;
  private general: Combiner | undefined;
  private ready: Batch[] = [];
  private block = 0;
  /** The records that wait at `places.outgoing`. */
  private outgoingEnd: number;
  private outgoingCount = 0;
  /** Since the table was last emptied: the pairs that it stands for, and a bound on any total. */
  private heldPairs = 0;
  private bound = 0;
  /** Once the table is full: what part of its pairs were new keys while it filled, and how it has done of late. */
  private trial: { fillingRate: number; pairs: number; misses: number } | undefined;

  constructor(
    private readonly stepContext: StepContext,
    private readonly workspace: Workspace,
    private readonly newGeneral: () => Combiner,
  ) {
    const { step, budget, tools } = stepContext;
    this.heap = workspace.heap;
    this.places = workspace.combiner.totals!;
    const { plan, table, outgoing } = this.places;
    this.table = new KeyTable(this.heap, table, (bytes) => borrow(tools.store, bytes, this.heldPairs, this.table.size));
    this.width = plan.measures.length;
    this.outgoingEnd = outgoing;
    this.unmeasured = new PairWriter(step.key, step.value, budget.batch);
    this.heedsOrder = !stepContext.folding(step.combine ?? step.reduce)!.partials!.anyOrder;
    this.layOut();
  }

  *add(pairs: PairVectors | Batch): Generator<Batch> {
    this.block = pairs.block;
    this.unmeasured.block = pairs.block;
    this.workspace.pairs.shortcut = undefined;
    if (pairs instanceof PairVectors && pairs.weights) yield* this.addWeighted(pairs, pairs.weights);
    else if (pairs instanceof PairVectors) {
      if (pairs.taken > 0) yield* this.attend();
      for (let first = pairs.taken; first < pairs.count; yield* this.attend()) first = this.addVectors(pairs, first);
    } else if (this.heedsOrder || this.places.plan.members.length > 0) yield* this.addAsObjects(pairs);
    else if (pairs.isCombined || pairs.bytes.length > 2 * this.stepContext.budget.batch) yield pairs;
    else yield* this.addRecords(pairs);
    if (this.isUnmeasuredDue) yield* this.combineUnmeasured();
    if (pairs instanceof PairVectors) pairs.shortcut = this.shortcut;
  }

  /** Only while `add` is not under way. What it leaves to be done, the `add` that follows does. */
  private readonly shortcut = (): boolean => {
    const { pairs } = this.workspace;
    this.block = pairs.block;
    pairs.taken = this.addVectors(pairs, 0);
    return !this.needsAttention() && !this.isUnmeasuredDue;
  };

  private get isUnmeasuredDue(): boolean {
    return this.heedsOrder ? this.unmeasured.count > 0 : this.unmeasured.isFull;
  }

  *end(): Generator<Batch> {
    yield* this.flush();
    this.takeOutgoing();
    yield* this.ready.splice(0);
    yield* this.combineUnmeasured();
    yield* this.general?.end() ?? [];
  }

  private layOut(): void {
    const { words, kernels } = this.heap;
    const { plan, measures, sources, idle, amounts, descriptors, fields, vectors, table, knownCells } = this.places;
    for (const [index, { field, measure }] of plan.measures.entries()) {
      words[(measures >> 2) + index] = measure;
      words[(sources >> 2) + index] = Math.max(field, 0);
    }
    words.set([randomWord(), randomWord()], knownCells >> 2);
    describeFields(this.heap, descriptors, fields, vectors);
    kernels.openAdding(measures, this.width, sources, idle, amounts, table.spans, table.leftOut, table.found);
  }

  /** Takes chunks from `start` on until something needs attention, and gives the first pair left. */
  private addVectors(pairs: PairVectors, start: number): number {
    let [first, isSomeLeftOut] = [start, false];
    do {
      if (!isSomeLeftOut && !this.trial && this.backoff.resting <= 0) first = this.addUsualChunks(pairs, first);
      if (first === pairs.count) break;
      // The kernel may have given slots to this chunk's keys, so it has to be added before any flush.
      const end = this.openChunk(pairs, first);
      isSomeLeftOut = this.addChunk(pairs.valueFields, first, end - first);
      if (isSomeLeftOut) this.setAside(pairs, first, end);
      first = end;
    } while (first < pairs.count && !this.needsAttention());
    return first;
  }

  /** Puts the spans of a chunk's keys in place, and gives where the chunk ends. */
  private openChunk(pairs: PairVectors, first: number): number {
    const { spans, leftOut } = this.places.table;
    this.heap.words.fill(0, leftOut >> 2, (leftOut + CHUNK) >> 2);
    return pairs.storeFields(pairs.keyFields, pairs.valueFields, first, spans, this.places.keys);
  }

  private *addWeighted(pairs: PairVectors, weights: Int32Array): Generator<Batch> {
    const { bytes, words, kernels } = this.heap;
    for (let first = 0; first < pairs.count; yield* this.attend()) {
      const end = this.openChunk(pairs, first);
      words.set(weights.subarray(first, end), this.places.weights >> 2);
      const isSomeLeftOut = this.addChunk(pairs.valueFields, first, end - first, true);
      this.countCombined(kernels.pairsSaved(this.places.weights, end - first), 0);
      for (let pair = first; isSomeLeftOut && pair < end; pair++)
        if (bytes[this.places.table.leftOut + pair - first]) yield* this.spellOut(pairs, pair, weights[pair]!);
      first = end;
    }
  }

  /** The combiner of objects knows no weights. */
  private *spellOut(pairs: PairVectors, pair: number, weight: number): Generator<Batch> {
    for (const { bytes } of pairs.records(pair, pair + 1))
      for (let left = weight; left > 0; left--) {
        this.unmeasured.append(bytes, 1);
        if (this.unmeasured.isFull) yield* this.combineUnmeasured();
      }
  }

  /** Gives the first pair left. */
  private addUsualChunks({ keyFields, valueFields, count }: PairVectors, first: number): number {
    const { kernels } = this.heap;
    const { keys, knownCells } = this.places;
    const mostKeys = this.table.makeRoom(CHUNK);
    const next = kernels.addUsualChunks(
      keyFields,
      valueFields,
      first,
      count,
      keys.start,
      keys.end,
      knownCells,
      mostKeys,
      this.table.keyRoom,
    );
    this.heldPairs += next - first;
    this.bound += kernels.addedBound();
    return next;
  }

  private setAside(pairs: PairVectors, first: number, end: number): void {
    const isLeftOut = (pair: number): boolean =>
      pair < end && this.heap.bytes[this.places.table.leftOut + pair - first] !== 0;
    for (let start = first, past = first; start < end; start = ++past) {
      while (isLeftOut(past)) past++;
      if (past > start) for (const { bytes, count } of pairs.records(start, past)) this.unmeasured.append(bytes, count);
    }
  }

  private *addRecords(batch: Batch): Generator<Batch> {
    const { kernels, bytes, view, words } = this.heap;
    const { incoming, descriptors, fields, table } = this.places;
    const end = incoming + batch.bytes.copy(bytes, incoming);
    batch.release();
    for (let start = incoming; start < end; ) {
      const count = kernels.decodePairs(
        start,
        end,
        CHUNK,
        descriptors,
        descriptors + fields.length * FIELD,
        table.spans,
        table.leftOut,
      );
      start = kernels.writtenEnd();
      const isSomeLeftOut = this.addChunk(descriptors, 0, count);
      for (let pair = 0; isSomeLeftOut && pair < count; pair++) {
        const record = words[(table.spans + pair * CELL) >> 2]! - HEADER;
        if (bytes[table.leftOut + pair]) this.unmeasured.append(bytes.subarray(record, recordEnd(view, record)), 1);
      }
      if (this.needsAttention()) yield* this.attend();
    }
  }

  /** Takes the pairs whose keys' spans are in place. Says whether it left any out. */
  private addChunk(valueFields: number, first: number, count: number, isWeighted = false): boolean {
    const { backoff } = this;
    const { kernels } = this.heap;
    const { table } = this.places;
    const measured = kernels.measureChunk(valueFields, first, count);
    const bound = isWeighted ? kernels.weighChunk(this.places.weights, count) : measured;
    if (backoff.resting > 0) {
      backoff.resting -= count;
      kernels.leaveOutFirsts(valueFields, first, count, 0, 0);
      return this.passOn(0, count) < count;
    }
    const unplaced = this.table.findSlots(count) + kernels.leaveOutFirsts(valueFields, first, count, 1, 0);
    kernels.addChunk(count);
    this.bound += bound;
    this.heldPairs += count - unplaced;
    const misses = unplaced > 0 ? this.passOn(table.found, count) : 0;
    if (misses > 0) {
      this.trial ??= { fillingRate: this.table.size / (this.heldPairs || 1), pairs: 0, misses: 0 };
      this.countCombined(misses, misses);
    }
    if (this.trial) {
      this.trial.pairs += count;
      this.trial.misses += misses;
    }
    return misses < unplaced;
  }

  /** Writes the chunk's pairs that have no slot as records, and gives how many there were. */
  private passOn(found: number, count: number): number {
    const { kernels } = this.heap;
    const { measures, amounts, table, outgoing } = this.places;
    const written = kernels.writeMissed(
      measures,
      this.width,
      table.spans,
      found,
      table.leftOut,
      count,
      amounts,
      TOTALS_ORIGIN,
      this.outgoingEnd,
    );
    this.outgoingEnd = kernels.writtenEnd();
    this.outgoingCount += written;
    if (this.outgoingEnd - outgoing >= this.workspace.pairs.places.size / 2) this.takeOutgoing();
    return written;
  }

  private needsAttention(): boolean {
    return (
      this.ready.length > 0 ||
      this.bound > LARGEST_BOUND ||
      (this.trial !== undefined && this.trial.pairs >= TRIAL_LENGTH * this.table.size)
    );
  }

  /** A full table keeps its keys, which tend to be the hot ones, while it passes on less than an empty one would. */
  private *attend(): Generator<Batch> {
    const { trial } = this;
    yield* this.ready.splice(0);
    if (this.bound > LARGEST_BOUND) {
      // The bound takes no account of signs, or of how amounts are spread over the keys.
      this.bound = this.heap.kernels.largestTotal(this.places.measures, this.width);
      if (this.bound > LARGEST_BOUND / 2) return yield* this.flush();
    }
    if (!trial || trial.pairs < TRIAL_LENGTH * this.table.size) return;
    if (trial.misses / trial.pairs > Math.min(trial.fillingRate, 1 / WORTHWHILE_RATIO)) return yield* this.flush();
    [trial.pairs, trial.misses] = [0, 0];
  }

  private *flush(): Generator<Batch> {
    const { heldPairs, table } = this;
    const { kernels } = this.heap;
    const { measures, outgoing } = this.places;
    const limit = outgoing + this.workspace.pairs.places.size;
    for (let left = table.size; left > 0; ) {
      this.takeOutgoing();
      yield* this.ready.splice(0);
      this.outgoingCount = kernels.writeTotals(
        measures,
        this.width,
        Number(left === table.size),
        TOTALS_ORIGIN,
        outgoing,
        limit,
      );
      this.outgoingEnd = kernels.writtenEnd();
      left -= this.outgoingCount;
    }
    this.takeOutgoing();
    this.countCombined(heldPairs, table.size);
    this.backoff.afterFlush(heldPairs, table.size);
    [this.heldPairs, this.bound, this.trial] = [0, 0, undefined];
    if (table.size > 0) table.clear();
  }

  private takeOutgoing(): void {
    const { outgoing } = this.places;
    if (this.outgoingCount === 0) return;
    const batch = new Batch(takeCopy(this.heap.bytes, outgoing, this.outgoingEnd), this.outgoingCount, this.block);
    [this.outgoingEnd, this.outgoingCount] = [outgoing, 0];
    for (const each of this.stepContext.step.combine ? this.asValues(batch) : [batch])
      this.ready.push(Object.assign(each, { isCombined: true }));
  }

  /** The job's own `combine` gives values, where its `reduce` would take the totals themselves. */
  private asValues(batch: Batch): Iterable<Batch> {
    const { step, budget } = this.stepContext;
    const { finish } = this.stepContext.folding(step.combine)!;
    const { bytes } = batch;
    const [view, reader, values] = [
      viewOf(bytes),
      Reader.over(bytes),
      new PairWriter(step.key, step.value, budget.batch),
    ];
    values.block = batch.block;
    for (let record = 0; record < bytes.length; record = recordEnd(view, record)) {
      const afterKey = keyEnd(view, record);
      try {
        const value = finish(readTotals(this.places.plan, reader.span(afterKey, recordEnd(view, record))));
        values.writeAfter(bytes, record + HEADER, afterKey, (out) => step.value.write(out, value, true), 0);
      } catch (error) {
        throw combineFailure(step, reader.span(record + HEADER, afterKey), error);
      }
    }
    batch.release();
    return values.take();
  }

  private *combineUnmeasured(): Generator<Batch> {
    for (const batch of this.unmeasured.take()) yield* this.addAsObjects(batch);
  }

  private addAsObjects(batch: Batch): Iterable<Batch> {
    this.general ??= this.newGeneral();
    return this.general.add(batch);
  }

  private countCombined(taken: number, given: number): void {
    this.stepContext.context.record('combineInputRecords', taken);
    this.stepContext.context.record('combineOutputRecords', given);
  }
}
