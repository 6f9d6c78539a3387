// For `distinct`, which a value that comes again cannot change: drops the pairs that it has passed on before.

import type { HeapPlan } from '../../bytes/heap.js';
import { takeCopy } from '../../bytes/pool.js';
import { CELL, CHUNK } from '../../kernels/layouts.js';
import type { Budget } from '../../sort/budget.js';
import { Batch } from '../batch.js';
import { type PairPlaces, PairVectors } from '../pair-vectors.js';
import type { StepContext } from '../step-context.js';
import { Backoff, borrow } from './backoff.js';
import type { Combiner } from './combiner.js';
import { claimTable, KeyTable, type TablePlaces } from './key-table.js';

export interface DistinctPlaces {
  table: TablePlaces;
  outgoing: number;
}

export function claimDistinct(plan: HeapPlan, pairs: PairPlaces, { table, tableLoan, batch }: Budget): DistinctPlaces {
  return {
    table: claimTable(plan, { size: table, loan: tableLoan, stateSize: CELL, stateWeight: 0, longestKey: 0 }),
    outgoing: plan.claim(batch + pairs.longestPair),
  };
}

export class DistinctCombiner implements Combiner {
  private readonly table: KeyTable;
  private readonly backoff = new Backoff();
  /** Since the table was last emptied. */
  private taken = 0;
  private given = 0;

  constructor(
    private readonly stepContext: StepContext,
    private readonly pairs: PairVectors,
    private readonly places: DistinctPlaces,
  ) {
    const { store } = stepContext.tools;
    this.table = new KeyTable(pairs.heap, places.table, (bytes) => borrow(store, bytes, this.taken, this.given));
    pairs.heap.bytes.fill(0, places.table.leftOut, places.table.leftOut + CHUNK);
  }

  *add(pairs: PairVectors | Batch): Generator<Batch> {
    if (!(pairs instanceof PairVectors)) return yield pairs;
    if (this.backoff.resting > 0) {
      this.backoff.resting -= pairs.count;
      return yield* pairs.lentBatches();
    }
    for (const { bytes } of pairs.records(0, pairs.count)) {
      const batch = this.unseenOf(bytes.byteOffset, bytes.byteOffset + bytes.length);
      if (batch) yield batch;
    }
  }

  end(): Batch[] {
    return [];
  }

  private unseenOf(start: number, end: number): Batch | undefined {
    const { kernels, bytes } = this.pairs.heap;
    const { spans, found } = this.table.places;
    const { outgoing } = this.places;
    let [to, taken, given, isFull] = [outgoing, 0, 0, false];
    for (let record = start; record < end; ) {
      const count = kernels.spanRecords(record, end, spans);
      record = kernels.writtenEnd();
      if (this.table.findSlots(count) > 0) isFull = true;
      given += kernels.copyUnseen(spans, found, count, to);
      to = kernels.writtenEnd();
      taken += count;
    }
    this.count(taken, given, isFull);
    return given > 0 ? new Batch(takeCopy(bytes, outgoing, to), given, this.pairs.block) : undefined;
  }

  private count(taken: number, given: number, isFull: boolean): void {
    this.stepContext.context.record('combineInputRecords', taken);
    this.stepContext.context.record('combineOutputRecords', given);
    this.taken += taken;
    this.given += given;
    if (!isFull) return;
    this.backoff.afterFlush(this.taken, this.given);
    this.table.clear();
    [this.taken, this.given] = [0, 0];
  }
}
