// A frame is whole records, or one fragment of a long record, behind a 12-byte header. That holds its stored size, its
// plain size and a checksum of the plain bytes.
// The index has a record for the first key of most frames. Its value is the run's id, the frame's position, and the
// size of the records since the entry before.

import { deflateRawSync } from 'node:zlib';
import { Heap } from '../bytes/heap.js';
import { asBuffer, recycle, takeBuffer, viewOf } from '../bytes/pool.js';
import { KB, MB } from '../bytes/size.js';
import { Writer } from '../bytes/writer.js';
import { VALUE_LENGTH } from '../kernels/layouts.js';
import { randomWord } from '../support/chance.js';
import { FRAGMENT, isLong } from './long-record.js';
import { keyEnd, recordEnd } from './record.js';
import type { Run, RunStore } from './run-store.js';

export const FRAME_HEADER = 12;
export const ENTRY_ID = 0;
export const ENTRY_POSITION = 8;
export const ENTRY_WEIGHT = 16;
const ENTRY_VALUE = 24;

const STAGING = 256 * KB;
const LARGEST_INDEX = 2 * MB;

/** Where the records that a run is made of are: `heap[start, end)`. */
export interface HeapRange {
  heap: Heap;
  start: number;
  end: number;
}

function* piecesOf({ heap, start, end }: HeapRange): Generator<HeapRange> {
  for (let at = start; at < end; at += FRAGMENT) yield { heap, start: at, end: Math.min(at + FRAGMENT, end) };
}

export class RunWriter {
  private readonly run: Run;
  private readonly indexShare: number;
  private readonly index = new Writer();
  private readonly staging = takeBuffer(STAGING);
  private readonly stagingView = viewOf(this.staging);
  private staged = 0;
  private indexedSize = 0;

  /** `size` is how many bytes of records will come, in frames of at least `frameSize`. */
  constructor(
    private readonly store: RunStore,
    size: number,
    private readonly frameSize: number,
  ) {
    const indexSize = Math.ceil(Math.min(size / 16, LARGEST_INDEX));
    const frames = Math.ceil((size + indexSize) / frameSize) + 2;
    const place = store.allocate(size + indexSize + frames * FRAME_HEADER);
    const compressed = store.compress && typeof place === 'string';
    this.indexShare = indexSize / size;
    const id = randomWord() * 2 ** 15 + (randomWord() >>> 17);
    this.run = { id, place, recordsEnd: 0, end: 0, size: 0, largestFrame: 0, compressed };
  }

  addFrame(frame: HeapRange): void {
    const { run, index } = this;
    const afterKey = keyEnd(frame.heap.view, frame.start);
    const entrySize = afterKey - frame.start + ENTRY_VALUE;
    if (entrySize <= this.frameSize && index.at + entrySize <= run.size * this.indexShare)
      this.addEntry(frame, afterKey);
    this.writeRecords(frame);
  }

  /** As `addFrame`, for a run that kernels will merge. Only the last of the records may be long. */
  addFragmenting(frame: HeapRange): void {
    const { heap, start, end } = frame;
    let long = end - start < FRAGMENT ? end : start;
    while (long < end && !isLong(heap.view, long)) long = recordEnd(heap.view, long);
    if (long > start) this.addFrame({ heap, start, end: long });
    if (long < end) this.addLongRecord(piecesOf({ heap, start: long, end }));
  }

  addLongRecord(fragments: Iterable<HeapRange>): void {
    let isFirst = true;
    for (const fragment of fragments) {
      if (isFirst) this.addFrame(fragment);
      else this.writeRecords(fragment);
      isFirst = false;
    }
  }

  finish(): Run {
    const { run, index } = this;
    const heap = Heap.lease('index', 2 * this.frameSize);
    run.recordsEnd = run.end;
    for (let start = 0, end = 0; start < index.at; start = end) {
      while (end < index.at && end - start < this.frameSize) end = recordEnd(index.view, end);
      this.writeFrame({ heap, start: 0, end: index.bytes.copy(heap.bytes, 0, start, end) });
    }
    heap.release();
    this.flush();
    recycle(this.staging.buffer);
    return run;
  }

  private addEntry({ heap, start }: HeapRange, afterKey: number): void {
    const { run, index } = this;
    const entry = index.at;
    index.append(heap.bytes, start, afterKey);
    index.reserve(ENTRY_VALUE);
    index.view.setInt32(entry + VALUE_LENGTH, ENTRY_VALUE, true);
    index.view.setFloat64(index.at + ENTRY_ID, run.id, true);
    index.view.setFloat64(index.at + ENTRY_POSITION, run.end, true);
    index.view.setFloat64(index.at + ENTRY_WEIGHT, run.size - this.indexedSize, true);
    index.at += ENTRY_VALUE;
    this.indexedSize = run.size;
  }

  private writeRecords(frame: HeapRange): void {
    this.writeFrame(frame);
    this.run.size += frame.end - frame.start;
  }

  private writeFrame({ heap, start, end }: HeapRange): void {
    const { run, staging, stagingView } = this;
    const plain = new Uint8Array(heap.bytes.buffer, start, end - start);
    const stored = run.compressed ? deflateRawSync(plain, { level: 1 }) : plain;
    if (this.staged + FRAME_HEADER + stored.length > staging.length) this.flush();
    stagingView.setInt32(this.staged, stored.length, true);
    stagingView.setInt32(this.staged + 4, plain.length, true);
    stagingView.setInt32(this.staged + 8, heap.kernels.checksum(start, plain.length), true);
    this.staged += FRAME_HEADER;
    run.end += FRAME_HEADER;
    if (this.staged + stored.length <= staging.length) {
      staging.set(stored, this.staged);
      this.staged += stored.length;
    } else {
      this.flush();
      this.store.write(run.place, run.end, asBuffer(stored));
    }
    run.end += stored.length;
    run.largestFrame = Math.max(run.largestFrame, stored.length, plain.length);
  }

  private flush(): void {
    if (this.staged > 0)
      this.store.write(this.run.place, this.run.end - this.staged, this.staging.subarray(0, this.staged));
    this.staged = 0;
  }
}
