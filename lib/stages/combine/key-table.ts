import type { Heap, HeapPlan } from '../../bytes/heap.js';
import { CELL, CHUNK, SLOT_KEY, TABLE_SEEDS, TABLE_WORKSPACE } from '../../kernels/layouts.js';
import { randomWord } from '../../support/chance.js';

const FIRST_SLOTS = 2048;
/** A table that can still grow does so when it is half full. One that cannot is filled further. */
const [GROWING_LOAD, FINAL_LOAD] = [0.5, 0.8];
/** The part of the memory that slots leave for long keys, at least. */
const KEYS_SHARE = 1 / 8;

export interface TableShape {
  /** The memory that the table may take, and what it may borrow on top of that. */
  size: number;
  loan: number;
  /** The bytes of a key's state that lie in its slot, and about how many lie elsewhere. */
  stateSize: number;
  stateWeight: number;
  /** A key of this length always fits an empty table. */
  longestKey: number;
}

export interface TablePlaces extends TableShape {
  workspace: number;
  spare: number;
  slots: number;
  mostSlots: number;
  longKeys: number;
  /** For a chunk of keys: their spans, which of them are left out, and the slots that are found for them. */
  spans: number;
  leftOut: number;
  found: number;
}

export function claimTable(plan: HeapPlan, shape: TableShape): TablePlaces {
  const slotSize = SLOT_KEY + shape.stateSize;
  const most = shape.size + shape.loan;
  const mostSlots = Math.max(Math.floor((most * (1 - KEYS_SHARE)) / (slotSize + FINAL_LOAD * shape.stateWeight)), 16);
  return {
    ...shape,
    workspace: plan.claim(TABLE_WORKSPACE),
    spare: plan.claim(CHUNK * slotSize),
    slots: plan.claim((mostSlots + 1) * slotSize),
    mostSlots,
    longKeys: plan.claim(most + shape.longestKey),
    spans: plan.claim(CHUNK * CELL),
    leftOut: plan.claim(CHUNK),
    found: plan.claim(CHUNK * 4),
  };
}

/** Finds a slot for each distinct key. It starts small enough for the cache, and doubles while its memory lasts. */
export class KeyTable {
  private slotCount: number;
  private allowed: number;

  /** `borrow` is asked for more memory, and says whether it was granted. */
  constructor(
    readonly heap: Heap,
    readonly places: TablePlaces,
    private readonly borrow: (bytes: number) => boolean = () => false,
  ) {
    const { workspace, spare, slots, stateSize, longKeys, size, mostSlots } = places;
    this.allowed = size;
    this.slotCount = mostSlots;
    while (this.slotCount > 16 && (this.slotCount >= 2 * FIRST_SLOTS || this.bytesOf(this.slotCount) > size))
      this.slotCount >>= 1;
    heap.words.set(Array.from({ length: TABLE_SEEDS / 4 }, randomWord), workspace >> 2);
    heap.kernels.openTable(workspace, spare, slots, SLOT_KEY + stateSize, longKeys);
    this.clear();
  }

  get size(): number {
    return this.heap.kernels.tableSize();
  }

  /** Looks up the chunk of keys at `places.spans`. Gives how many got no slot, counting those that are left out. */
  findSlots(count: number): number {
    const { spans, leftOut, found } = this.places;
    this.makeRoom(count);
    const mostKeys = Math.floor(FINAL_LOAD * this.slotCount);
    return this.heap.kernels.findSlots(spans, count, leftOut, mostKeys, this.keyRoom, found);
  }

  /** Grows for `count` more keys, if it can. Gives the size that it should not pass without being asked again. */
  makeRoom(count: number): number {
    while (this.size + count > GROWING_LOAD * this.slotCount)
      if (!this.grow()) return Math.floor(FINAL_LOAD * this.slotCount);
    return Math.floor(GROWING_LOAD * this.slotCount);
  }

  /** The bytes that long keys may take. */
  get keyRoom(): number {
    return Math.max(this.allowed - this.bytesOf(this.slotCount), this.allowed * KEYS_SHARE, this.places.longestKey + 4);
  }

  clear(): void {
    this.heap.kernels.emptyTable(this.slotCount);
  }

  private bytesOf(slots: number): number {
    return slots * (SLOT_KEY + this.places.stateSize + FINAL_LOAD * this.places.stateWeight);
  }

  private grow(): boolean {
    const { mostSlots, size, loan } = this.places;
    const needed = Math.ceil(this.bytesOf(2 * this.slotCount) + 2 * this.heap.kernels.longKeyBytes());
    if (2 * this.slotCount > mostSlots || needed > size + loan) return false;
    if (needed > this.allowed && !this.borrow(needed - this.allowed)) return false;
    this.allowed = Math.max(needed, this.allowed);
    this.heap.kernels.growTable();
    this.slotCount *= 2;
    return true;
  }
}
