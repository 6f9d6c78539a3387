import { inflateRawSync } from 'node:zlib';
import { type Heap, SLACK } from '../bytes/heap.js';
import type { Run, RunStore } from './run-store.js';
import { FRAME_HEADER } from './run-writer.js';
import { damaged } from './scratch.js';

/** The frames of a run from `start` up to `end`. Nothing past `likelyEnd` is read ahead. */
export interface RunPart {
  run: Run;
  start: number;
  end: number;
  likelyEnd: number;
}

/** A cursor's part of a heap. */
export interface Window {
  start: number;
  size: number;
}

export function wholeRun(run: Run): RunPart {
  return { run, start: 0, end: run.recordsEnd, likelyEnd: run.recordsEnd };
}

/** The least heap that a cursor over the run needs. */
export function leastWindow(run: Run): number {
  return (run.largestFrame + FRAME_HEADER) * (run.compressed ? 2 : 1) + 2 * SLACK;
}

/** Reads a run, in memory or on disk, frame by frame into a window of a heap. */
export class Cursor {
  /** The current frame's records, valid until `next`. */
  start = 0;
  end = 0;
  /** The position in the run of the frame after this one. */
  position: number;
  private framePosition = 0;
  private readonly bufferStart: number;
  private readonly bufferSize: number;
  /** The positions in the run that the buffer holds. */
  private heldFrom = 0;
  private heldTo = 0;

  constructor(
    private readonly store: RunStore,
    readonly part: RunPart,
    private readonly heap: Heap,
    private readonly window: Window,
  ) {
    const plainRoom = part.run.compressed ? part.run.largestFrame + SLACK : 0;
    this.position = part.start;
    this.bufferStart = window.start + plainRoom;
    this.bufferSize = window.size - plainRoom - SLACK;
  }

  next(): boolean {
    const { run, end } = this.part;
    if (this.position >= end) return false;
    const { view, kernels } = this.heap;
    const storedSize = view.getUint32(this.hold(FRAME_HEADER), true);
    if (storedSize > run.largestFrame) throw this.damage();
    const header = this.hold(FRAME_HEADER + storedSize);
    const plainSize = view.getUint32(header + 4, true);
    this.start = header + FRAME_HEADER;
    if ((run.compressed ? this.inflate(storedSize) : storedSize) !== plainSize || plainSize === 0) throw this.damage();
    if (kernels.checksum(this.start, plainSize) !== view.getInt32(header + 8, true)) throw this.damage();
    this.end = this.start + plainSize;
    this.framePosition = this.position;
    this.position += FRAME_HEADER + storedSize;
    return true;
  }

  /** Moves to a frame that has to be there, with `size` bytes. */
  expectNext(size: number): void {
    if (!this.next() || this.end - this.start !== size) throw this.damage();
  }

  /** Passes over a frame, and reads only its header. */
  skip(): void {
    const header = Buffer.allocUnsafe(FRAME_HEADER);
    if (this.position + FRAME_HEADER > this.part.end) throw this.damage();
    this.store.read(this.part.run.place, this.position, header);
    this.position += FRAME_HEADER + header.readUInt32LE(0);
    if (this.position > this.part.end) throw this.damage();
  }

  /** Another cursor, whose first frame will be this one's current frame. */
  again(window: Window): Cursor {
    return new Cursor(this.store, { ...this.part, start: this.framePosition }, this.heap, window);
  }

  /** Makes sure that `size` bytes from the current position are in the buffer, and gives their address. */
  private hold(size: number): number {
    const { position, bufferStart } = this;
    if (position + size > this.heldTo) {
      const { run, end, likelyEnd } = this.part;
      if (position + size > end) throw this.damage();
      const kept = Math.max(this.heldTo - position, 0);
      const keptAt = bufferStart + position - this.heldFrom;
      const length = Math.min(
        this.bufferSize,
        end - position,
        Math.max(likelyEnd - position, 0) + run.largestFrame + FRAME_HEADER,
      );
      this.heap.bytes.copyWithin(bufferStart, keptAt, keptAt + kept);
      this.store.read(run.place, position + kept, this.heap.bytes.subarray(bufferStart + kept, bufferStart + length));
      this.heldFrom = position;
      this.heldTo = position + length;
    }
    return bufferStart + position - this.heldFrom;
  }

  private inflate(storedSize: number): number {
    const { bytes } = this.heap;
    const stored = bytes.subarray(this.start, this.start + storedSize);
    this.start = this.window.start;
    try {
      const { largestFrame } = this.part.run;
      return inflateRawSync(stored, { maxOutputLength: largestFrame, chunkSize: Math.max(largestFrame + 1, 64) }).copy(
        bytes,
        this.start,
      );
    } catch {
      throw this.damage();
    }
  }

  private damage(): Error {
    return damaged(String(this.part.run.place));
  }
}
