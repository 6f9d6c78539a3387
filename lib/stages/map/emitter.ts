import { CR } from '../../bytes/ascii.js';
import type { Page } from '../../bytes/page.js';
import { recycle } from '../../bytes/pool.js';
import type { Block } from '../../formats/input/block.js';
import type { OpenBlock } from '../../formats/input/block-reader.js';
import { type Output, type OutputBuffer, recordsIn } from '../../formats/output/output-buffer.js';
import { lateEmit, pairForRecord } from '../../job/emit-rules.js';
import { CELL } from '../../kernels/layouts.js';
import type { Vector } from '../../types/fields.js';
import type { Batch } from '../batch.js';
import type { PairVectors } from '../pair-vectors.js';
import { wrongType } from '../pair-writer.js';
import type { StepContext } from '../step-context.js';
import type { Workspace } from '../workspace.js';
import { Overflow } from './overflow.js';

/** Where a map function's `emit` puts things: pairs for the shuffle, or records for the output of a map-only job. */
export interface Emitter {
  /** Only between `open` and `close`. */
  readonly emit: (key: unknown, value?: unknown) => void;
  readonly isFull: boolean;
  open(): void;
  close(): void;
  /** Between two rows: tries to empty it with no `take`, and says whether it did. */
  makeRoom(): boolean;
  /** Keys of a priority below `threshold` become candidates for a sampler. */
  beginBlock(block: Block, opened: OpenBlock, threshold: number): void;
  beginRow(): void;
  undoRow(): void;
  /** Emits rows of a vector of lines, as `StepInput.passedLine` says. Gives how many it took. */
  copyLines(page: Page, lines: Vector, start: number, end: number, keyFields: number): number;
  /** The candidates since the last call. */
  takeCandidates(): Uint8Array | undefined;
  /** All that it holds. Vectors are valid until the next item is asked for. */
  take(): Iterable<PairVectors | Batch | Output>;
}

export class RecordEmitter implements Emitter {
  private isOpen = false;
  private readonly overflow: Overflow<Output>;
  /** What is left of the overflow if the current row is undone. Undefined until that row has overflowed. */
  private withoutRow: Overflow<Output>['pieces'] | undefined;

  constructor(
    private readonly stepContext: StepContext,
    private readonly workspace: Workspace,
    private readonly buffer: OutputBuffer,
  ) {
    this.overflow = new Overflow(stepContext);
  }

  readonly emit = (record: unknown, extra: unknown): void => {
    if (!this.isOpen) throw lateEmit();
    if (extra !== undefined) throw pairForRecord();
    if (this.buffer.rowSize >= this.overflow.limit) this.putAside();
    try {
      this.buffer.write(record);
    } catch (error) {
      throw wrongType(error, 'record');
    }
  };

  get isFull(): boolean {
    return this.buffer.isFull || this.overflow.pieces.length > 0;
  }

  open(): void {
    const { heap, output } = this.workspace;
    this.buffer.moveTo(heap, output.start, output.end);
    this.isOpen = true;
  }

  close(): void {
    this.isOpen = false;
  }

  makeRoom(): boolean {
    return false;
  }

  beginBlock(block: Block): void {
    this.buffer.aim(block.fileNumber);
  }

  beginRow(): void {
    this.buffer.mark();
    this.withoutRow = undefined;
  }

  undoRow(): void {
    this.buffer.rewind();
    if (this.withoutRow) this.overflow.pieces.splice(0, Infinity, ...this.withoutRow);
  }

  copyLines({ bytes }: Page, { cells }: Vector, start: number, end: number): number {
    const text = bytes.subarray(bytes.readInt32LE(cells + start * CELL), bytes.readInt32LE(cells + end * CELL - 4));
    // Otherwise the lines lie as they would be written, with one LF between each two.
    if (text.includes(CR) || text.includes('\uFEFF')) return 0;
    return this.buffer.writeLines(text, end - start) ? end - start : 0;
  }

  takeCandidates(): undefined {}

  *take(): Generator<Output> {
    for (const [bytes, output] of this.overflow.take()) yield this.counted({ ...output, bytes });
    const output = this.buffer.take();
    if (output) yield this.counted(output);
  }

  private counted(output: Output): Output {
    this.stepContext.context.record('mapOutputRecords', recordsIn(output));
    return output;
  }

  private putAside(): void {
    const { pieces } = this.overflow;
    const { output, beforeMark } = this.buffer.takePastMark();
    this.overflow.add(output.bytes!, { ...output, bytes: undefined });
    const front = beforeMark && {
      ...pieces.at(-1)!,
      size: beforeMark.bytes!.length,
      note: { ...beforeMark, bytes: undefined },
    };
    this.withoutRow ??= [...pieces.slice(0, -1), ...(front ? [front] : [])];
    recycle(output.bytes!.buffer);
  }
}
