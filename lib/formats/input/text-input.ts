// One input, from its raw bytes to blocks of whole records.

import { BYTE_ORDER_MARK, CR, LF } from '../../bytes/ascii.js';
import { NEVER_LARGE } from '../../bytes/large-records.js';
import { LARGEST_POOLED, recycle, takeBuffer, takeRecordBuffer } from '../../bytes/pool.js';
import { KB, MB } from '../../bytes/size.js';
import { clock } from '../../support/clock.js';
import { DataError, UsageError } from '../../support/errors.js';
import { collectGarbage, isWorthCollecting } from '../../support/garbage.js';
import type { Format, InputFormatName } from '../format.js';
import { binaryKind, isParquet, SIGNATURE_SIZE } from './binary-files.js';
import type { Block } from './block.js';
import { lastRecordEnd } from './boundary.js';
import { type ByteSource, fromChunks, InputFault } from './byte-source.js';
import { unpacked } from './compression/codecs.js';
import { decoded } from './decode.js';
import { rewritten } from './dialect.js';
import type { SeekableFile } from './file-range.js';
import { grownSize, offsetOf, rangesOfFile } from './file-range.js';
import { LINES_ONLY, notUtf8, separatorsOf, tooLong } from './indexed-text.js';
import { jsonLines } from './json/json-lines.js';
import { chooseFormat, delimiterOf, type Head, readHead, withFolders } from './layout.js';
import { WHITESPACE } from './lines/line-fields.js';
import type { ReadOptions } from './options.js';
import { PeekableSource } from './peekable-source.js';

const HEAD_SIZE = 64 * KB;
/** How long a live input's rows wait for others to share their block. */
const BLOCK_WAIT_MS = 20;

/** A block's own parts. The reader of all inputs adds the rest. */
export type Cut = Pick<Block, 'offset' | 'preamble' | 'layout' | 'bytes' | 'range' | 'fault'>;

export class TextInput {
  private source: PeekableSource;
  private readonly layers: ByteSource[];
  /** How far the text has been read. */
  offset = 0;

  /** An input `isLive` if its rows are to be mapped as they come, and not when a block of them is full. */
  constructor(
    source: ByteSource,
    readonly file: string | undefined,
    private readonly isLive = false,
  ) {
    this.source = new PeekableSource(source, isLive);
    this.layers = [source];
  }

  /** Gets from the bytes to plain lines, and says what they hold. Only a `seekable` input can be Parquet. */
  async open(
    format: Format,
    options: ReadOptions,
    flag: InputFormatName | undefined,
    seekable?: SeekableFile,
  ): Promise<Head> {
    try {
      if (format.name !== 'lines' && isParquet(await this.source.peek(SIGNATURE_SIZE))) {
        if (!seekable)
          throw new DataError(
            'Parquet cannot be read from a pipe or a stream, since its index is at its end; name the file',
          );
        return withFolders((await import('./parquet/footer.js')).readFooter(seekable, format, options), this.file);
      }
      await this.decode(options);
      const skipped = await this.skipLines(options.skipLines ?? 0);
      const name =
        format.name === 'lines'
          ? 'lines'
          : chooseFormat(format, this.file ?? '', await this.source.peek(HEAD_SIZE), { ...options, flag });
      const delimiter = name === 'lines' ? undefined : await this.rewrite(name, format, options);
      for (let leastLines = 1; ; leastLines++) {
        const firstLines = name === 'lines' ? Buffer.alloc(0) : await this.peekLines(options.maxRecordSize, leastLines);
        const head = this.belowSkipped(skipped, () =>
          readHead(firstLines, name, format, { ...options, delimiter }, this.file),
        );
        // What looks like a header may be a title, until a row has come.
        const isEarly =
          this.isLive &&
          this.source.isOpen &&
          head.layout.table &&
          firstLines.length < HEAD_SIZE / 2 &&
          firstLines.toString('latin1', head.size).trim() === '';
        if (isEarly) continue;
        this.skip(head.size);
        // Reading a large head leaves several copies of it.
        if (firstLines.length > LARGEST_POOLED && isWorthCollecting(firstLines.length)) collectGarbage();
        return withFolders(head, this.file);
      }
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
  *ranges({ layout, lines, titles }: Head, file: SeekableFile & { blockSize: number }): Generator<Cut> {
    this.source.dropPeeked();
    for (const range of rangesOfFile({ ...file, start: (file.start ?? 0) + this.offset })) {
      const offset = offsetOf(range, range.index);
      yield { offset, layout, range, preamble: range.index === 0 ? { lines, titles } : undefined };
    }
  }

  /** Where the cuts fall depends only on the bytes and `size`. The first cut comes even if it is empty. */
  async *cuts({ layout, lines, titles }: Head, size: number, beforeLarge?: () => Promise<void>): AsyncGenerator<Cut> {
    const separators = separatorsOf(layout.table);
    let preamble: Cut['preamble'] = { lines, titles };
    let buffer = takeBuffer(size).subarray(0, size);
    let filled = 0;
    for (let ended = false; !ended; ) {
      let fault: string | undefined;
      try {
        let deadline: number | undefined;
        while (filled < buffer.length && !ended) {
          const count = await this.source.readUntil(buffer.subarray(filled), deadline);
          if (count === undefined) break;
          if (this.isLive) deadline ??= clock() + BLOCK_WAIT_MS;
          ended = count === 0;
          filled += count;
          if (deadline !== undefined && clock() > deadline + BLOCK_WAIT_MS) break;
        }
      } catch (error) {
        if (!(error instanceof InputFault)) throw error;
        fault = error.message;
      }
      const end = ended ? filled : lastRecordEnd(buffer.subarray(0, filled), separators);
      if (end === 0 && filled > layout.maxRecordSize + 1) fault ??= tooLong(layout.maxRecordSize, separators.quote);
      if (fault) ended = true;
      if (end === 0 && filled >= NEVER_LARGE) await beforeLarge?.();

      const rest = filled - end;
      const capacity = ended
        ? 0
        : Math.max(size, Math.min(grownSize(rest), Math.max(layout.maxRecordSize + 2, rest + 1)));
      if (end === 0 && !ended && capacity <= buffer.buffer.byteLength) {
        buffer = Buffer.from(buffer.buffer, 0, capacity);
        continue;
      }
      const next = takeRecordBuffer(capacity, layout.maxRecordSize + 2).subarray(0, capacity);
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
    this.source.dropPeeked();
    for (const layer of this.layers.toReversed()) await layer.close();
  }

  private async decode({ encoding }: ReadOptions): Promise<void> {
    const chunks = await unpacked(this.source, this.file);
    if (chunks) this.addLayer(chunks);
    const refusal = binaryKind(await this.source.peek(SIGNATURE_SIZE));
    if (refusal) throw new DataError(refusal);
    if (encoding) this.addLayer(decoded(this.source, encoding));
    const mark = await this.source.peek(BYTE_ORDER_MARK.length);
    if (mark[0]! >= 0xfe && mark[1]! >= 0xfe) throw new DataError(notUtf8(), { line: 1 });
    if (mark.equals(BYTE_ORDER_MARK)) this.skip(mark.length);
  }

  /** Gives how many there were. */
  private async skipLines(count: number): Promise<number> {
    let skipped = 0;
    while (skipped < count) {
      const bytes = await this.source.peek(HEAD_SIZE);
      // The last byte may be half of a CRLF.
      const isLast = bytes.length < HEAD_SIZE && !this.source.isOpen;
      const end = isLast || bytes.at(-1) !== CR ? bytes.length : bytes.length - 1;
      let at = 0;
      for (; at < end && skipped < count; at++)
        if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) skipped++;
      this.skip(at);
      if (isLast) break;
    }
    return skipped;
  }

  /** Undoes comments, escapes and the framing of JSON. Gives a table's delimiter, if that is settled by now. */
  private async rewrite(name: InputFormatName, format: Format, options: ReadOptions): Promise<string | undefined> {
    const { comment, maxRecordSize } = options;
    const isTable = (name === 'csv' || name === 'tsv') && !options.pattern && options.delimiter !== WHITESPACE;
    const dialect = {
      comment,
      escape: isTable ? options.escape : undefined,
      quote: isTable && options.quote !== false,
    };
    const needsRewriting = dialect.comment !== undefined || dialect.escape !== undefined;
    const delimiter =
      needsRewriting && isTable
        ? delimiterOf(await this.peekLines(maxRecordSize), name, format, options)
        : options.delimiter;
    if (needsRewriting)
      this.addLayer(rewritten(this.source, { ...dialect, delimiter: isTable ? delimiter : undefined }, maxRecordSize));
    if (name === 'json') this.addLayer(jsonLines(this.source, options));
    return delimiter;
  }

  private belowSkipped(skipped: number, read: () => Head): Head {
    try {
      const head = read();
      return { ...head, lines: head.lines + skipped, titles: head.titles + skipped };
    } catch (error) {
      throw error instanceof DataError && error.line
        ? new DataError(error.reason, { line: error.line + skipped })
        : error;
    }
  }

  private skip(size: number): void {
    this.source.skip(size);
    this.offset += size;
  }

  private addLayer(chunks: AsyncIterable<Uint8Array>): void {
    const layer = fromChunks(chunks);
    this.layers.push(layer);
    this.source = new PeekableSource(layer, this.isLive);
  }

  /** The whole lines of the first 64 KB, or of as much more as the first line needs. */
  private async peekLines(maxRecordSize: number, leastLines = 1): Promise<Buffer> {
    for (let size = HEAD_SIZE; ; size = Math.min(size < MB ? 4 * size : grownSize(size), maxRecordSize + 2)) {
      const head = await this.source.peek(size, leastLines);
      if (head.length < size && this.source.isAtEnd) return head;
      const end = lastRecordEnd(head, LINES_ONLY);
      if (end > 0 || head.length < size) return head.subarray(0, end);
      if (size > maxRecordSize + 1) throw new DataError(tooLong(maxRecordSize, false), { file: this.file, line: 1 });
    }
  }
}
