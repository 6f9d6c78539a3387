// The values of one group for `percentile` and `distinct`, as records that have only a key. A large group is sorted on disk.

import { Heap, HeapPlan } from '../../bytes/heap.js';
import { Reader } from '../../bytes/reader.js';
import { detach } from '../../bytes/slice.js';
import { Writer } from '../../bytes/writer.js';
import type { Bag } from '../../job/folds/fold.js';
import type { Pack } from '../../job/folds/pack.js';
import { HEADER, SORT_ENTRY } from '../../kernels/layouts.js';
import { sortingRoom } from '../../sort/arena.js';
import type { SortTools } from '../../sort/merge.js';
import { keyEnd, sameBytes, writeHeader } from '../../sort/record.js';
import type { Run } from '../../sort/run-store.js';
import type { HeapRange } from '../../sort/run-writer.js';
import { Sorter } from '../../sort/sorter.js';
import type { AnyType } from '../../types/type.js';
import { leastOf, select } from './select.js';

/** Sorting a record takes several times its own size. */
const SHARE_OF_GROUP_BUDGET = 4;
const SHORT_VALUE = 32;
const FIRST_NUMBERS = 8;
const MOST_IDLE_WRITERS = 4;

/** What the bags of one fold share. */
export class BagPool {
  /** Those of bags that are used up. */
  readonly writers: Writer[] = [];
  readonly arrays: Float64Array[] = [];
  private heap: Heap | undefined;

  constructor(
    readonly tools: SortTools,
    readonly onRun: (run: Run) => void,
  ) {}

  /** The records in order. They are valid until the next call. */
  sort(records: Buffer, count: number): HeapRange {
    const plan = new HeapPlan();
    const [start, sorted, entries] = [
      plan.claim(records.length),
      plan.claim(records.length),
      plan.claim(sortingRoom(count)),
    ];
    if (!this.heap?.holds(plan.end)) this.heap = Heap.lease('index', 2 * plan.end);
    const { heap } = this;
    heap.bytes.set(records, start);
    for (heap.kernels.openSort(start, count, entries); heap.kernels.sortFurther(); );
    heap.kernels.gather(entries, entries + count * SORT_ENTRY, sorted, sorted + records.length);
    return { heap, start: sorted, end: sorted + records.length };
  }
}

export class SortedBag implements Bag {
  size = 0;
  private readonly out: Writer;
  private held = 0;
  private limit: number;
  private sorter: Sorter | undefined = undefined;
  /** While all its values are plain numbers that fit in memory, they are here and nowhere else. */
  private numbers: Float64Array | undefined = undefined;

  constructor(
    private readonly pool: BagPool,
    private readonly type: AnyType,
    private readonly last: boolean,
  ) {
    this.out = pool.writers.pop() ?? new Writer();
    this.limit = pool.tools.budget.group / SHARE_OF_GROUP_BUDGET;
  }

  addStored(from: Buffer, start: number, end: number): void {
    const { out } = this;
    const record = out.at;
    out.reserve(HEADER + end - start);
    const { bytes } = out;
    if (end - start > SHORT_VALUE) from.copy(bytes, record + HEADER, start, end);
    else for (let at = start, to = record + HEADER; at < end; at++) bytes[to++] = from[at]!;
    out.at = record + HEADER + end - start;
    this.endRecord(record);
  }

  addNumber(value: unknown): void {
    if (typeof value === 'number' && !Number.isNaN(value) && this.reserveNumbers(1)) {
      this.numbers![this.size++] = value;
      return;
    }
    const { numbers, size } = this;
    if (numbers) {
      [this.numbers, this.size] = [undefined, 0];
      for (const number of numbers.subarray(0, size)) this.add(number);
    }
    this.add(value);
  }

  addColumn({ numbers: from, width, end }: Pack, column: number): void {
    if (!this.reserveNumbers(end / width)) {
      for (let at = column; at < end; at += width) if (!Number.isNaN(from[at])) this.addNumber(from[at]);
      return;
    }
    const to = this.numbers!;
    let { size } = this;
    for (let at = column; at < end; at += width) if (!Number.isNaN(from[at])) to[size++] = from[at]!;
    this.size = size;
  }

  add(value: unknown): void {
    const { out } = this;
    const record = out.at;
    out.reserve(HEADER);
    out.at += HEADER;
    this.type.write(out, value, this.last);
    this.endRecord(record);
  }

  valuesAt(low: number, high: number): [unknown, unknown] {
    const { numbers, size } = this;
    if (numbers) {
      const { arrays, writers } = this.pool;
      if (arrays.length < MOST_IDLE_WRITERS) arrays.push(numbers);
      if (writers.length < MOST_IDLE_WRITERS) writers.push(this.out);
      const atLow = size === 0 ? null : select(numbers, size, low);
      return [atLow, high === low ? atLow : leastOf(numbers, high, size)];
    }
    const values: [unknown, unknown] = [null, null];
    let rank = 0;
    for (const { heap, start, end } of this.sorted()) {
      const { view, bytes } = heap;
      for (let record = start; record < end && rank <= high; record = keyEnd(view, record), rank++) {
        if (rank < low) continue;
        values[1] = detach(this.type.read(Reader.over(bytes).span(record + HEADER, keyEnd(view, record)), this.last));
        if (rank === low) values[0] = values[1];
      }
    }
    return values;
  }

  countDistinct(): number {
    let count = 0;
    /** The last value of the range before. */
    let carried: Buffer | undefined;
    for (const { heap, start, end } of this.sorted()) {
      const { view, bytes } = heap;
      if (!carried?.equals(bytes.subarray(start + HEADER, keyEnd(view, start)))) count++;
      let before = start;
      for (let record = keyEnd(view, start); record < end; before = record, record = keyEnd(view, record)) {
        const size = keyEnd(view, record) - record;
        if (size !== record - before || !sameBytes(view, before + HEADER, view, record + HEADER, size - HEADER))
          count++;
      }
      if (this.sorter) carried = Buffer.from(bytes.subarray(before + HEADER, end));
    }
    return count;
  }

  /** Says whether `numbers` is in use and has room for so many more. */
  private reserveNumbers(count: number): boolean {
    if (this.size === 0) this.numbers ??= this.pool.arrays.pop() ?? new Float64Array(FIRST_NUMBERS);
    const { numbers, size } = this;
    if (!numbers || size + count <= numbers.length) return !!numbers;
    const length = 2 ** Math.ceil(Math.log2(size + count));
    if (length * numbers.BYTES_PER_ELEMENT > this.limit) return false;
    this.numbers = new Float64Array(length);
    this.numbers.set(numbers);
    return true;
  }

  private endRecord(record: number): void {
    const { out } = this;
    writeHeader(out.view, record, out.at, out.at, 0);
    this.size++;
    this.held++;
    if (out.at > this.limit) this.spill();
  }

  private spill(): Sorter {
    const { tools, onRun } = this.pool;
    this.sorter ??= new Sorter({ ...tools, budget: { ...tools.budget, sort: tools.budget.table } }, onRun);
    if (this.held > 0) this.sorter.add(this.out.bytes.subarray(0, this.out.at), this.held);
    [this.out.at, this.held, this.limit] = [0, 0, tools.budget.batch];
    return this.sorter;
  }

  private *sorted(): Generator<HeapRange> {
    const { out, pool } = this;
    if (this.sorter) {
      for (const range of this.spill().sorted()) if (range) yield range;
    } else if (this.held > 0) yield pool.sort(out.bytes.subarray(0, out.at), this.held);
    out.at = 0;
    if (pool.writers.length < MOST_IDLE_WRITERS) pool.writers.push(out);
  }
}
