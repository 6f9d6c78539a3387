// Reads staged rows back, a window of rows at a time and within that a column at a time.

import { Heap, HeapPlan } from '../../../bytes/heap.js';
import { KB, MB } from '../../../bytes/size.js';
import { LONGEST_SPAN } from '../../../kernels/layouts.js';
import { LENGTH_SIZE, STAGED_NULL, STAGED_NUMBER, STAGED_TEXT } from '../../../kernels/parquet-layouts.js';
import { parseJsonAsTyped } from '../../../types/json.js';

/** A window is gone through once for each column, so it should stay in the cache. */
const [WINDOW_ROWS, WINDOW_SIZE] = [2048, 128 * KB];
const MOST_COPIED = 128 * KB;

const plan = new HeapPlan();
const CURSORS = plan.claim(4 * WINDOW_ROWS);
const LEVELS = plan.claim(WINDOW_ROWS);
const VALUES = plan.claim(MOST_COPIED + LONGEST_SPAN);
const ROWS = plan.claim(0);

/** The cells that tell nothing new about a column's type, as the kernel `skipKnownCells` takes them. */
export interface KnownCells {
  takesText: boolean;
  factor: number;
  bound: number;
}

/** How a kernel can store a column's cells: in one of the plain forms, and if that is an integer, times `factor`. */
export interface PlainForm {
  form: number;
  factor: number;
}

export class StagedWindow {
  /** How many rows it has, and how many bytes they take. */
  count = 0;
  size = 0;
  private capacity = MB;
  private heap = Heap.lease('rows', ROWS + this.capacity);
  /** The bytes that have been read, and have not been in a window yet. */
  private start = ROWS;
  private end = ROWS;

  /** Whether some bytes are left that are no whole row. */
  get hasRest(): boolean {
    return this.start < this.end;
  }

  /** Gets more bytes from `read`, and gives how many. */
  fill(read: (into: Buffer) => number): number {
    const rest = this.heap.bytes.subarray(this.start, this.end);
    if (rest.length === this.capacity) {
      this.capacity *= 2;
      this.heap = Heap.lease('rows', ROWS + this.capacity);
    }
    this.heap.bytes.set(rest, ROWS);
    const count = read(this.heap.bytes.subarray(ROWS + rest.length, ROWS + this.capacity));
    [this.start, this.end] = [ROWS, ROWS + rest.length + count];
    return count;
  }

  /** Moves on to the next rows, as far as the one that takes them to `size` bytes. Gives false if no row is whole. */
  next(size = WINDOW_SIZE): boolean {
    const { heap, start, end } = this;
    this.count = heap.kernels.listStagedRows(start, start + Math.min(size, WINDOW_SIZE), end, CURSORS, WINDOW_ROWS);
    this.start = heap.kernels.stagedEnd();
    this.size = this.start - start;
    return this.count > 0;
  }

  close(): void {
    this.heap.release();
  }

  /** The value of a row's next cell. With `keepsBytes`, text is its bytes, which are valid until the next `fill`. */
  take(row: number, keepsBytes = false): unknown {
    const { bytes, view, words, kernels } = this.heap;
    const cursor = CURSORS + 4 * row;
    const at = words[cursor >> 2]!;
    const tag = bytes[at];
    kernels.skipStagedCells(cursor, 1);
    if (tag === STAGED_NULL) return null;
    if (tag === STAGED_NUMBER) return view.getFloat64(at + 1, true);
    const start = at + 1 + LENGTH_SIZE;
    const end = words[cursor >> 2]!;
    if (tag === STAGED_TEXT && keepsBytes) return bytes.subarray(start, end);
    const text = bytes.toString(undefined, start, end);
    return tag === STAGED_TEXT ? text : parseJsonAsTyped(text);
  }

  skipColumn(): void {
    this.heap.kernels.skipStagedCells(CURSORS, this.count);
  }

  /** Gives the first row from `from` on whose cell is not one of these. */
  skipKnown(from: number, { takesText, factor, bound }: KnownCells): number {
    return this.heap.kernels.skipKnownCells(CURSORS, from, this.count, Number(takesText), factor, bound);
  }

  /**
   * The cells of the rows from `from` to `to` as plain values, as far as the one that takes them to `size` bytes, and a
   * definition level for each. It stops before a cell that needs `take`. Both are valid until the next call.
   */
  takePlain(from: number, to: number, { form, factor }: PlainForm, size: number): { values: Buffer; levels: Buffer } {
    const { bytes, kernels } = this.heap;
    const full = VALUES + Math.min(size, MOST_COPIED);
    const end = kernels.copyStagedCells(form, factor, CURSORS, from, to, VALUES, full, LEVELS);
    return { values: bytes.subarray(VALUES, kernels.stagedEnd()), levels: bytes.subarray(LEVELS + from, LEVELS + end) };
  }
}
