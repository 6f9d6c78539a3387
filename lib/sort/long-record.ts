// A long record is stored as several frames, its fragments. A merge holds only the first of them, so the memory that it
// needs does not depend on how long the records at the heads of its runs are.

import { Heap } from '../bytes/heap.js';
import { KB } from '../bytes/size.js';
import { HEADER, KEY_LENGTH, PARTITION, VALUE_LENGTH } from '../kernels/layouts.js';
import type { Cursor, Window } from './cursor.js';
import { blockOf, keyEnd, recordEnd } from './record.js';
import type { HeapRange } from './run-writer.js';

/** A record of at least this size is long. All its fragments but the last have exactly this size. */
export const FRAGMENT = 64 * KB;

export function isLong(view: DataView, record: number): boolean {
  return recordEnd(view, record) - record >= FRAGMENT;
}

/** Copies a record into a heap, piece by piece. Each fragment is valid until the next is asked for. */
export function* fragmentsOf(record: Buffer): Generator<HeapRange> {
  const heap = Heap.lease('record', FRAGMENT);
  for (let at = 0; at < record.length; at += FRAGMENT)
    yield { heap, start: 0, end: record.copy(heap.bytes, 0, at, at + FRAGMENT) };
  heap.release();
}

/** The long record at the head of a cursor. It is valid until that cursor moves. */
export class LongRecord {
  readonly size: number;
  /** Where the key ends, counted from the start of the record. */
  private readonly keyEnd: number;
  private readonly block: number;
  private readonly head: Buffer;
  /** The position in the run at which it ends, once that is known. */
  private endPosition: number | undefined;

  /**
   * The cursor must stand on the first fragment, whose header is changed so that kernels take it for a whole record.
   * All the long records of a merge share the two `spare` windows.
   */
  constructor(
    private readonly heap: Heap,
    private readonly cursor: Cursor,
    private readonly spare: readonly Window[],
  ) {
    const { view } = heap;
    const { start } = cursor;
    this.size = recordEnd(view, start) - start;
    this.keyEnd = keyEnd(view, start) - start;
    this.block = blockOf(view, start);
    const heldKeyEnd = Math.min(this.keyEnd, FRAGMENT);
    this.head = heap.bytes.subarray(start + PARTITION, start + heldKeyEnd);
    view.setInt32(start + KEY_LENGTH, heldKeyEnd - HEADER, true);
    view.setInt32(start + VALUE_LENGTH, FRAGMENT - heldKeyEnd, true);
  }

  /** Whether the first fragment may lack some of the key, so that kernels cannot order it among its like. */
  get isKeyCut(): boolean {
    return this.keyEnd >= FRAGMENT;
  }

  /** Reads the record from its run. Each fragment is valid until the next is asked for. */
  *fragments(window: Window = this.spare[0]!): Generator<HeapRange> {
    const reader = this.cursor.again(window);
    for (let at = 0; at < this.size; at += FRAGMENT) {
      reader.expectNext(Math.min(this.size - at, FRAGMENT));
      yield { heap: this.heap, start: reader.start, end: reader.end };
    }
    this.endPosition = reader.position;
  }

  copyTo(bytes: Buffer): void {
    let at = 0;
    for (const { heap, start, end } of this.fragments()) at += heap.bytes.copy(bytes, at, start, end);
  }

  /** Leaves the cursor before the next record. */
  skip(): void {
    if (this.endPosition !== undefined) this.cursor.position = this.endPosition;
    else for (let at = FRAGMENT; at < this.size; at += FRAGMENT) this.cursor.skip();
  }

  /** By partition, key and input block. Both keys must be cut. */
  compare(other: LongRecord): number {
    return (
      this.head.compare(other.head) ||
      this.compareTails(other) ||
      this.keyEnd - other.keyEnd ||
      this.block - other.block
    );
  }

  /** Compares what both keys have past their first fragments. */
  private compareTails(other: LongRecord): number {
    const { bytes } = this.heap;
    const shared = Math.min(this.keyEnd, other.keyEnd);
    const others = other.fragments(this.spare[1]);
    let at = 0;
    for (const { start } of this.fragments()) {
      const otherStart = (others.next().value as HeapRange).start;
      const length = Math.min(shared - at, FRAGMENT);
      const order = at === 0 ? 0 : bytes.compare(bytes, otherStart, otherStart + length, start, start + length);
      at += FRAGMENT;
      if (order !== 0 || at >= shared) return order;
    }
    return 0;
  }
}
