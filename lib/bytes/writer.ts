import { BadValue } from '../support/errors.js';
import { CR, MINUS, ZERO } from './ascii.js';
import { type Heap, SLACK } from './heap.js';
import type { Kernels } from './kernels.generated.js';
import { LARGEST_POOLED, takeCopy, takeRecordBuffer, viewOf } from './pool.js';
import type { Slice } from './slice.js';

/** Up to this length, a loop encodes a string faster than a call into Buffer. */
export const SHORT_STRING = 40;
const CONTROL = /[\0-\r]/;
const CONTROL_BYTES = Array.from({ length: CR + 1 }, (_, byte) => byte);
/** Likewise for a copy, and for one that looks for those bytes. */
const [SHORT_COPY, LONG_COPY] = [64, 2048];
const NOTHING = Buffer.alloc(0);

function digitCount(value: number): number {
  let count = 1;
  for (let bound = 10; bound <= value; bound *= 10) count++;
  return count;
}

/**
 * Appends bytes to a region of a heap, where slices of the same heap are copied by a kernel.
 * When the region is too small it moves to a buffer of its own, keeping positions as they were.
 */
export class Writer {
  bytes: Buffer = NOTHING;
  view: DataView = viewOf(NOTHING);
  start = 0;
  at = 0;
  private limit = 0;
  private kernels: Kernels | undefined = undefined;

  get length(): number {
    return this.at - this.start;
  }

  /** Whether it still writes into this heap. */
  isIn(heap: Heap): boolean {
    return this.bytes === heap.bytes;
  }

  /** Starts afresh in `heap[start, limit)`. */
  moveTo(heap: Heap, start: number, limit: number): void {
    this.bytes = heap.bytes;
    this.view = heap.view;
    this.kernels = heap.kernels;
    this.start = start;
    this.at = start;
    this.limit = limit;
  }

  /** Makes room for `size` more bytes. `bytes` and `view` may change. */
  reserve(size: number): void {
    if (this.at + size > this.limit) this.grow(size);
  }

  byte(byte: number): void {
    this.reserve(1);
    this.bytes[this.at++] = byte;
  }

  append(bytes: Buffer, start: number, end: number): void {
    this.reserve(end - start);
    if (bytes === this.bytes && this.kernels !== undefined) this.kernels.copy(this.at, start, end - start);
    else bytes.copy(this.bytes, this.at, start, end);
    this.at += end - start;
  }

  /** Appends the text, and says whether it holds a character up to CR. */
  slice(slice: Slice): boolean {
    const page = slice.livePage();
    const length = slice.end - slice.start;
    this.reserve(length);
    const { at, kernels } = this;
    this.at = at + length;
    if (kernels !== undefined && page.kernels === kernels) return kernels.copyText(at, slice.start, length) !== 0;
    return this.copyForeign(page.bytes, slice.start, at, length);
  }

  /** As `slice`, where nothing would have to be escaped. */
  plainSlice(slice: Slice): void {
    const page = slice.livePage();
    const length = slice.end - slice.start;
    this.reserve(length);
    const { at, kernels } = this;
    this.at = at + length;
    if (kernels !== undefined && page.kernels === kernels) kernels.copy(at, slice.start, length);
    else if (length > SHORT_COPY) page.bytes.copy(this.bytes, at, slice.start, slice.end);
    else this.copyForeign(page.bytes, slice.start, at, length);
  }

  /** Appends the text, and says whether it holds a character up to CR. */
  string(text: string): boolean {
    const { length } = text;
    if (length > SHORT_STRING) return this.encode(text);
    this.reserve(length);
    const { bytes, at } = this;
    let hasControl = false;
    for (let i = 0; i < length; i++) {
      const code = text.charCodeAt(i);
      if (code > 0x7f) return this.encode(text);
      if (code <= CR) hasControl = true;
      bytes[at + i] = code;
    }
    this.at = at + length;
    return hasControl;
  }

  /** Appends a 32-bit integer as text. */
  digits(value: number): void {
    this.reserve(11);
    const { bytes } = this;
    if (value < 0) bytes[this.at++] = MINUS;
    const start = this.at;
    let rest = Math.abs(value) >>> 0;
    let at = start + digitCount(rest);
    this.at = at;
    while (at > start) {
      const tens = (rest / 10) >>> 0;
      bytes[--at] = ZERO + rest - tens * 10;
      rest = tens;
    }
  }

  /** Takes back what was written from `start` on, as text. */
  retract(start: number): string {
    const text = this.bytes.toString(undefined, start, this.at);
    this.at = start;
    return text;
  }

  /** What was written, in a pooled buffer. The writer is empty afterwards. */
  take(): Buffer {
    const taken = this.surrender() ?? takeCopy(this.bytes, this.start, this.at);
    this.at = this.start;
    return taken;
  }

  /** As `take`, but with no copy. Undefined unless it has written much into a buffer of its own. */
  surrender(): Buffer | undefined {
    if (this.kernels !== undefined || this.length <= LARGEST_POOLED) return undefined;
    const taken = this.bytes.subarray(this.start, this.at);
    [this.bytes, this.view, this.start, this.at, this.limit] = [NOTHING, viewOf(NOTHING), 0, 0, 0];
    return taken;
  }

  private copyForeign(from: Buffer, start: number, to: number, length: number): boolean {
    const { bytes } = this;
    if (length > LONG_COPY) {
      const text = from.subarray(start, start + length);
      bytes.set(text, to);
      return CONTROL_BYTES.some((byte) => text.includes(byte));
    }
    let hasControl = false;
    for (let i = 0; i < length; i++) {
      const byte = from[start + i]!;
      if (byte <= CR) hasControl = true;
      bytes[to + i] = byte;
    }
    return hasControl;
  }

  private encode(text: string): boolean {
    if (!text.isWellFormed()) throw new BadValue('the text holds half of a surrogate pair, which UTF-8 cannot store');
    if (this.at + text.length * 3 > this.limit) this.reserve(Buffer.byteLength(text));
    this.at += this.bytes.write(text, this.at);
    return CONTROL.test(text);
  }

  private grow(size: number): void {
    const needed = this.start + 2 * this.length + size + 256 + SLACK;
    // Room that is never touched costs nothing, and spares a large field a second copy when another follows it.
    const bytes = size > LARGEST_POOLED ? takeRecordBuffer(needed + size) : Buffer.allocUnsafeSlow(needed);
    this.bytes.copy(bytes, this.start, this.start, this.at);
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.limit = bytes.length - SLACK;
    this.kernels = undefined;
  }
}
