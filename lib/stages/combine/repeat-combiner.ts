// For a step that only sorts lines: while a key keeps coming with the same short value, as a count's `1` does, one record
// stands for all those pairs. The reducer spells them out again, so neither the output nor a counter shows it.

import type { HeapPlan } from '../../bytes/heap.js';
import { takeCopy } from '../../bytes/pool.js';
import { KB } from '../../bytes/size.js';
import { CELL, CHUNK } from '../../kernels/layouts.js';
import type { Budget } from '../../sort/budget.js';
import { originOf } from '../../sort/record.js';
import { Batch } from '../batch.js';
import type { PairPlaces, PairVectors } from '../pair-vectors.js';
import { Backoff } from './backoff.js';
import type { Combiner } from './combiner.js';
import { claimTable, KeyTable, type TablePlaces } from './key-table.js';

const STATE_SIZE = 16;
/** Its count has to fit 16 bits. */
const LONGEST_REPEAT = 64 * KB;
/** A table whose keys keep changing their values is judged after so many records. */
const TRIAL_RECORDS = 1 << 16;

export interface RepeatPlaces {
  table: TablePlaces;
  /** The most bytes of lines that one record stands for. */
  mostBytes: number;
  outgoing: number;
}

export function claimRepeats(plan: HeapPlan, pairs: PairPlaces, { table: size, batch }: Budget): RepeatPlaces {
  return {
    table: claimTable(plan, { size, loan: 0, stateSize: STATE_SIZE, stateWeight: 0, longestKey: 0 }),
    mostBytes: Math.min(batch / 16, LONGEST_REPEAT),
    outgoing: plan.claim(batch + pairs.longestPair),
  };
}

export class RepeatCombiner implements Combiner {
  private readonly table: KeyTable;
  private readonly backoff = new Backoff();
  private block = 0;
  private outgoingEnd: number;
  /** Since the table was last emptied. */
  private pairsTaken = 0;
  private recordsGiven = 0;

  constructor(
    private readonly pairs: PairVectors,
    private readonly places: RepeatPlaces,
  ) {
    this.table = new KeyTable(pairs.heap, places.table);
    this.outgoingEnd = places.outgoing;
    pairs.heap.bytes.fill(0, places.table.leftOut, places.table.leftOut + CHUNK);
    pairs.heap.kernels.takeRepeatsWritten();
  }

  /** A key's values keep their order, so nothing may overtake the table, and it joins only neighbouring blocks. */
  *add(pairs: PairVectors | Batch): Generator<Batch> {
    if (pairs instanceof Batch || pairs.block - this.block > 1) yield* this.flush();
    if (pairs instanceof Batch) return yield pairs;
    this.block = pairs.block;
    if (this.backoff.resting > 0) {
      this.backoff.resting -= pairs.count;
      return yield* pairs.batches();
    }
    let isFull = false;
    for (let first = 0; first < pairs.count; first += CHUNK) {
      const count = Math.min(pairs.count - first, CHUNK);
      if (this.findSlots(first, count) > 0) isFull = true;
      for (let done = this.count(first, 0, count); done < count; done = this.count(first, done, count))
        yield* this.takeOutgoing();
    }
    this.pairsTaken += pairs.count;
    if (isFull || this.recordsGiven >= TRIAL_RECORDS) yield* this.flush();
  }

  end(): Generator<Batch> {
    return this.flush();
  }

  private get limit(): number {
    return this.places.outgoing + this.pairs.places.size;
  }

  private cellsOf(field: number, first: number): number {
    return this.pairs.places.vectors[field]!.cells + first * CELL;
  }

  private findSlots(first: number, count: number): number {
    const keys = this.cellsOf(0, first);
    this.pairs.heap.bytes.copyWithin(this.places.table.spans, keys, keys + count * CELL);
    return this.table.findSlots(count);
  }

  /** Gives how many of a chunk's pairs are done. */
  private count(first: number, done: number, count: number): number {
    const { kernels } = this.pairs.heap;
    const { table, mostBytes } = this.places;
    const texts = this.cellsOf(1, first);
    const origin = originOf(this.block);
    const { outgoingEnd, limit } = this;
    const next = kernels.countRepeats(
      table.spans,
      texts,
      table.found,
      done,
      count,
      mostBytes,
      origin,
      outgoingEnd,
      limit,
    );
    this.outgoingEnd = kernels.writtenEnd();
    return next;
  }

  private *takeOutgoing(): Generator<Batch> {
    const { bytes, kernels } = this.pairs.heap;
    const { outgoing } = this.places;
    const [end, count] = [this.outgoingEnd, kernels.takeRepeatsWritten()];
    this.outgoingEnd = outgoing;
    this.recordsGiven += count;
    if (count > 0) yield new Batch(takeCopy(bytes, outgoing, end), count, this.block);
  }

  private *flush(): Generator<Batch> {
    const { kernels } = this.pairs.heap;
    if (this.pairsTaken === 0) return;
    for (let slot = 0; slot >= 0; yield* this.takeOutgoing()) {
      slot = kernels.writeRepeats(slot, originOf(this.block), this.outgoingEnd, this.limit);
      this.outgoingEnd = kernels.writtenEnd();
    }
    this.backoff.afterFlush(this.pairsTaken, this.recordsGiven);
    [this.pairsTaken, this.recordsGiven] = [0, 0];
    this.table.clear();
  }
}
