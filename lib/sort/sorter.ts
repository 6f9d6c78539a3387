import { MB } from '../bytes/size.js';
import { Arena } from './arena.js';
import { merge, mergeIntoRun, planPass, type SortTools } from './merge.js';
import { wholeRange } from './ranges.js';
import type { Run } from './run-store.js';
import type { HeapRange } from './run-writer.js';

/** Runs of this size sort within the cache. They double as they get many, to spare merge passes. */
const FIRST_RUN_SIZE = 16 * MB;
const RUNS_PER_DOUBLING = 32;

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
    const limit = Math.min(FIRST_RUN_SIZE * 2 ** Math.floor(this.made / RUNS_PER_DOUBLING), this.tools.budget.sort);
    if (this.arena.neededWith(records.length, count) > limit) this.cutRun();
    this.arena.add(records, count);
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
      yield* merge(wholeRange(this.runs), budget.batch, this.tools);
    } finally {
      for (const run of this.takeRuns()) store.remove(run);
    }
  }

  close(): void {
    this.arena.clear();
  }

  private cutRun(): void {
    if (this.arena.isEmpty) return;
    const run = this.arena.toRun();
    this.runs.push(run);
    this.made++;
    this.onRun(run);
  }
}
