import { Reader } from '../../bytes/reader.js';
import { detach } from '../../bytes/slice.js';
import { jobFailure, show } from '../../support/errors.js';
import type { Batch } from '../batch.js';
import { PairWriter } from '../pair-writer.js';
import type { StepContext } from '../step-context.js';
import type { KeyTable } from './key-table.js';

/** A table of keys that stands for the records it has taken, until it is flushed. */
export abstract class Combiner {
  /** How many records, and bytes of them, the table stands for. */
  heldRecords = 0;
  heldBytes = 0;
  protected readonly pairs: PairWriter;
  protected readonly reader = new Reader();

  /** With `anyOrder`, the table may gather from all over the input, and for any length of time. */
  constructor(
    protected readonly stepContext: StepContext,
    readonly table: KeyTable,
    readonly anyOrder: boolean,
  ) {
    this.pairs = new PairWriter(stepContext.step.key, stepContext.step.value, stepContext.budget.batch);
    this.pairs.out.moveTo(table.heap, table.spareStart, table.spareStart + table.recordsRoom);
  }

  /** Takes records from the start until the table is full, and gives how many bytes that was. They fit its room. */
  abstract absorb(records: Buffer): number;
  protected abstract writeKey(number: number): void;

  /** Whether it should be flushed though its table has room. States whose order matters may grow with their input. */
  get isOverweight(): boolean {
    return !this.anyOrder && this.heldBytes >= this.stepContext.budget.table / 4;
  }

  /** Empties the table into batches that count as coming from `block`. */
  *flush(block: number): Generator<Batch> {
    const { pairs, table } = this;
    pairs.block = block;
    const page = table.newPage();
    this.reader.on(page);
    for (let number = 0, keys = table.size; number < keys; number++) {
      try {
        this.writeKey(number);
      } catch (error) {
        throw this.failure(table.keyStart(number), table.keyEnd(number), error);
      }
      if (pairs.isFull || number === keys - 1) {
        this.stepContext.context.record('combineOutputRecords', pairs.count);
        yield* pairs.take();
      }
    }
    page.live = false;
    this.stepContext.context.record('combineInputRecords', this.heldRecords);
    [this.heldRecords, this.heldBytes] = [0, 0];
    table.clear();
  }

  protected failure(keyStart: number, afterKey: number, error: unknown): Error {
    const key = detach(this.stepContext.step.key.read(this.reader.span(keyStart, afterKey), true));
    return jobFailure(`${this.stepContext.step.combine ? 'combine' : 'reduce'} failed on key ${show(key)}`, error);
  }
}
