// For folds such as `median`, which need every value: gathers each key's numbers into packs, so that the sort has far
// fewer records to move. Any other value passes on as it is.

import type { HeapPlan } from '../../bytes/heap.js';
import { takeCopy } from '../../bytes/pool.js';
import { CELL, CHUNK, PACK } from '../../kernels/layouts.js';
import type { Budget } from '../../sort/budget.js';
import { originOf } from '../../sort/record.js';
import { Batch } from '../batch.js';
import { claimFieldsRoom, type FieldsRoom, type PairPlaces, PairVectors } from '../pair-vectors.js';
import type { StepContext } from '../step-context.js';
import { Backoff } from './backoff.js';
import type { Combiner } from './combiner.js';
import { claimTable, KeyTable, type TablePlaces } from './key-table.js';

/** The part of the combiner's memory that keys take. Values take the rest. */
const KEYS_SHARE = 1 / 4;
const PACKS_IN_A_BATCH = 16;

export interface PackPlaces {
  table: TablePlaces;
  keys: FieldsRoom;
  rowSize: number;
  /** It is full at so many rows, and has room for a chunk more. */
  mostRows: number;
  rows: number;
  sorted: number;
  /** A word for each row. */
  owners: number;
  /** A word for each key. */
  ends: number;
  list: number;
  outgoing: number;
}

export function claimPacks(plan: HeapPlan, pairs: PairPlaces, { table: size, batch }: Budget): PackPlaces {
  const rowSize = pairs.valueFields.length * CELL;
  const mostRows = Math.ceil(((1 - KEYS_SHARE) * size) / (2 * rowSize + 4));
  const table = claimTable(plan, { size: KEYS_SHARE * size, loan: 0, stateSize: CELL, stateWeight: 4, longestKey: 0 });
  const forRows = (each: number): number => plan.claim((mostRows + CHUNK) * each);
  return {
    table,
    keys: claimFieldsRoom(plan, batch, pairs.longestPair),
    rowSize,
    mostRows,
    rows: forRows(rowSize),
    owners: forRows(4),
    sorted: forRows(rowSize),
    ends: plan.claim(4 * (table.mostKeys + 1)),
    list: plan.claim(4 * CHUNK),
    outgoing: plan.claim(2 * batch + pairs.longestPair),
  };
}

export class PackCombiner implements Combiner {
  private readonly table: KeyTable;
  private readonly backoff = new Backoff();
  /** Since the table was last emptied: the rows that were written, and how many of those have a key. */
  private rowCount = 0;
  private packed = 0;

  constructor(
    private readonly stepContext: StepContext,
    private readonly pairs: PairVectors,
    private readonly places: PackPlaces,
  ) {
    this.table = new KeyTable(pairs.heap, places.table);
    this.open();
  }

  /** Only vectors are packed, so the pairs between a user's own stages stay pairs. */
  *add(pairs: PairVectors | Batch): Generator<Batch> {
    if (!(pairs instanceof PairVectors)) return yield pairs;
    if (this.backoff.resting > 0) this.backoff.resting -= pairs.count;
    else yield* this.pack();
    yield* pairs.batches();
  }

  *end(): Generator<Batch> {
    yield* this.flush();
  }

  private open(): void {
    const { rows, rowSize, owners } = this.places;
    this.pairs.heap.kernels.openPacks(rows, rowSize, owners);
    [this.rowCount, this.packed] = [0, 0];
  }

  /** Leaves in the vectors only the pairs that it has not taken. */
  private *pack(): Generator<Batch> {
    const { pairs, table } = this;
    const { kernels } = pairs.heap;
    const { keys, list, mostRows } = this.places;
    const { spans, leftOut, found } = table.places;
    let kept = 0;
    for (let first = 0; first < pairs.count; ) {
      const count = pairs.storeFields(pairs.keyFields, pairs.valueFields, first, spans, keys) - first;
      kernels.writeRows(pairs.valueFields, pairs.fieldsEnd, first, count, leftOut);
      table.findSlots(count);
      const left = kernels.assignRows(found, count, list);
      pairs.keep(first, list, left, kept);
      kept += left;
      first += count;
      this.rowCount += count;
      this.packed += count - left;
      if (this.rowCount >= mostRows) yield* this.flush();
    }
    pairs.count = kept;
  }

  private *flush(): Generator<Batch> {
    const { heap, block, places: pairPlaces } = this.pairs;
    const { ends, sorted, outgoing, rowSize } = this.places;
    const { context, budget } = this.stepContext;
    const most = Math.ceil(budget.batch / PACKS_IN_A_BATCH / rowSize);
    const write = (): number =>
      heap.kernels.writePacks(most, originOf(block, PACK), outgoing, outgoing + pairPlaces.size);
    let packs = 0;
    heap.kernels.sortRows(ends, sorted);
    for (let count = write(); count > 0; count = write()) {
      packs += count;
      const batch = new Batch(takeCopy(heap.bytes, outgoing, heap.kernels.writtenEnd()), count, block);
      yield Object.assign(batch, { isCombined: true });
    }
    context.record('combineInputRecords', this.packed);
    context.record('combineOutputRecords', packs);
    this.backoff.afterFlush(this.rowCount, this.rowCount - this.packed + packs);
    this.table.clear();
    this.open();
  }
}
