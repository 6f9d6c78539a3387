// A short cut to the slots of a key of one field with few values, such as a number or a text of a Parquet dictionary.

import type { Heap, HeapPlan } from '../../bytes/heap.js';
import { CHUNK, FIELD, KNOWN_ENTRIES, KNOWN_ENTRY } from '../../kernels/layouts.js';
import { randomWord } from '../../support/chance.js';
import type { PairVectors } from '../pair-vectors.js';

/** With the entries this sparse, a search seldom takes a second step. */
const MOST_CELLS = KNOWN_ENTRIES / 8;
/** Fewer pairs than this do not repay the emptying of the entries. */
const FEWEST_PAIRS = 4 * CHUNK;

export function claimKnownCells(plan: HeapPlan): number {
  return plan.claim((1 + KNOWN_ENTRIES) * KNOWN_ENTRY);
}

export class KnownCells {
  /** How many more cells may be noted. With none, the keys are too many for this to pay. */
  private room = 0;

  /** `found` is where the table writes the slots of a chunk. */
  constructor(
    private readonly heap: Heap,
    private readonly address: number,
    private readonly found: number,
  ) {
    heap.words.set([randomWord(), randomWord()], address >> 2);
  }

  /** To be called for each new set of pairs, because a text's cell is only its place, and whenever slots have moved. */
  forget({ count, keyFields, valueFields }: PairVectors): void {
    this.room = count >= FEWEST_PAIRS && valueFields - keyFields === FIELD ? MOST_CELLS : 0;
    const entries = this.address + KNOWN_ENTRY;
    if (this.room > 0) this.heap.bytes.fill(0, entries, entries + KNOWN_ENTRIES * KNOWN_ENTRY);
  }

  /** Writes the slots of a chunk, if it knows them all. */
  recall({ keyFields }: PairVectors, first: number, count: number): boolean {
    return this.room > 0 && this.heap.kernels.recallSlots(this.address, keyFields, first, count, this.found) !== 0;
  }

  /** Takes the slots that the table has just found for a chunk. */
  note({ keyFields }: PairVectors, first: number, count: number): void {
    if (this.room > 0)
      this.room = this.heap.kernels.noteSlots(this.address, keyFields, first, count, this.found, this.room);
  }
}
