// One input, from its raw bytes to blocks of whole records.

import { recycle, takeBuffer } from '../../bytes/pool.js';
import { KB } from '../../bytes/size.js';
import { DataError, UsageError } from '../../support/errors.js';
import type { Format, InputFormatName } from '../format.js';
import type { Block } from './block.js';
import { lastRecordEnd } from './boundary.js';
import { type ByteSource, fromChunks, InputFault, PeekableSource } from './byte-source.js';
import { decoded, gunzipped, isGzip } from './decode.js';
import type { FileRange } from './file-range.js';
import { rangesOfFile } from './file-range.js';
import { LINES_ONLY, notUtf8, tooLong } from './indexed-text.js';
import { arrayItemLines } from './json/json-array.js';
import { chooseFormat, type Head, readHead } from './layout.js';
import type { ReadOptions } from './options.js';

const HEAD_SIZE = 64 * KB;
const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

/** A block's own parts. The reader of all inputs adds the rest. */
export type Cut = Pick<Block, 'offset' | 'preamble' | 'layout' | 'bytes' | 'range' | 'fault'>;

export class TextInput {
  private source: PeekableSource;
  private readonly layers: ByteSource[];
  private offset = 0;
  /** What `open` found. */
  format: InputFormatName = 'lines';
  firstLines: Buffer = Buffer.alloc(0);

  constructor(
    source: ByteSource,
    readonly file: string | undefined,
  ) {
    this.source = new PeekableSource(source);
    this.layers = [source];
  }

  /** Undoes gzip, the encoding and a JSON array's framing, and looks at the first lines. */
  async open(format: Format, options: ReadOptions, flag: InputFormatName | undefined): Promise<void> {
    if (isGzip(await this.source.peek(2), this.file)) this.addLayer(gunzipped(this.source));
    if (options.encoding) this.addLayer(decoded(this.source, options.encoding));
    const mark = await this.source.peek(BYTE_ORDER_MARK.length);
    if (mark[0]! >= 0xfe && mark[1]! >= 0xfe) throw new DataError(notUtf8(), { file: this.file, line: 1 });
    if (mark.equals(BYTE_ORDER_MARK)) this.skip(mark.length);
    if (format.name === 'lines') return;
    this.format = chooseFormat(format, this.file ?? '', await this.source.peek(HEAD_SIZE), flag);
    if (this.format === 'json') {
      this.addLayer(arrayItemLines(this.source, options.maxRecordSize));
    }
    this.firstLines = await this.peekLines(options.maxRecordSize);
  }

  /** After `open`. */
  head(format: Format, options: ReadOptions): Head {
    try {
      return readHead(this.firstLines, this.format, format, options);
    } catch (error) {
      if (error instanceof DataError) throw new DataError(error.reason, { file: this.file, line: error.line });
      throw error instanceof UsageError && this.file ? new UsageError(`${this.file}: ${error.message}`) : error;
    }
  }

  /** After `open`: whether the text is the file's own bytes, so that any part of it can be read by its position. */
  get isPlain(): boolean {
    return this.layers.length === 1;
  }

  /** In place of `cuts`, for a plain file that the threads are to read themselves. */
  *ranges(
    { layout, size, lines, titles }: Head,
    file: Pick<FileRange, 'path' | 'inode' | 'end' | 'blockSize'>,
  ): Generator<Cut> {
    for (const range of rangesOfFile({ ...file, start: this.offset + size })) {
      const offset = range.start + range.index * range.blockSize;
      yield { offset, layout, range, preamble: range.index === 0 ? { lines, titles } : undefined };
    }
  }

  /** Where the cuts fall depends only on the bytes and `size`. The first cut comes even if it is empty. */
  async *cuts({ layout, size: headSize, lines, titles }: Head, size: number): AsyncGenerator<Cut> {
    this.skip(headSize);
    const separators = layout.table ?? LINES_ONLY;
    let preamble: Cut['preamble'] = { lines, titles };
    let buffer = takeBuffer(size).subarray(0, size);
    let filled = 0;
    for (let ended = false; !ended; ) {
      let fault: string | undefined;
      try {
        while (filled < buffer.length && !ended) {
          const count = await this.source.read(buffer.subarray(filled));
          ended = count === 0;
          filled += count;
        }
      } catch (error) {
        if (!(error instanceof InputFault)) throw error;
        fault = error.message;
      }
      const end = ended ? filled : lastRecordEnd(buffer.subarray(0, filled), separators);
      if (end === 0 && filled > layout.maxRecordSize + 1) fault ??= tooLong(layout.maxRecordSize, separators.quote);
      if (fault) ended = true;

      const rest = filled - end;
      const capacity = ended ? 0 : Math.max(size, Math.min(2 * rest, Math.max(layout.maxRecordSize + 2, rest + 1)));
      const next = takeBuffer(capacity).subarray(0, capacity);
      buffer.copy(next, 0, end, filled);
      if (end > 0 || (ended && preamble)) {
        yield { offset: this.offset, preamble, layout, bytes: buffer.subarray(0, end) };
        preamble = undefined;
      } else recycle(buffer.buffer);
      this.offset += end;
      if (fault) yield { offset: this.offset, fault };
      [buffer, filled] = [next, rest];
    }
    recycle(buffer.buffer);
  }

  async close(): Promise<void> {
    for (const layer of this.layers.toReversed()) await layer.close();
  }

  private skip(size: number): void {
    this.source.skip(size);
    this.offset += size;
  }

  private addLayer(chunks: AsyncIterable<Uint8Array>): void {
    const layer = fromChunks(chunks);
    this.layers.push(layer);
    this.source = new PeekableSource(layer);
  }

  /** The whole lines of the first 64 KB, or of as much more as the first line needs. */
  private async peekLines(maxRecordSize: number): Promise<Buffer> {
    for (let size = HEAD_SIZE; ; size = Math.min(4 * size, maxRecordSize + 2)) {
      const head = await this.source.peek(size);
      if (head.length < size && !this.source.isCut) return head;
      const end = lastRecordEnd(head, LINES_ONLY);
      if (end > 0 || head.length < size) return head.subarray(0, end);
      if (size > maxRecordSize + 1) throw new DataError(tooLong(maxRecordSize, false), { file: this.file, line: 1 });
    }
  }
}
