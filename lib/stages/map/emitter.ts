import type { Block } from '../../formats/input/block.js';
import type { OpenBlock } from '../../formats/input/block-reader.js';
import type { Output, OutputBuffer } from '../../formats/output/output-buffer.js';
import { lateEmit, pairForRecord } from '../../job/emit-rules.js';
import type { Batch } from '../batch.js';
import type { PairVectors } from '../pair-vectors.js';
import { wrongType } from '../pair-writer.js';
import type { StepContext } from '../step-context.js';
import type { Workspace } from '../workspace.js';

/** Where a map function's `emit` puts things: pairs for the shuffle, or records for the output of a map-only job. */
export interface Emitter {
  /** Only between `open` and `close`. */
  readonly emit: (key: unknown, value?: unknown) => void;
  readonly isFull: boolean;
  open(): void;
  close(): void;
  /** Keys of a priority below `threshold` become candidates for a sampler. */
  beginBlock(block: Block, opened: OpenBlock, threshold: number): void;
  beginRow(): void;
  undoRow(): void;
  /** The candidates since the last call. */
  takeCandidates(): Uint8Array | undefined;
  /** All that it holds. Vectors are valid until the next item is asked for. */
  take(): Iterable<PairVectors | Batch | Output>;
}

export class RecordEmitter implements Emitter {
  private isOpen = false;
  private counted = 0;

  constructor(
    private readonly stepContext: StepContext,
    private readonly workspace: Workspace,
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

  open(): void {
    const { heap, output } = this.workspace;
    this.buffer.moveTo(heap, output.start, output.end);
    this.isOpen = true;
  }

  close(): void {
    this.isOpen = false;
  }

  beginBlock(block: Block): void {
    this.buffer.aim(block.fileNumber);
  }

  beginRow(): void {
    this.buffer.mark();
  }

  undoRow(): void {
    this.buffer.rewind();
  }

  takeCandidates(): undefined {}

  take(): Output[] {
    this.stepContext.context.record('mapOutputRecords', this.buffer.count - this.counted);
    this.counted = this.buffer.count;
    const output = this.buffer.take();
    return output ? [output] : [];
  }
}
