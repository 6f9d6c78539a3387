import type { HeapPlan } from '../../bytes/heap.js';
import type { TotalsPlan } from '../../job/folds/totals-plan.js';
import { CELL, CHUNK, FIELD, HEADER, KNOWN_ENTRIES, KNOWN_ENTRY, LONGEST_SPAN } from '../../kernels/layouts.js';
import type { Budget } from '../../sort/budget.js';
import type { Field, Vector } from '../../types/fields.js';
import { claimVector } from '../../types/fields.js';
import { claimFieldsRoom, type FieldsRoom, type PairPlaces } from '../pair-vectors.js';
import type { TablePlaces } from './key-table.js';
import { claimTable } from './key-table.js';

const LONGEST_TOTAL = 9;

/** Where a TotalsCombiner keeps things in its heap. */
export interface TotalsPlaces {
  plan: TotalsPlan;
  table: TablePlaces;
  /** For each total: its measure, the field that it measures, and whether a chunk leaves it as it is. */
  measures: number;
  sources: number;
  idle: number;
  /** A chunk's amounts for each total. */
  amounts: number;
  /** A chunk's weights, where its pairs have any. */
  weights: number;
  /** For pairs that come as records: a batch of those, and the leading fields of their values. */
  incoming: number;
  fields: Field[];
  vectors: Vector[];
  descriptors: number;
  /** For a chunk's stored keys. */
  keys: FieldsRoom;
  knownCells: number;
  outgoing: number;
}

export function claimTotals(
  heapPlan: HeapPlan,
  plan: TotalsPlan,
  pairs: PairPlaces,
  { table, tableLoan, batch }: Budget,
): TotalsPlaces {
  const width = plan.measures.length;
  const fields = pairs.valueFields.slice(0, Math.max(...plan.measures.map(({ field }) => field)) + 1);
  const chunkOfKeys = CHUNK * LONGEST_SPAN + 2 * batch + pairs.longestPair;
  return {
    plan,
    keys: claimFieldsRoom(heapPlan, batch, pairs.longestPair),
    knownCells: heapPlan.claim((1 + KNOWN_ENTRIES) * KNOWN_ENTRY),
    measures: heapPlan.claim(4 * width),
    sources: heapPlan.claim(4 * width),
    idle: heapPlan.claim(width),
    amounts: heapPlan.claim(width * CHUNK * CELL),
    weights: heapPlan.claim(4 * CHUNK),
    incoming: heapPlan.claim(2 * batch),
    fields,
    vectors: fields.map(() => claimVector(heapPlan, CHUNK)),
    descriptors: heapPlan.claim(fields.length * FIELD),
    outgoing: heapPlan.claim(batch + chunkOfKeys + CHUNK * (HEADER + width * LONGEST_TOTAL)),
    table: claimTable(heapPlan, {
      size: table,
      loan: tableLoan,
      stateSize: width * CELL,
      stateWeight: 0,
      longestKey: 0,
    }),
  };
}
