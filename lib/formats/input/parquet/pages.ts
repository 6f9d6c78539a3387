// The pages of one column chunk, read from the file one at a time.

import { brotliDecompressSync, crc32, gunzipSync } from 'node:zlib';
import type { Compressors, DecodedArray, PageHeader, SchemaTree } from 'hyparquet';
import { parquetHeader, readPage } from 'hyparquet/src/column.js';
import { convert } from 'hyparquet/src/convert.js';
import { decompressPage } from 'hyparquet/src/datapage.js';
import { isFlatColumn } from 'hyparquet/src/schema.js';
import { decompressLz4, decompressLz4Raw } from 'hyparquet-compressors';
import { snappyUncompressor } from 'hysnappy';
import { discard } from '../../../bytes/pool.js';
import { KB, MB } from '../../../bytes/size.js';
import { readFully } from '../../../support/files.js';
import type { ColumnChunk, Texts } from '../block.js';
import { InputFault } from '../byte-source.js';
import { lookedUp, openPage, plainTexts, withNulls } from './flat-pages.js';
import { valuesConverter } from './leaf-values.js';
import { leafType } from './schema.js';

type ColumnDecoder = Parameters<typeof readPage>[2];

const LARGEST_PAGE = 256 * MB;
const MOST_PAGE_VALUES = 2 ** 24;
/** Statistics can make a page's header long. */
const HEADER_SIZES = [4 * KB, 256 * KB, 16 * MB];

let unsnappy: ReturnType<typeof snappyUncompressor> | undefined;
const compressors: Compressors = {
  SNAPPY: (packed, size) => {
    unsnappy ??= snappyUncompressor();
    return unsnappy(packed, size);
  },
  GZIP: (packed, size) => gunzipSync(packed, { maxOutputLength: size || 1 }),
  BROTLI: (packed, size) => brotliDecompressSync(packed, { maxOutputLength: size || 1 }),
  LZ4: decompressLz4,
  LZ4_RAW: decompressLz4Raw,
};

/** To be awaited before any of these chunks is read. */
export async function loadCodecs(chunks: readonly ColumnChunk[]): Promise<void> {
  if (!chunks.some(({ codec }) => codec === 'ZSTD')) return;
  const zstd = await import('../compression/zstd.js');
  await zstd.load();
  compressors.ZSTD = zstd.unpackWhole;
}

export function damaged(detail: string): InputFault {
  return new InputFault(`the Parquet data is cut short or damaged (${detail})`);
}

/** In a flat column there is a value for each row, and there are no levels. */
export interface DataPage {
  values: ArrayLike<unknown>;
  texts?: Texts | undefined;
  definitionLevels: ArrayLike<number>;
  repetitionLevels: ArrayLike<number>;
}

export class Pages {
  private position: number;
  private dictionary: DecodedArray | undefined;
  /** The buffers behind the page in hand. */
  private spent: ArrayBufferLike[] = [];
  private dictionaryTexts: Texts | undefined;
  private readonly isFlat: boolean;
  private readonly isFlatText: boolean;
  private readonly decoder: ColumnDecoder;
  private readonly convert: ReturnType<typeof valuesConverter>;

  /** `schemaPath` leads from the root to the leaf. */
  constructor(
    private readonly descriptor: number,
    private readonly chunk: ColumnChunk,
    schemaPath: SchemaTree[],
  ) {
    const { codec } = chunk;
    if (codec !== 'UNCOMPRESSED' && !(codec in compressors))
      throw new InputFault(`the Parquet codec ${codec} is not supported; write the file with Snappy, zstd or gzip`);
    const { element } = schemaPath.at(-1)!;
    this.position = chunk.start;
    this.isFlat = isFlatColumn(schemaPath);
    this.isFlatText = this.isFlat && element.type === 'BYTE_ARRAY' && leafType(element).kind === 'text';
    this.convert = valuesConverter(element, this.isFlat);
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
      const details = header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header;
      if (!(size >= 0 && fullSize >= 0 && this.position + size <= this.chunk.end))
        throw damaged('a page is out of place');
      if (Math.max(size, fullSize) > LARGEST_PAGE || (details?.num_values ?? 0) > MOST_PAGE_VALUES)
        throw new InputFault(
          'a Parquet page holds over 256 MB or 16 million values; write the file with smaller row groups',
        );
      const bytes = this.bytesAt(size);
      this.position += size;
      if (crc !== undefined && crc32(bytes) !== crc >>> 0) throw damaged("a page's checksum is wrong");
      if (type === 'DICTIONARY_PAGE') this.readDictionary(header, bytes);
      else if (type !== 'INDEX_PAGE') {
        const page = this.readData(header, bytes, details!.encoding);
        const { values, texts } = page;
        const owned = [bytes, ArrayBuffer.isView(values) && values, texts !== this.dictionaryTexts && texts?.bytes];
        if (this.isFlat) this.spent = [...new Set(owned.flatMap((view) => (view ? view.buffer : [])))];
        return page;
      }
    }
    return undefined;
  }

  /** Left to the collector, dead pages pile up past the memory budget. */
  release(): void {
    for (const buffer of this.spent.splice(0)) discard(buffer);
  }

  private readonly unpack = (bytes: Uint8Array, size: number): Uint8Array =>
    decompressPage(bytes, size, this.decoder.codec, compressors);

  private byLibrary(header: PageHeader, bytes: Buffer): ReturnType<typeof readPage> {
    return readPage({ view: new DataView(bytes.buffer), offset: 0 }, header, this.decoder, this.dictionary, 0);
  }

  private readDictionary(header: PageHeader, bytes: Buffer): void {
    if (this.isFlatText) {
      const { starts, texts } = plainTexts(
        this.unpack(bytes, header.uncompressed_page_size),
        header.dictionary_page_header!.num_values,
      );
      [this.dictionary, this.dictionaryTexts] = [starts, texts];
    } else this.dictionary = this.convert(convert(this.byLibrary(header, bytes).data!, this.decoder)) as DecodedArray;
  }

  private readData(header: PageHeader, bytes: Buffer, encoding: string): DataPage {
    const isLookedUp = encoding.endsWith('_DICTIONARY');
    if (isLookedUp ? this.isFlat : this.isFlatText && encoding === 'PLAIN') {
      const page = openPage(header, bytes, this.decoder.element.repetition_type !== 'REQUIRED', this.unpack);
      const { starts, texts } = isLookedUp
        ? { starts: lookedUp(page, this.dictionary ?? []), texts: this.dictionaryTexts }
        : plainTexts(page.bytes, page.count);
      return { values: withNulls(starts, page, !!texts), texts, definitionLevels: [], repetitionLevels: [] };
    }
    const { data = [], definitionLevels = [], repetitionLevels = [] } = this.byLibrary(header, bytes);
    if (isLookedUp && (data as unknown[]).includes(undefined)) throw damaged('a value is not in its dictionary');
    return { values: isLookedUp ? data : this.convert(data), definitionLevels, repetitionLevels };
  }

  private readHeader(): PageHeader {
    for (const size of HEADER_SIZES) {
      const bytes = this.bytesAt(Math.min(size, this.chunk.end - this.position));
      const reader = { view: new DataView(bytes.buffer), offset: 0 };
      try {
        const header = parquetHeader(reader);
        if (reader.offset >= size) continue;
        this.position += reader.offset;
        return header;
      } catch {
        // It may be longer than what was read.
      }
    }
    throw damaged("a page's header cannot be read");
  }

  private bytesAt(size: number): Buffer {
    const bytes = Buffer.allocUnsafeSlow(size);
    if (!readFully(this.descriptor, bytes, this.position)) throw damaged('the file ends early');
    return bytes;
  }
}
