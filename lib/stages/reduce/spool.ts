import { Heap, SLACK } from '../../bytes/heap.js';
import { Page } from '../../bytes/page.js';
import { viewOf } from '../../bytes/pool.js';
import { Cursor, leastWindow } from '../../sort/cursor.js';
import type { SortTools } from '../../sort/merge.js';
import { recordEnd } from '../../sort/record.js';
import type { Run } from '../../sort/run-store.js';
import { type HeapRange, RunWriter } from '../../sort/run-writer.js';

/** Whole records in `page[start, end)`. */
export interface RecordSpan {
  page: Page;
  view: DataView;
  start: number;
  end: number;
}

/** The front of a group that is too large for memory, in a scratch file. */
export class Spool {
  private readonly writer: RunWriter;
  private run: Run | undefined;

  constructor(private readonly tools: SortTools) {
    this.writer = new RunWriter(tools.store, Infinity, tools.budget.frame);
  }

  add({ heap, start, end }: HeapRange): void {
    for (let from = start, to = start; from < end; from = to) {
      while (to < end && to - from < 4 * this.tools.budget.frame) to = recordEnd(heap.view, to);
      this.writer.addFrame({ heap, start: from, end: to });
    }
  }

  /** Nothing can be added afterwards. */
  seal(): Run {
    this.run ??= this.writer.finish();
    return this.run;
  }

  /** Each frame gets memory of its own, because slices of it stay valid for as long as the reducer runs. */
  *frames(): Generator<RecordSpan> {
    const run = this.seal();
    const size = leastWindow(run);
    for (let position = 0; position < run.recordsEnd; ) {
      const heap = Heap.lease('index', SLACK + size);
      const part = { run, start: position, end: run.recordsEnd, likelyEnd: 0 };
      const cursor = new Cursor(this.tools.store, part, heap, { start: SLACK, size });
      cursor.next();
      const bytes = Buffer.from(heap.bytes.subarray(cursor.start, cursor.end));
      heap.release();
      position = cursor.position;
      yield { page: new Page(bytes), view: viewOf(bytes), start: 0, end: bytes.length };
    }
  }

  remove(): void {
    this.tools.store.remove(this.seal());
  }
}
