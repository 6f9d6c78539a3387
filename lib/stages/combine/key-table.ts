import { randomFillSync } from 'node:crypto';
import { aligned, Heap, SLACK } from '../../bytes/heap.js';
import { Page } from '../../bytes/page.js';
import { HEADER } from '../../kernels/layouts.js';

// What the numberKeys kernel keeps.
const SEEDS = 16;
const WORKSPACE = 4096;
const ENTRY = 16;
const KEY_INFO = 12;
const USUAL_KEY = 16;
const LEAST_BITS = 5;

/** Numbers the distinct keys of the records that it is shown, in the order they first come. */
export class KeyTable {
  readonly heap: Heap;
  /** Where records are to be put. */
  readonly recordsStart: number;
  /** Where in the heap's `words` the numbers from `number` are. */
  readonly numbers: number;
  /** Two more stretches for the caller: one as large as the records' room, and one of `stateWeight` bytes a key. */
  readonly spareStart: number;
  readonly statesStart: number;
  private readonly infos: number;
  private readonly entries: number;
  private readonly entriesEnd: number;

  /** The table and a state of `stateWeight` for each key take about `size`. The states' stretch gets `extraRoom` more. */
  constructor(
    size: number,
    stateWeight: number,
    readonly recordsRoom: number,
    extraRoom = 0,
  ) {
    const perKey = 2 * ENTRY + KEY_INFO + USUAL_KEY + stateWeight;
    const bits = Math.max(Math.round(Math.log2(size / perKey)) + 1, LEAST_BITS);
    const mostKeys = 2 ** (bits - 1);
    this.entries = WORKSPACE;
    this.entriesEnd = this.entries + 2 * mostKeys * ENTRY;
    this.infos = this.entriesEnd;
    const keys = aligned(this.infos + mostKeys * KEY_INFO);
    const keysEnd = keys + Math.max(2 * mostKeys * USUAL_KEY, recordsRoom);
    const numbers = aligned(keysEnd + SLACK);
    this.numbers = numbers >> 2;
    this.recordsStart = aligned(numbers + 4 * Math.ceil(recordsRoom / HEADER) + SLACK);
    this.spareStart = aligned(this.recordsStart + recordsRoom + SLACK);
    this.statesStart = aligned(this.spareStart + recordsRoom + SLACK);
    this.heap = Heap.lease('table', this.statesStart + mostKeys * stateWeight + extraRoom);
    if (this.heap.isUsed) this.heap.bytes.fill(0, this.entries, this.entriesEnd);
    randomFillSync(this.heap.bytes, 0, SEEDS);
    this.heap.kernels.openTable(0, this.entries, bits, this.infos, keys, keysEnd);
  }

  get size(): number {
    return this.heap.kernels.tableSize();
  }

  newPage(): Page {
    return new Page(this.heap.bytes, this.heap.kernels);
  }

  /** Numbers the records in `heap[start, end)`. Gives how many it took before it filled. */
  number(start: number, end: number): number {
    return this.heap.kernels.numberKeys(start, end, 4 * this.numbers);
  }

  keyStart(number: number): number {
    return this.heap.words[(this.infos + number * KEY_INFO) >> 2]!;
  }

  keyEnd(number: number): number {
    return this.keyStart(number) + this.heap.words[((this.infos + number * KEY_INFO) >> 2) + 1]!;
  }

  clear(): void {
    this.heap.kernels.clearTable();
  }

  close(): void {
    this.heap.release();
  }
}
