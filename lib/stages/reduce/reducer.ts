// What all reducers share: a heap with the output's bytes at its start and, after those, the records in hand.

import { Heap, HeapPlan, SLACK } from '../../bytes/heap.js';
import { Page } from '../../bytes/page.js';
import { detach } from '../../bytes/slice.js';
import type { Output, OutputBuffer } from '../../formats/output/output-buffer.js';
import { ByteBuffer } from '../../formats/output/output-buffer.js';
import { withAdviceOnEmit } from '../../job/emit-rules.js';
import type { Budget } from '../../sort/budget.js';
import { recordEnd } from '../../sort/record.js';
import { jobFailure, show } from '../../support/errors.js';
import type { Batch } from '../batch.js';
import type { StepContext } from '../step-context.js';
import { GroupPrinter } from './group-printer.js';
import type { GroupTracker } from './group-tracker.js';
import { planLines } from './line-plan.js';
import { ValueDecoder } from './values.js';

export const NO_GROUP = 0;

/** The heap that a reducer starts with: for its output, its printer, a group and the records in hand. */
export function reducerRoom({ batch, group }: Budget): number {
  return 7 * batch + group;
}

export abstract class Reducer {
  protected readonly decoder: ValueDecoder;
  protected heap: Heap;
  protected page: Page;
  /** The next record, and the end of those in hand. */
  protected record = 0;
  protected end = 0;
  /** The first record of the open group, and how many it has had. */
  protected first = NO_GROUP;
  protected groupSize = 0;
  private readonly outputRoom: number;
  private readonly recordsStart: number;
  private readonly printer: GroupPrinter | undefined;

  constructor(
    protected readonly stepContext: StepContext,
    protected readonly buffer: OutputBuffer,
    protected readonly tracker: GroupTracker,
  ) {
    const { budget } = stepContext;
    this.decoder = new ValueDecoder(stepContext.step);
    this.outputRoom = 2 * budget.batch;
    const plan = new HeapPlan(2 * SLACK + this.outputRoom);
    const lines = buffer instanceof ByteBuffer ? planLines(stepContext, buffer.spec) : undefined;
    this.printer = lines && new GroupPrinter(plan, lines, buffer as ByteBuffer, tracker);
    this.recordsStart = plan.claim(0);
    this.heap = Heap.lease('reduce', Math.max(reducerRoom(budget), this.recordsStart + budget.group));
    this.page = new Page(this.heap.bytes, this.heap.kernels);
    buffer.moveTo(this.heap, SLACK, SLACK + this.outputRoom);
  }

  /**
   * Works on until the output buffer is full, a promise has to be awaited, or the records in hand are used up: only then is it
   * true. With `isLast`, no more will come.
   */
  protected abstract advance(isLast: boolean): boolean | PromiseLike<unknown>;

  /** How far from `first` the records have to be kept for the next batch. */
  protected keptEnd(): number {
    return recordEnd(this.heap.view, this.first);
  }

  /** Lets go of what an unfinished group holds. */
  protected abandon(): void {}

  async *run(batches: AsyncIterable<Batch>): AsyncGenerator<Output> {
    try {
      for await (const batch of batches) {
        yield* this.load(batch.bytes);
        batch.release();
        yield* this.drain(false);
      }
      yield* this.drain(true);
      yield* this.takeOutput();
      this.stepContext.context.record('reduceOutputRecords', this.buffer.count);
      this.heap.release();
    } finally {
      this.page.live = false;
      this.abandon();
    }
  }

  /** With no group open, lets a kernel take the plain groups from `record` on. Gives the start of the first one left. */
  protected skipPlainGroups(record: number): number {
    return this.printer && !this.buffer.isFull
      ? this.printer.print(this.heap, record, this.end, SLACK + this.outputRoom)
      : record;
  }

  /** Where each record is a line, lets a kernel take more of the open group. Gives the first record left. */
  protected skipPlainRecords(record: number): number {
    if (!this.printer) return record;
    const [next, records] = this.printer.printMore(
      this.heap,
      record,
      this.end,
      SLACK + this.outputRoom,
      this.groupSize,
    );
    this.groupSize += records;
    return next;
  }

  protected beginGroup(record: number): void {
    const { heap, tracker } = this;
    tracker.begin(heap.bytes, heap.view, record);
    this.buffer.aim(tracker.partition);
    this.first = record;
    this.groupSize = 0;
  }

  protected endGroup(): void {
    this.tracker.end(this.heap.bytes, this.heap.view, this.first, this.groupSize);
    this.first = NO_GROUP;
  }

  protected groupKey(): unknown {
    return this.decoder.key(this.page, this.heap.view, this.first);
  }

  protected failedKey(): unknown {
    return this.groupKey();
  }

  private *load(records: Buffer): Generator<Output> {
    const { recordsStart, first, heap } = this;
    const kept = first === NO_GROUP ? 0 : this.keptEnd() - first;
    this.page.live = false;
    if (!heap.holds(recordsStart + kept + records.length)) {
      this.heap = Heap.lease('reduce', recordsStart + 2 * kept + records.length);
      yield* this.takeOutput();
    }
    if (heap !== this.heap || first !== recordsStart)
      heap.bytes.copy(this.heap.bytes, recordsStart, first, first + kept);
    if (first !== NO_GROUP) this.first = recordsStart;
    this.record = recordsStart + kept;
    this.end = this.record + records.length;
    this.heap.bytes.set(records, this.record);
    this.page = new Page(this.heap.bytes, this.heap.kernels);
  }

  private async *drain(isLast: boolean): AsyncGenerator<Output> {
    for (let isDone = false; !isDone; ) {
      try {
        const state = this.advance(isLast);
        if (typeof state === 'boolean') isDone = state;
        else await state;
      } catch (error) {
        throw jobFailure(`reduce failed on key ${show(detach(this.failedKey()))}`, withAdviceOnEmit(error));
      }
      if (this.buffer.isFull) yield* this.takeOutput();
    }
  }

  private *takeOutput(): Generator<Output> {
    const output = this.buffer.take();
    this.buffer.moveTo(this.heap, SLACK, SLACK + this.outputRoom);
    if (output) yield output;
  }
}
