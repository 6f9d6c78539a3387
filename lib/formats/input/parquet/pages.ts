// The pages of one column chunk, read from the file one at a time.

import { crc32 } from 'node:zlib';
import type { DecodedArray, PageHeader, SchemaTree } from 'hyparquet';
import { parquetHeader, readPage } from 'hyparquet/src/column.js';
import { convert } from 'hyparquet/src/convert.js';
import { isFlatColumn } from 'hyparquet/src/schema.js';
import { discard, recycle, takeBuffer, viewOf } from '../../../bytes/pool.js';
import { KB, MB } from '../../../bytes/size.js';
import { readFully } from '../../../support/files.js';
import type { ColumnChunk, PageValues } from '../block.js';
import { InputFault } from '../byte-source.js';
import { FlatPages } from './flat-pages.js';
import { LeafValues } from './leaf-values.js';
import { compressors } from './page-codecs.js';
import type { PageMemory } from './page-memory.js';

type ColumnDecoder = Parameters<typeof readPage>[2];

const LARGEST_PAGE = 256 * MB;
const MOST_PAGE_VALUES = 2 ** 24;
/** Statistics can make a page's header long. */
const HEADER_SIZES = [4 * KB, 256 * KB, 16 * MB];

export function damaged(detail: string): InputFault {
  return new InputFault(`the Parquet data is cut short or damaged (${detail})`);
}

/** A page of a nested column has levels, and `rows` counts those of its values that are not null. */
export interface DataPage extends PageValues {
  definitionLevels?: ArrayLike<number>;
  repetitionLevels?: ArrayLike<number>;
}

function isCount(value: unknown): boolean {
  return Number.isInteger(value) && (value as number) >= 0;
}

export class Pages {
  private position: number;
  /** Of a nested column. */
  private dictionary: DecodedArray | undefined;
  /** The buffers behind the page in hand. */
  private readonly spent = new Set<ArrayBufferLike>();
  private readonly flat: FlatPages | undefined;
  private readonly decoder: ColumnDecoder;
  private readonly leafValues: LeafValues;

  /** `schemaPath` leads from the root to the leaf. */
  constructor(
    private readonly descriptor: number,
    private readonly chunk: ColumnChunk,
    schemaPath: SchemaTree[],
    memory: PageMemory,
  ) {
    const { codec } = chunk;
    if (codec !== 'UNCOMPRESSED' && !(codec in compressors))
      throw new InputFault(`the Parquet codec ${codec} is not supported; write the file with Snappy, zstd or gzip`);
    const { element } = schemaPath.at(-1)!;
    this.position = chunk.start;
    if (isFlatColumn(schemaPath)) this.flat = new FlatPages(element, codec, memory);
    this.leafValues = new LeafValues(element, !!this.flat);
    // Told of no logical type, the library leaves values as they are stored. Its own conversions lose digits.
    this.decoder = {
      element: { ...element, converted_type: undefined, logical_type: undefined },
      parsers: { timestampFromNanoseconds: (time: bigint) => time },
      type: element.type,
      utf8: false,
      schemaPath,
      codec,
      compressors,
    } as unknown as ColumnDecoder;
  }

  /** Undefined after the last. A page of a flat column is valid until the next is asked for. */
  next(): DataPage | undefined {
    this.release();
    while (this.position < this.chunk.end) {
      const header = this.readHeader();
      const { type, crc, compressed_page_size: size, uncompressed_page_size: fullSize } = header;
      const details =
        type === 'DICTIONARY_PAGE'
          ? header.dictionary_page_header
          : (header.data_page_header_v2 ?? header.data_page_header);
      if (!([size, fullSize, details?.num_values ?? 0].every(isCount) && this.position + size <= this.chunk.end))
        throw damaged('a page is out of place');
      if (Math.max(size, fullSize) > LARGEST_PAGE || (details?.num_values ?? 0) > MOST_PAGE_VALUES)
        throw new InputFault(
          'a Parquet page holds over 256 MB or 16 million values; write the file with smaller row groups',
        );
      if (type !== 'INDEX_PAGE' && !details?.encoding) throw damaged('a page has no known encoding');
      const bytes = this.bytesAt(size);
      this.position += size;
      if (crc !== undefined && crc32(bytes) !== crc >>> 0) throw damaged("a page's checksum is wrong");
      if (type === 'DICTIONARY_PAGE') this.readDictionary(header, bytes);
      const page =
        type === 'DICTIONARY_PAGE' || type === 'INDEX_PAGE'
          ? undefined
          : this.readData(header, bytes, details!.encoding);
      recycle(bytes.buffer);
      if (page) return page;
    }
    return undefined;
  }

  /** Left to the collector, dead pages pile up past the memory budget. */
  release(): void {
    for (const buffer of this.spent) discard(buffer);
    this.spent.clear();
  }

  /** The library's values may be views of the bytes, so it gets a copy. */
  private byLibrary(header: PageHeader, bytes: Buffer): ReturnType<typeof readPage> {
    const { buffer } = new Uint8Array(bytes);
    if (this.flat && header.type !== 'DICTIONARY_PAGE') this.spent.add(buffer);
    return readPage({ view: new DataView(buffer), offset: 0 }, header, this.decoder, this.dictionary, 0);
  }

  private readDictionary(header: PageHeader, bytes: Buffer): void {
    const entries = (): ArrayLike<unknown> =>
      this.leafValues.all(convert(this.byLibrary(header, bytes).data!, this.decoder));
    if (this.flat) this.flat.readDictionary(header, bytes, entries);
    else this.dictionary = entries() as DecodedArray;
  }

  private readData(header: PageHeader, bytes: Buffer, encoding: string): DataPage {
    const decoded = this.flat?.readData(header, bytes, encoding);
    if (decoded) return decoded.convert ? { ...decoded, convert: this.leafValues.after(decoded.convert) } : decoded;
    const isLookedUp = encoding.endsWith('_DICTIONARY');
    const { data = [], definitionLevels, repetitionLevels } = this.byLibrary(header, bytes);
    if (isLookedUp && (data as unknown[]).includes(undefined)) throw damaged('a value is not in its dictionary');
    const { flat, leafValues } = this;
    const read = flat ? leafValues.lazily(data) : { values: isLookedUp ? data : leafValues.all(data) };
    if (flat && ArrayBuffer.isView(read.values)) this.spent.add(read.values.buffer);
    return { rows: data.length, ...read, definitionLevels, repetitionLevels };
  }

  private readHeader(): PageHeader {
    for (const size of HEADER_SIZES) {
      const bytes = this.bytesAt(Math.min(size, this.chunk.end - this.position));
      const reader = { view: viewOf(bytes), offset: 0 };
      try {
        const header = parquetHeader(reader);
        if (reader.offset >= size) continue;
        this.position += reader.offset;
        return header;
      } catch {
        // It may be longer than what was read.
      } finally {
        recycle(bytes.buffer);
      }
    }
    throw damaged("a page's header cannot be read");
  }

  /** The caller must recycle them. */
  private bytesAt(size: number): Buffer {
    const bytes = takeBuffer(size).subarray(0, size);
    if (!readFully(this.descriptor, bytes, this.position)) throw damaged('the file ends early');
    return bytes;
  }
}
