import { Page } from '../../bytes/page.js';
import { Reader } from '../../bytes/reader.js';
import { weigh } from '../../bytes/size.js';
import { detach } from '../../bytes/slice.js';
import { Writer } from '../../bytes/writer.js';
import type { Bag } from '../../job/folds/fold.js';
import { HEADER } from '../../kernels/layouts.js';
import type { SortTools } from '../../sort/merge.js';
import { keyEnd, writeHeader } from '../../sort/record.js';
import type { Run } from '../../sort/run-store.js';
import { Sorter } from '../../sort/sorter.js';
import { compareValues } from '../../types/order.js';
import type { AnyType } from '../../types/type.js';

const SLOT = 8;

/** Holds values in an array while they fit a group's budget, and in an external sort after that. */
export class SortedBag implements Bag {
  size = 0;
  private values: unknown[] = [];
  private weight = 0;
  private sorter: Sorter | undefined = undefined;

  constructor(
    private readonly type: AnyType,
    private readonly tools: SortTools,
    private readonly onRun: (run: Run) => void,
  ) {}

  add(value: unknown): void {
    // What could not be spilled is refused under any budget.
    if (typeof value === 'object') this.type.write(new Writer(), value, true);
    this.values.push(value);
    this.size++;
    this.weight += weigh(value) + SLOT;
    if (this.weight > (this.sorter ? this.tools.budget.batch : this.tools.budget.group)) this.spill();
  }

  sorted(): Iterable<unknown> {
    return this.sorter ? this.merged(this.spill()) : this.values.sort(compareValues);
  }

  private spill(): Sorter {
    const { budget } = this.tools;
    this.sorter ??= new Sorter({ ...this.tools, budget: { ...budget, sort: budget.table } }, this.onRun);
    const out = new Writer();
    let count = 0;
    for (const [index, value] of this.values.entries()) {
      const record = out.at;
      out.reserve(HEADER);
      out.at += HEADER;
      this.type.write(out, value, true);
      writeHeader(out.view, record, out.at, out.at, 0);
      count++;
      if (out.at < budget.batch && index < this.values.length - 1) continue;
      this.sorter.add(out.bytes.subarray(0, out.at), count);
      [out.at, count] = [0, 0];
    }
    [this.values, this.weight] = [[], 0];
    return this.sorter;
  }

  private *merged(sorter: Sorter): Generator<unknown> {
    const reader = new Reader();
    for (const stretch of sorter.sorted()) {
      if (!stretch) continue;
      const { heap, start, end } = stretch;
      reader.on(new Page(heap.bytes, heap.kernels));
      for (let record = start; record < end; record = keyEnd(heap.view, record)) {
        yield detach(this.type.read(reader.span(record + HEADER, keyEnd(heap.view, record)), true));
      }
    }
  }
}
