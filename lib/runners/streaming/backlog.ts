// Lets work go on ahead of its turn. What it gives waits in memory, and past a little of that in a scratch file.

import { asBuffer, recycle, takeBuffer, takeCopy } from '../../bytes/pool.js';
import { KB, MB } from '../../bytes/size.js';
import type { Scratch } from '../../sort/scratch.js';
import { Gate } from '../../support/gate.js';

const HELD_IN_MEMORY = 512 * KB;
/** A longer piece holds a large line. It goes through the file, and comes back in pieces of this size. */
const LONGEST_PIECE = 2 * MB;

export class Backlog {
  /** Pieces, or the sizes of those that are in the file. */
  private readonly pieces: (Buffer | number)[] = [];
  private readonly gate = new Gate();
  private readonly path: string;
  private held = 0;
  private hasFile = false;
  /** Whether one has come since the reader last caught up. */
  private hasLongPiece = false;
  private isBeingRead = false;
  private isAbandoned = false;
  private ending: { failures: unknown[] } | undefined;

  constructor(private readonly scratch: Scratch) {
    this.path = scratch.newPath();
  }

  /** Never fails: a failure is kept for the reader. With `keepsPace`, it waits for a reader that has begun. */
  async fill(pieces: AsyncIterable<Uint8Array>, keepsPace: boolean): Promise<void> {
    try {
      for await (const piece of pieces) {
        if (keepsPace)
          await this.gate.until(() => !this.isBeingRead || (this.held < HELD_IN_MEMORY && !this.hasLongPiece));
        if (this.isAbandoned) break;
        this.add(piece);
      }
      this.ending = { failures: [] };
    } catch (error) {
      this.ending = { failures: [error] };
    }
    this.gate.open();
  }

  /** Throws what ended `fill`, which a reader that has left would not hear of. */
  check(): void {
    if (this.ending?.failures.length) throw this.ending.failures[0];
  }

  /** Each piece is valid until the next is asked for. */
  async *read(): AsyncGenerator<Buffer> {
    this.isBeingRead = true;
    try {
      for (let position = 0; ; ) {
        await this.gate.until(() => this.pieces.length > 0 || !!this.ending);
        const piece = this.pieces.shift();
        if (piece === undefined) break;
        const bytes = typeof piece === 'number' ? takeBuffer(piece).subarray(0, piece) : piece;
        if (typeof piece === 'number') {
          this.scratch.read(this.path, position, bytes);
          position += piece;
        } else this.held -= piece.length;
        if (this.pieces.length === 0) this.hasLongPiece = false;
        this.gate.open();
        yield bytes;
        recycle(bytes.buffer);
      }
      this.check();
    } finally {
      [this.isBeingRead, this.isAbandoned] = [false, true];
      this.gate.open();
      if (this.hasFile) this.scratch.remove(this.path);
    }
  }

  private add(piece: Uint8Array): void {
    if (this.held < HELD_IN_MEMORY && piece.length <= LONGEST_PIECE) {
      this.pieces.push(takeCopy(asBuffer(piece), 0, piece.length));
      this.held += piece.length;
    } else {
      this.scratch.append(this.path, piece);
      this.hasFile = true;
      this.hasLongPiece ||= piece.length > LONGEST_PIECE;
      for (let left = piece.length; left > 0; left -= LONGEST_PIECE) this.pieces.push(Math.min(left, LONGEST_PIECE));
    }
    this.gate.open();
  }
}

export interface Task<Label> {
  label: Label;
  run(): AsyncIterable<Uint8Array>;
}

/**
 * Runs up to `width` tasks at once, and gives each one's bytes in the order of the tasks. No task is begun while twice
 * that many wait for their turn, so the room that they take on disk is bounded too.
 */
export async function* sideBySide<Label>(
  tasks: AsyncIterable<Task<Label>>,
  width: number,
  scratch: Scratch,
): AsyncGenerator<{ label: Label; bytes: AsyncIterable<Buffer> }> {
  const gate = new Gate();
  const waiting: { label: Label; backlog: Backlog }[] = [];
  let [running, isOver] = [0, false];
  let dealt: { failures: unknown[] } | undefined;
  const deal = async (): Promise<void> => {
    for await (const { label, run } of tasks) {
      await gate.until(() => isOver || (running < width && waiting.length < 2 * width));
      if (isOver) return;
      const backlog = new Backlog(scratch);
      waiting.push({ label, backlog });
      running++;
      void backlog.fill(run(), true).then(() => {
        running--;
        gate.open();
      });
      gate.open();
    }
  };
  const end = (...failures: unknown[]): void => {
    dealt = { failures };
    gate.open();
  };
  deal().then(() => end(), end);
  try {
    while (true) {
      await gate.until(() => waiting.length > 0 || !!dealt);
      if (!waiting[0]) break;
      yield { label: waiting[0].label, bytes: waiting[0].backlog.read() };
      waiting.shift();
      gate.open();
    }
    if (dealt!.failures.length > 0) throw dealt!.failures[0];
  } finally {
    isOver = true;
    gate.open();
  }
}
