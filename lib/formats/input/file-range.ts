// Lets the threads that map a plain file read it themselves. Each block ends at the last record's end before its edge,
// and starts where the block before it ended. Threads share those cuts, and one that is ahead works out any that are missing.

import { closeSync, fstatSync, openSync } from 'node:fs';
import { QUOTE } from '../../bytes/ascii.js';
import { takeRecordBuffer } from '../../bytes/pool.js';
import { KB, MB } from '../../bytes/size.js';
import { fileFailure, RunError } from '../../support/errors.js';
import { closingOnFailure, nativePath, readFully, withDescriptor } from '../../support/files.js';
import type { Block, Layout, Separators } from './block.js';
import { lastRecordEnd } from './boundary.js';
import type { ByteSource } from './byte-source.js';
import { descriptorSource } from './descriptor-source.js';
import { LINES_ONLY, separatorsOf, tooLong } from './indexed-text.js';

/** More blocks than this are never in flight at once. */
const CUTS = 8192;
/** A file of many large blocks ends in some that are so many times smaller, so that threads finish together. */
const TAPER = 4;
const FEWEST_TAPERED = 8;
/** Without quotes, a block's last record is nearly always found in this much of its tail. */
const TAIL = 4 * KB;
/** A block is searched for quotes in pieces of this size, while each is still in the cache. */
const PIECE = 512 * KB;
/** In place of a cut: the block before it is being read. */
const COMING = -1n;
/** No thread waits longer than this for a cut, which it can work out itself. */
const LONGEST_WAIT_MS = 20;

/** A regular file that any thread can open again. */
export interface SeekableFile {
  path: string;
  /** To tell whether the path still leads to the same file. */
  inode: number;
  /** Set where only a part of the file is meant. */
  start?: number;
  end: number;
}

/** One block of a file. Plain data, because it travels to workers. */
export interface FileRange extends SeekableFile {
  /** Where the first block starts. */
  start: number;
  blockSize: number;
  index: number;
  /** A ring with each recent block's start plus one, or zero or COMING while that is unknown. */
  cuts: BigInt64Array;
  /** How many of the blocks after the first have been claimed. */
  claims: Int32Array;
}

type BlockedFile = Omit<FileRange, 'index' | 'cuts' | 'claims'>;

export interface RangeContents {
  bytes: Buffer;
  offset: number;
  fault?: string | undefined;
}

/** Where a block starts before it is cut at a record's end. Past the last block, that is the file's end. */
export function offsetOf({ start, end, blockSize }: BlockedFile, index: number): number {
  const blocks = Math.floor((end - start) / blockSize);
  const whole = blockSize >= MB && blocks >= FEWEST_TAPERED ? Math.min(index, blocks - 1) : index;
  return Math.min(start + (whole + (index - whole) / TAPER) * blockSize, end);
}

/** The ranges of a file from `start` on. Each must be handed to a thread before the next is asked for. */
export function* rangesOfFile(file: BlockedFile): Generator<FileRange> {
  let count = Math.ceil((file.end - file.start) / file.blockSize);
  while (offsetOf(file, count) < file.end) count++;
  const cuts = new BigInt64Array(new SharedArrayBuffer(8 * Math.min(count + 1, CUTS)));
  const claims = new Int32Array(new SharedArrayBuffer(4));
  Atomics.store(cuts, 0, BigInt(file.start + 1));
  for (let index = 0; index < count; index++) {
    Atomics.store(cuts, (index + 1) % cuts.length, 0n);
    yield { ...file, index, cuts, claims };
  }
}

/**
 * The block to map in place of one that a thread was dealt: the first of its file that no thread has claimed.
 * A block that was begun out of turn would have to read those before it, to find its own start.
 */
export function claimNext(dealt: Block): Block {
  const { range, number } = dealt;
  // The first block alone has a preamble.
  if (!range || range.index === 0) return dealt;
  const index = Atomics.add(range.claims, 0, 1) + 1;
  return { ...dealt, number: number + index - range.index, offset: offsetOf(range, index), range: { ...range, index } };
}

/** How much to read in all, when `size` bytes have held no whole record. Little is read past the end of a large one. */
export function grownSize(size: number): number {
  return size + Math.min(size, Math.max(MB, Math.floor(size / 8)));
}

class RangeReader {
  private readonly separators: Separators;
  /** Whether any of the bytes that it has read is a quote that counts. */
  private hasQuotes = false;

  constructor(
    private readonly descriptor: number,
    private readonly range: FileRange,
    private readonly layout: Layout,
    private space: Buffer | undefined,
    private readonly largest: number,
  ) {
    this.separators = separatorsOf(layout.table);
  }

  /** Undefined on meeting too large a record. */
  read(): RangeContents | undefined {
    const { index, cuts } = this.range;
    Atomics.compareExchange(cuts, (index + 1) % cuts.length, 0n, COMING);
    const early = this.readBesideTheOneBefore();
    if (early) {
      this.setStart(index + 1, this.endOf(early));
      return early;
    }
    let block = index;
    while (this.startOf(block) < 0) block--;
    for (let start = this.startOf(block); ; block++) {
      const canUseTail = block < index && !this.separators.quote && this.edgeOf(block) - TAIL > start;
      const tailEnd = canUseTail ? this.endInTail(block) : undefined;
      const contents = tailEnd === undefined ? this.block(block, start) : undefined;
      const end = contents ? this.endOf(contents) : tailEnd;
      if (end === undefined) return undefined;
      start = end;
      this.setStart(block + 1, start);
      if (block === index) return contents;
    }
  }

  /** Negative while that is unknown. */
  private startOf(block: number): number {
    const { cuts } = this.range;
    return Number(Atomics.load(cuts, block % cuts.length)) - 1;
  }

  private setStart(block: number, start: number): void {
    const { cuts } = this.range;
    Atomics.store(cuts, block % cuts.length, BigInt(start + 1));
    Atomics.notify(cuts, block % cuts.length);
  }

  /**
   * With quotes, only the whole of a block shows where it ends. While another thread reads the block before, this one
   * reads from where that is likely to end. Undefined unless the guess turns out to be right.
   */
  private readBesideTheOneBefore(): RangeContents | undefined {
    const { index, cuts, blockSize } = this.range;
    const isComing = Atomics.load(cuts, index % cuts.length) === COMING;
    const guess = isComing && this.separators.quote && blockSize > TAIL ? this.endInTail(index - 1) : undefined;
    if (guess === undefined) return undefined;
    const contents = this.block(index, guess);
    Atomics.wait(cuts, index % cuts.length, COMING, LONGEST_WAIT_MS);
    return this.startOf(index) === guess ? contents : undefined;
  }

  private edgeOf(block: number): number {
    return offsetOf(this.range, block + 1);
  }

  /** Nothing is read after a fault. */
  private endOf({ offset, bytes, fault }: RangeContents): number {
    return fault ? this.range.end : offset + bytes.length;
  }

  /** Where a block ends if its tail starts outside quotes, and if that shows it. */
  private endInTail(block: number): number | undefined {
    const edge = this.edgeOf(block);
    const end = edge < this.range.end ? this.lastRecordEnd(this.bytesAt(edge - TAIL, edge, 0)) : 0;
    return end > 0 ? edge - TAIL + end : undefined;
  }

  /** A block that holds no whole record grows until it does, and then the blocks that it has overtaken are empty. */
  private block(block: number, offset: number): RangeContents | undefined {
    const { maxRecordSize } = this.layout;
    let held = 0;
    for (let edge = this.edgeOf(block); edge > offset; ) {
      const bytes = this.bytesAt(offset, edge, held);
      const end = edge === this.range.end ? bytes.length : this.lastRecordEnd(bytes);
      if (end > 0) return { bytes: bytes.subarray(0, end), offset };
      held = bytes.length;
      if (held > maxRecordSize + 1)
        return { bytes: Buffer.alloc(0), offset, fault: tooLong(maxRecordSize, this.separators.quote) };
      if (held >= this.largest) return undefined;
      edge = Math.min(offset + grownSize(held), offset + maxRecordSize + 2, this.range.end);
    }
    return { bytes: Buffer.alloc(0), offset };
  }

  private lastRecordEnd(bytes: Buffer): number {
    return lastRecordEnd(bytes, this.hasQuotes ? this.separators : LINES_ONLY);
  }

  /** The first `held` of them are in the space already. */
  private bytesAt(start: number, end: number, held: number): Buffer {
    const size = end - start;
    if (!this.space || size > this.space.length) {
      const larger = takeRecordBuffer(size, this.layout.maxRecordSize + 2);
      this.space?.copy(larger, 0, 0, held);
      this.space = larger;
    }
    for (let at = held, piece: Buffer; at < size; at += piece.length) {
      const seeksQuotes = this.separators.quote && !this.hasQuotes;
      piece = this.space.subarray(at, seeksQuotes ? Math.min(at + PIECE, size) : size);
      if (!readFully(this.descriptor, piece, start + at))
        throw new RunError(`${this.range.path} was cut short while it was being read`);
      if (seeksQuotes) this.hasQuotes = piece.includes(QUOTE);
    }
    return this.space.subarray(0, size);
  }
}

/** The caller closes the descriptor. */
export function reopen({ path, inode }: SeekableFile): number {
  try {
    const descriptor = openSync(nativePath(path), 'r');
    if (closingOnFailure(descriptor, () => fstatSync(descriptor)).ino === inode) return descriptor;
    closeSync(descriptor);
  } catch (error) {
    throw fileFailure(`read ${path}`, error);
  }
  throw new RunError(`${path} was replaced while it was being read`);
}

/**
 * The bytes are at the start of `space` if they fit there, and otherwise in a buffer that is the caller's.
 * Gives undefined on meeting a record of more than `largest` bytes.
 */
export function readRange(
  range: FileRange,
  layout: Layout,
  space: Buffer | undefined,
  largest: number,
): RangeContents | undefined {
  try {
    return withDescriptor(reopen(range), (descriptor) =>
      new RangeReader(descriptor, range, layout, space, largest).read(),
    );
  } catch (error) {
    throw fileFailure(`read ${range.path}`, error);
  }
}

/** Its bytes from `start` to its `end`. */
export function sourceOfFile(file: SeekableFile): ByteSource {
  return descriptorSource(reopen(file), file.path, { start: file.start ?? 0, end: file.end });
}
