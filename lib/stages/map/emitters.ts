// Where a map function's `emit` puts things: pairs for the shuffle, or records for the output of a map-only job.

import type { Heap } from '../../bytes/heap.js';
import { Page } from '../../bytes/page.js';
import { Reader } from '../../bytes/reader.js';
import { Writer } from '../../bytes/writer.js';
import type { Block, Rows } from '../../formats/input/block.js';
import type { Output, OutputBuffer } from '../../formats/output/output-buffer.js';
import { lateEmit, pairForRecord } from '../../job/emit-rules.js';
import { randomAt } from '../../job/partitioners.js';
import { writeCandidate } from '../../job/samplers.js';
import { HEADER, PARTITION } from '../../kernels/layouts.js';
import { keyEnd } from '../../sort/record.js';
import type { Batch } from '../batch.js';
import { PairWriter, wrongType } from '../pair-writer.js';
import type { StepContext } from '../step-context.js';

export interface Emitter {
  /** Only while `isOpen`. */
  readonly emit: (key: unknown, value?: unknown) => void;
  isOpen: boolean;
  readonly isFull: boolean;
  /** Keys for a sampler, since the last call. */
  takeCandidates(): Uint8Array | undefined;
  /** Keys of a priority below `threshold` become candidates. */
  beginBlock(block: Block, rows: Rows, threshold: number): void;
  /** Lets an empty emitter work in `heap[0, limit)`. */
  moveTo(heap: Heap, limit: number): void;
  beginRow(): void;
  undoRow(): void;
  take(): Iterable<Batch | Output>;
}

export class PairEmitter implements Emitter {
  isOpen = false;
  private readonly pairs: PairWriter;
  private readonly candidates = new Writer();
  private readonly reader = new Reader();
  private readonly dealsRandomly: boolean;
  private block!: Block;
  private rows!: Rows;
  private threshold = 0;
  private usesChance = false;
  private rowStart = 0;
  private rowCount = 0;
  private rowCandidates = 0;

  constructor(private readonly stepContext: StepContext) {
    this.pairs = new PairWriter(stepContext.step.key, stepContext.step.value, stepContext.budget.batch);
    this.dealsRandomly = stepContext.settings.partitioning.partitioner === 'random';
  }

  readonly emit = (key: unknown, value: unknown): void => {
    if (!this.isOpen) throw lateEmit();
    const record = this.pairs.out.at;
    this.pairs.write(key, value);
    if (this.usesChance) this.draw(record);
  };

  get isFull(): boolean {
    return this.pairs.isFull;
  }

  takeCandidates(): Uint8Array | undefined {
    const { candidates } = this;
    const taken = candidates.at > 0 ? new Uint8Array(candidates.bytes.subarray(0, candidates.at)) : undefined;
    candidates.at = 0;
    return taken;
  }

  beginBlock(block: Block, rows: Rows, threshold: number): void {
    [this.block, this.rows, this.threshold] = [block, rows, threshold];
    this.usesChance = this.dealsRandomly || threshold > 0;
    this.pairs.block = block.number;
  }

  moveTo(heap: Heap, limit: number): void {
    this.pairs.out.moveTo(heap, 0, limit);
  }

  beginRow(): void {
    this.rowStart = this.pairs.out.at;
    this.rowCount = this.pairs.count;
    this.rowCandidates = this.candidates.at;
  }

  undoRow(): void {
    this.pairs.out.at = this.rowStart;
    this.pairs.count = this.rowCount;
    this.candidates.at = this.rowCandidates;
  }

  *take(): Generator<Batch> {
    this.stepContext.context.record('mapOutputRecords', this.pairs.count);
    for (const batch of this.pairs.take()) {
      batch.isPartitioned = this.dealsRandomly;
      yield batch;
    }
  }

  /** Chance depends only on the seed and on where the row is or, in a later step, on the pair itself. */
  private draw(record: number): void {
    const { out, count } = this.pairs;
    const { seed, isFirst, partitioning } = this.stepContext.settings;
    const offset = isFirst ? this.block.offset + this.rows.offset() : 0;
    const position = isFirst ? offset : out.bytes.subarray(record + HEADER, out.at).reduce(stirIn, 0);
    const chance = randomAt(seed, this.block.fileNumber, position, count - this.rowCount);
    if (this.dealsRandomly) out.view.setUint16(record + PARTITION, Math.floor(chance * partitioning.reducers));
    if (chance >= this.threshold) return;
    if (this.reader.bytes !== out.bytes) this.reader.on(new Page(out.bytes));
    const point = this.stepContext.order.pointOf(this.reader.span(record + HEADER, keyEnd(out.view, record)));
    writeCandidate(this.candidates, point, offset, chance);
  }
}

function stirIn(hash: number, byte: number): number {
  return Math.imul(hash ^ byte, 0x01000193) >>> 0;
}

export class RecordEmitter implements Emitter {
  isOpen = false;
  private counted = 0;

  constructor(
    private readonly stepContext: StepContext,
    private readonly buffer: OutputBuffer,
  ) {}

  readonly emit = (record: unknown, extra: unknown): void => {
    if (!this.isOpen) throw lateEmit();
    if (extra !== undefined) throw pairForRecord();
    try {
      this.buffer.write(record);
    } catch (error) {
      throw wrongType(error, 'record');
    }
  };

  get isFull(): boolean {
    return this.buffer.isFull;
  }

  takeCandidates(): undefined {}

  beginBlock(block: Block): void {
    this.buffer.aim(block.fileNumber);
  }

  moveTo(heap: Heap, limit: number): void {
    this.buffer.moveTo(heap, limit);
  }

  beginRow(): void {
    this.buffer.mark();
  }

  undoRow(): void {
    this.buffer.rewind();
  }

  take(): Output[] {
    this.stepContext.context.record('mapOutputRecords', this.buffer.count - this.counted);
    this.counted = this.buffer.count;
    const output = this.buffer.take();
    return output ? [output] : [];
  }
}
