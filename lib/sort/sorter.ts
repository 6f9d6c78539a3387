import { Heap } from '../bytes/heap.js';
import { viewOf } from '../bytes/pool.js';
import { MB } from '../bytes/size.js';
import { Arena } from './arena.js';
import { FRAGMENT, fragmentsOf, LongRecord } from './long-record.js';
import { merge, mergeIntoRun, planPass, type SortTools } from './merge.js';
import { wholeRange } from './ranges.js';
import { recordEnd } from './record.js';
import type { Run } from './run-store.js';
import { type HeapRange, RunWriter } from './run-writer.js';

/** Smaller runs sort faster, but lose more than that in the merge. They double as they get many, to spare merge passes. */
const FIRST_RUN_SIZE = 32 * MB;
const RUNS_PER_DOUBLING = 32;

function* inHeap(record: LongRecord): Generator<HeapRange> {
  const heap = Heap.lease('record', 2 ** Math.ceil(Math.log2(record.size)));
  record.copyTo(heap.bytes);
  yield { heap, start: 0, end: record.size };
  heap.release();
}

/** An external sort in one thread: records in; runs out, or the records again in order. */
export class Sorter {
  private readonly arena: Arena;
  private runs: Run[] = [];
  private made = 0;

  /** `onRun` hears of every run that is written. */
  constructor(
    private readonly tools: SortTools,
    private readonly onRun: (run: Run) => void,
  ) {
    this.arena = new Arena(tools);
  }

  add(records: Buffer, count: number): void {
    const { budget, order } = this.tools;
    // The arena needs room for a record twice. One that would crowd it is a run of its own.
    const crowding = Math.max(budget.sort / 3, FRAGMENT);
    if (order || records.length < crowding) {
      this.hold(records, count);
      return;
    }
    const view = viewOf(records);
    for (let record = 0, end = 0; record < records.length; record = end) {
      end = recordEnd(view, record);
      if (end - record < crowding) this.hold(records.subarray(record, end), 1);
      else this.addAsRun(records.subarray(record, end));
    }
  }

  /** The runs since the last call, in the order they were made. They are the caller's from here on. */
  takeRuns(): Run[] {
    this.cutRun();
    const { runs } = this;
    this.runs = [];
    return runs;
  }

  /** Yields all the records in order, and undefined now and then while it merges runs to fewer. */
  *sorted(): Generator<HeapRange | undefined> {
    const { store, budget } = this.tools;
    this.cutRun();
    try {
      for (let pass = planPass(this.runs, budget, 1); pass; pass = planPass(this.runs, budget, 1)) {
        for (const group of pass.filter((runs) => runs.length > 1)) {
          const merged = yield* mergeIntoRun(group, this.tools);
          this.onRun(merged);
          for (const run of this.runs.splice(this.runs.indexOf(group[0]!), group.length, merged)) store.remove(run);
        }
      }
      for (const item of merge(wholeRange(this.runs), budget.batch, this.tools))
        yield* item instanceof LongRecord ? inHeap(item) : [item];
    } finally {
      for (const run of this.takeRuns()) store.remove(run);
    }
  }

  close(): void {
    this.arena.clear();
  }

  private hold(records: Buffer, count: number): void {
    const limit = Math.min(FIRST_RUN_SIZE * 2 ** Math.floor(this.made / RUNS_PER_DOUBLING), this.tools.budget.sort);
    if (this.arena.neededWith(records.length, count) > limit) this.cutRun();
    this.arena.add(records, count);
  }

  private addAsRun(record: Buffer): void {
    this.cutRun();
    const writer = new RunWriter(this.tools.store, record.length, this.tools.budget.frame);
    writer.addLongRecord(fragmentsOf(record));
    this.keep(writer.finish());
  }

  private cutRun(): void {
    if (!this.arena.isEmpty) this.keep(this.arena.toRun());
  }

  private keep(run: Run): void {
    this.runs.push(run);
    this.made++;
    this.onRun(run);
  }
}
