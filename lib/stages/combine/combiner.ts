import { Heap, HeapPlan } from '../../bytes/heap.js';
import { Page } from '../../bytes/page.js';
import { takeCopy } from '../../bytes/pool.js';
import { Reader } from '../../bytes/reader.js';
import { detach } from '../../bytes/slice.js';
import type { Step } from '../../job/job.js';
import { CHUNK, HEADER } from '../../kernels/layouts.js';
import { jobFailure, show } from '../../support/errors.js';
import { Batch } from '../batch.js';
import { PairVectors } from '../pair-vectors.js';
import { PairWriter } from '../pair-writer.js';
import type { StepContext } from '../step-context.js';
import { Backoff } from './backoff.js';
import type { TableShape } from './key-table.js';
import { claimTable, KeyTable } from './key-table.js';

/** A key costs much more here than in a kernel, because its state is an object that has to be stored and read back. */
const WORTHWHILE_FOR_OBJECTS = 4;

export interface Combiner {
  /** Takes some pairs, and gives whatever it passes on meanwhile. Vectors are valid until it has given the last. */
  add(pairs: PairVectors | Batch): Iterable<Batch>;
  /** Gives all that it still holds. */
  end(): Iterable<Batch>;
}

export function combineFailure(step: Step, key: Reader, error: unknown): Error {
  return jobFailure(
    `${step.combine ? 'combine' : 'reduce'} failed on key ${show(detach(step.key.read(key, true)))}`,
    error,
  );
}

export interface RecordCombinerShape extends Pick<TableShape, 'size' | 'stateWeight'> {
  /** How many bytes of records it has in hand at once. */
  recordsRoom: number;
  /** Whether the table may gather from all over the input, and for any length of time. */
  anyOrder: boolean;
  /** Whether each key goes on with the block of its own value. The table may then gather from blocks that lie apart. */
  tracksBlocks?: boolean;
}

/** A combiner that runs JavaScript for each record. It numbers the keys in the order that they first come. */
export abstract class RecordCombiner implements Combiner {
  /** How many records the table stands for, how many of their bytes it may be keeping, and how many keys it has. */
  protected heldRecords = 0;
  protected heldBytes = 0;
  protected keys = 0;
  /** Of the batch in hand, or else of the last one. */
  protected block = 0;
  protected readonly heap: Heap;
  /** Where records are to be put. */
  protected readonly recordsStart: number;
  /** Where in the heap's `words` the numbers from `number` are. */
  protected readonly numbers: number;
  protected readonly pairs: PairWriter;
  protected readonly reader = new Reader();
  private readonly table: KeyTable;
  private readonly backoff = new Backoff(WORTHWHILE_FOR_OBJECTS);

  constructor(
    protected readonly stepContext: StepContext,
    protected readonly shape: RecordCombinerShape,
  ) {
    const { step, budget } = stepContext;
    const { recordsRoom } = shape;
    const plan = new HeapPlan();
    const table = claimTable(plan, { ...shape, loan: 0, stateSize: 0, longestKey: recordsRoom });
    const output = plan.claim(recordsRoom);
    this.recordsStart = plan.claim(recordsRoom);
    this.numbers = plan.claim(4 * Math.ceil(recordsRoom / HEADER)) >> 2;
    this.heap = Heap.lease('table', plan.end);
    this.table = new KeyTable(this.heap, table);
    this.pairs = new PairWriter(step.key, step.value, budget.batch);
    this.pairs.out.moveTo(this.heap, output, output + recordsRoom);
  }

  /** Takes records from the start until the table is full, and gives how many bytes that was. They fit its room. */
  protected abstract absorb(records: Buffer): number;
  /** Writes what stands for the records of one key, which is in `heap[start, end)`. */
  protected abstract writeKey(number: number, start: number, end: number): void;

  *add(pairs: PairVectors | Batch): Generator<Batch> {
    for (const batch of pairs instanceof PairVectors ? pairs.batches() : [pairs]) yield* this.addBatch(batch);
  }

  *end(): Generator<Batch> {
    yield* this.flush();
    this.heap.release();
  }

  protected newPage(): Page {
    return new Page(this.heap.bytes, this.heap.kernels);
  }

  /** Numbers the keys of the records in `heap[start, end)`. Gives how many it took before the table was full. */
  protected number(start: number, end: number): number {
    const { kernels, words } = this.heap;
    const { spans, leftOut, found } = this.table.places;
    let taken = 0;
    for (let record = start, isFull = false; record < end && !isFull; ) {
      const count = kernels.decodePairs(record, end, CHUNK, 0, 0, spans, leftOut);
      record = kernels.writtenEnd();
      this.table.findSlots(count);
      const numbered = kernels.numberSlots(found, count, 4 * (this.numbers + taken));
      for (const last = taken + numbered; taken < last; taken++)
        this.keys = Math.max(this.keys, words[this.numbers + taken]! + 1);
      isFull = numbered < count;
    }
    return taken;
  }

  private *addBatch(batch: Batch): Generator<Batch> {
    const { backoff } = this;
    const { bytes } = batch;
    const { budget } = this.stepContext;
    const { anyOrder, tracksBlocks } = this.shape;
    const isApart = !tracksBlocks && batch.block - this.block > 1;
    // States whose order matters join only neighbouring blocks, and may grow with their input.
    if (!anyOrder && (isApart || this.heldBytes >= budget.table / 4)) yield* this.flush();
    if (batch.isCombined || backoff.resting > 0 || bytes.length > 2 * budget.batch) {
      backoff.resting -= batch.count;
      if (!anyOrder) yield* this.flush();
      yield batch;
      return;
    }
    this.block = batch.block;
    const heldBefore = this.heldRecords;
    const taken = this.absorb(bytes);
    const rest = batch.count - (this.heldRecords - heldBefore);
    const remainder = rest > 0 && new Batch(takeCopy(bytes, taken, bytes.length), rest, batch.block);
    batch.release();
    if (!remainder) return;
    yield* this.flush();
    yield* this.addBatch(remainder);
  }

  private *flush(): Generator<Batch> {
    const { pairs, keys, heldRecords } = this;
    const { kernels } = this.heap;
    const { context, step } = this.stepContext;
    if (heldRecords === 0) return;
    pairs.block = this.block;
    const { page } = this.reader.on(this.newPage());
    for (let number = 0; number < keys; number++) {
      const slot = kernels.slotAt(number);
      const start = kernels.slotKeyStart(slot);
      const end = start + kernels.slotKeyLength(slot);
      try {
        this.writeKey(number, start, end);
      } catch (error) {
        throw combineFailure(step, this.reader.span(start, end), error);
      }
      if (!pairs.isFull && number < keys - 1) continue;
      context.record('combineOutputRecords', pairs.count);
      for (const batch of pairs.take()) yield Object.assign(batch, { isCombined: true });
    }
    page.live = false;
    context.record('combineInputRecords', heldRecords);
    this.backoff.afterFlush(heldRecords, keys);
    [this.heldRecords, this.heldBytes, this.keys] = [0, 0, 0];
    this.table.clear();
  }
}
