// One call of `map` may emit more than memory holds, and nothing can be handed on until it returns. The excess waits on disk.

import { takeBuffer } from '../../bytes/pool.js';
import { MB } from '../../bytes/size.js';
import type { StepContext } from '../step-context.js';

export class Overflow<Note> {
  /** A row's output is put aside each time that it reaches this size. */
  readonly limit: number;
  /** Each is some bytes in the file, and what its owner needs to know about them. */
  readonly pieces: { position: number; size: number; note: Note }[] = [];
  private file: { path: string; size: number } | undefined;

  constructor(private readonly stepContext: StepContext) {
    this.limit = Math.max(2 * stepContext.budget.batch, MB);
  }

  add(bytes: Uint8Array, note: Note): void {
    const { scratch } = this.stepContext.tools.store;
    this.file ??= { path: scratch.newPath(), size: 0 };
    scratch.append(this.file.path, bytes);
    this.pieces.push({ position: this.file.size, size: bytes.length, note });
    this.file.size += bytes.length;
  }

  /** The caller owns each buffer, and must return it to the pool. */
  *take(): Generator<[Buffer, Note]> {
    const { file } = this;
    if (!file) return;
    const { scratch } = this.stepContext.tools.store;
    for (const { position, size, note } of this.pieces.splice(0)) {
      const bytes = takeBuffer(size).subarray(0, size);
      scratch.read(file.path, position, bytes);
      yield [bytes, note];
    }
    this.file = undefined;
    scratch.remove(file.path);
  }
}
