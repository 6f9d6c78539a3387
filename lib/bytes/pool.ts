// Blocks, batches and output reuse their buffers. Left to the collector, dead ones pile up past the memory budget.

import { MessageChannel, type MessagePort } from 'node:worker_threads';

const SMALLEST = 1024;
/** Smaller buffers may share their memory with others. */
const LEAST_DISCARDED = 32 << 10;
export const LARGEST_POOLED = 4 << 20;
/** glibc may keep a freed block that is smaller than this, and keeps it for each thread apart. */
const ALWAYS_UNMAPPED = 33 << 20;
const MAX_IDLE_BYTES = 24 << 20;

const idle = new Map<number, ArrayBuffer[]>();
let idleBytes = 0;

/** A buffer of at least `size` bytes with any contents. It owns its ArrayBuffer, which can move to another thread. */
export function takeBuffer(size: number): Buffer {
  if (size > LARGEST_POOLED) return Buffer.allocUnsafeSlow(size);
  const capacity = size <= SMALLEST ? SMALLEST : 2 ** (32 - Math.clz32(size - 1));
  const reused = idle.get(capacity)?.pop();
  if (!reused) return Buffer.allocUnsafeSlow(capacity);
  idleBytes -= capacity;
  return Buffer.from(reused);
}

/**
 * As `takeBuffer`, for one record of any size. A large one gets memory that goes back to the system when it is freed,
 * and room to grow to `most` bytes, which costs nothing until it is touched.
 */
export function takeRecordBuffer(size: number, most: number = size): Buffer {
  return takeBuffer(size > LARGEST_POOLED ? Math.max(size, most, ALWAYS_UNMAPPED) : size);
}

/** A pooled copy of `bytes[start, end)`. */
export function takeCopy(bytes: Buffer, start: number, end: number): Buffer {
  const copy = takeBuffer(end - start);
  bytes.copy(copy, 0, start, end);
  return copy.subarray(0, end - start);
}

/** A pooled copy of the pieces, one after another. */
export function takeJoined(pieces: readonly Buffer[]): Buffer {
  const joined = takeBuffer(pieces.reduce((size, piece) => size + piece.length, 0));
  return joined.subarray(
    0,
    pieces.reduce((at, piece) => at + piece.copy(joined, at), 0),
  );
}

let nowhere: MessagePort | undefined;

/** Frees a buffer now, and not when the collector gets to it. What is sent through a closed port is dropped. */
export function discard(buffer: ArrayBufferLike): void {
  if (buffer.byteLength < LEAST_DISCARDED) return;
  if (!nowhere) {
    nowhere = new MessageChannel().port1;
    nowhere.close();
  }
  nowhere.postMessage(undefined, [buffer as ArrayBuffer]);
}

/** Takes back the memory behind a buffer from `takeBuffer`. No view of it may be used afterwards. */
export function recycle(buffer: ArrayBufferLike): void {
  const capacity = buffer.byteLength;
  if (capacity > LARGEST_POOLED || idleBytes + capacity > MAX_IDLE_BYTES) {
    discard(buffer);
    return;
  }
  const buffers = idle.get(capacity) ?? [];
  idle.set(capacity, buffers);
  buffers.push(buffer as ArrayBuffer);
  idleBytes += capacity;
}

/** Frees the buffers that wait to be used again. */
export function emptyPool(): void {
  for (const buffers of idle.values()) for (const buffer of buffers) discard(buffer);
  idle.clear();
  idleBytes = 0;
}

/** A Buffer over the same memory. A Buffer arrives from another thread as a bare Uint8Array. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
