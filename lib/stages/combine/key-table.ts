import type { Heap, HeapPlan } from '../../bytes/heap.js';
import { BUCKET, CELL, CHUNK, SLOT_KEY, SLOTS_REACH, TABLE_SEEDS, TABLE_WORKSPACE } from '../../kernels/layouts.js';
import { randomWord } from '../../support/chance.js';

const FIRST_KEYS = 2048;
const FEWEST_KEYS = 8;
/** At its fullest, the index has as many entries empty as taken. */
const KEYS_IN_A_BUCKET = 2;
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
  index: number;
  slots: number;
  mostKeys: number;
  longKeys: number;
  /** For a chunk of keys: their spans, which of them are left out, and the slots that are found for them. */
  spans: number;
  leftOut: number;
  found: number;
}

function bytesPerKey({ stateSize, stateWeight }: TableShape): number {
  return SLOT_KEY + stateSize + stateWeight + BUCKET / KEYS_IN_A_BUCKET;
}

function bucketsFor(keys: number): number {
  return Math.ceil(keys / KEYS_IN_A_BUCKET);
}

export function claimTable(plan: HeapPlan, shape: TableShape): TablePlaces {
  const most = shape.size + shape.loan;
  const mostKeys = Math.max(
    Math.floor(Math.min(most * (1 - KEYS_SHARE), SLOTS_REACH) / bytesPerKey(shape)),
    FEWEST_KEYS,
  );
  return {
    ...shape,
    workspace: plan.claim(TABLE_WORKSPACE),
    index: plan.claim(bucketsFor(mostKeys) * BUCKET),
    slots: plan.claim((mostKeys + 1) * (SLOT_KEY + shape.stateSize)),
    mostKeys,
    longKeys: plan.claim(most + shape.longestKey),
    spans: plan.claim(CHUNK * CELL),
    leftOut: plan.claim(CHUNK),
    found: plan.claim(CHUNK * 4),
  };
}

/** Finds a slot for each distinct key. Its index starts small enough for the cache, and doubles while the memory lasts. */
export class KeyTable {
  /** How many keys the index has room for. */
  private capacity: number;
  private allowed: number;

  /** `borrow` is asked for more memory, and says whether it was granted. */
  constructor(
    readonly heap: Heap,
    readonly places: TablePlaces,
    private readonly borrow: (bytes: number) => boolean = () => false,
  ) {
    const { workspace, index, slots, stateSize, longKeys, size, mostKeys } = places;
    this.allowed = size;
    this.capacity = mostKeys;
    while (this.capacity >= 2 * FEWEST_KEYS && (this.capacity >= 2 * FIRST_KEYS || this.bytesOf(this.capacity) > size))
      this.capacity >>= 1;
    heap.words.set(Array.from({ length: TABLE_SEEDS / 4 }, randomWord), workspace >> 2);
    heap.kernels.openTable(workspace, index, slots, SLOT_KEY + stateSize, longKeys);
    this.clear();
  }

  get size(): number {
    return this.heap.kernels.tableSize();
  }

  /** Looks up the chunk of keys at `places.spans`. Gives how many got no slot, counting those that are left out. */
  findSlots(count: number): number {
    const { spans, leftOut, found } = this.places;
    return this.heap.kernels.findSlots(spans, count, leftOut, this.makeRoom(count), this.keyRoom, found);
  }

  /** Grows for `count` more keys, if it can. Gives the size that it must not pass without being asked again. */
  makeRoom(count: number): number {
    while (this.size + count > this.capacity && this.grow());
    return this.capacity;
  }

  /** The bytes that long keys may take. */
  get keyRoom(): number {
    return Math.max(this.allowed - this.bytesOf(this.capacity), this.allowed * KEYS_SHARE, this.places.longestKey + 4);
  }

  clear(): void {
    this.heap.kernels.emptyTable(bucketsFor(this.capacity));
  }

  private bytesOf(keys: number): number {
    return keys * bytesPerKey(this.places);
  }

  private grow(): boolean {
    const { mostKeys, size, loan } = this.places;
    const needed = Math.ceil(this.bytesOf(2 * this.capacity) + 2 * this.heap.kernels.longKeyBytes());
    if (2 * this.capacity > mostKeys || needed > size + loan) return false;
    if (needed > this.allowed && !this.borrow(needed - this.allowed)) return false;
    this.allowed = Math.max(needed, this.allowed);
    this.capacity *= 2;
    this.heap.kernels.indexSlots(bucketsFor(this.capacity));
    return true;
  }
}
