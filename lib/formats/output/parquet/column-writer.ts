// Gathers the values of one leaf column into compressed pages.

import { crc32 } from 'node:zlib';
import type { ColumnChunk, CompressionCodec, SchemaElement } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import { asBuffer } from '../../../bytes/pool.js';
import { KB } from '../../../bytes/size.js';
import { Writer } from '../../../bytes/writer.js';
import type { Physical } from './physical.js';
import type { PlainForm, StagedWindow } from './staged-window.js';

const PAGE_SIZE = 512 * KB;
const PAGE_VALUES = 128 * KB;

export interface Codec {
  name: CompressionCodec;
  compress(bytes: Uint8Array): Uint8Array;
}

/** The levels of a page. Most pages have only one, which then needs no list. */
class Levels {
  private levels: number[] | undefined;
  private count = 0;

  /** `usual` is expected to be the commonest. */
  constructor(
    private readonly highest: number,
    private readonly usual: number,
  ) {}

  add(level: number): void {
    if (level !== this.usual) this.levels ??= new Array(this.count).fill(this.usual);
    this.levels?.push(level);
    this.count++;
  }

  /** Each of them is 0 or 1. */
  addAll(levels: Uint8Array): void {
    if (this.levels || levels.includes(1 - this.usual)) for (const level of levels) this.add(level);
    else this.count += levels.length;
  }

  /** Writes them with their length in front, and starts afresh. */
  moveTo(out: ByteWriter): void {
    if (this.highest > 0) {
      const start = out.offset;
      out.appendUint32(0);
      if (this.levels) writeRleBitPackedHybrid(out, this.levels, 32 - Math.clz32(this.highest));
      else {
        // One run: twice its length, and its value.
        out.appendVarInt(2 * this.count);
        out.appendBytes(Uint8Array.of(this.usual, this.usual >> 8).subarray(0, this.highest > 0xff ? 2 : 1));
      }
      out.view.setUint32(start, out.offset - start - 4, true);
    }
    [this.levels, this.count] = [undefined, 0];
  }
}

export class ColumnWriter {
  private readonly values = new Writer();
  private readonly definitions: Levels;
  private readonly repetitions: Levels;
  private pageCount = 0;
  private booleans = 0;
  private chunk = { pieces: [] as Uint8Array[], count: 0, size: 0, fullSize: 0 };

  /** A value that is present has the definition level `fullLevel`. */
  constructor(
    private readonly path: string[],
    private readonly element: Omit<SchemaElement, 'name'>,
    private readonly fullLevel: number,
    repeats: number,
    private readonly codec: Codec,
  ) {
    this.definitions = new Levels(fullLevel, fullLevel);
    this.repetitions = new Levels(repeats, 0);
  }

  /** Every value has levels, and a null has nothing else. */
  addLevels(repetition: number, definition: number): void {
    // A page ends only where a row does.
    if (repetition === 0) this.endFullPage();
    this.repetitions.add(repetition);
    this.definitions.add(definition);
    this.pageCount++;
  }

  /** For a top-level column: adds the window's cells from the row `from` on, and gives the row that it stopped at. */
  addPlain(window: StagedWindow, from: number, form: PlainForm): number {
    this.endFullPage();
    const end = Math.min(window.count, from + PAGE_VALUES - this.pageCount);
    const { values, levels } = window.takePlain(from, end, form, PAGE_SIZE - this.values.at);
    this.values.append(values, 0, values.length);
    this.definitions.addAll(levels);
    this.pageCount += levels.length;
    return from + levels.length;
  }

  add(repetition: number, value: Physical): void {
    const { values } = this;
    const { type } = this.element;
    this.addLevels(repetition, this.fullLevel);
    values.reserve(8);
    const { view, at } = values;
    if (typeof value === 'boolean') {
      if (this.booleans % 8 === 0) values.byte(0);
      values.bytes[values.at - 1]! |= Number(value) << (this.booleans++ % 8);
    } else if (value instanceof Uint8Array) {
      if (type === 'BYTE_ARRAY') values.at = values.bytes.writeUInt32LE(value.length, at);
      values.append(asBuffer(value), 0, value.length);
    } else {
      if (type === 'INT32') view.setInt32(at, Number(value), true);
      else if (type === 'INT64') view.setBigInt64(at, BigInt(value), true);
      else if (type === 'FLOAT') view.setFloat32(at, value as number, true);
      else view.setFloat64(at, value as number, true);
      values.at += type === 'INT32' || type === 'FLOAT' ? 4 : 8;
    }
  }

  /** Ends the row group's chunk, which is to be written at `offset`. */
  take(offset: number): { pieces: Uint8Array[]; described: ColumnChunk } {
    this.endPage();
    const { pieces, count, size, fullSize } = this.chunk;
    this.chunk = { pieces: [], count: 0, size: 0, fullSize: 0 };
    const meta_data: ColumnChunk['meta_data'] = {
      type: this.element.type!,
      encodings: ['PLAIN', 'RLE'],
      path_in_schema: this.path,
      codec: this.codec.name,
      num_values: BigInt(count),
      total_uncompressed_size: BigInt(fullSize),
      total_compressed_size: BigInt(size),
      data_page_offset: BigInt(offset),
    };
    return { pieces, described: { file_offset: BigInt(offset), meta_data } };
  }

  private endFullPage(): void {
    if (this.values.at >= PAGE_SIZE || this.pageCount >= PAGE_VALUES) this.endPage();
  }

  private endPage(): void {
    const { values, chunk, pageCount } = this;
    if (pageCount === 0) return;
    const [page, header] = [new ByteWriter(values.at + 64), new ByteWriter(64)];
    this.repetitions.moveTo(page);
    this.definitions.moveTo(page);
    page.appendBytes(values.bytes.subarray(0, values.at));
    const packed = this.codec.compress(page.getBytes());
    writePageHeader(header, {
      type: 'DATA_PAGE',
      uncompressed_page_size: page.offset,
      compressed_page_size: packed.length,
      crc: crc32(packed) | 0,
      data_page_header: {
        num_values: pageCount,
        encoding: 'PLAIN',
        definition_level_encoding: 'RLE',
        repetition_level_encoding: 'RLE',
      },
    });
    chunk.pieces.push(header.getBytes(), packed);
    chunk.count += pageCount;
    chunk.size += header.offset + packed.length;
    chunk.fullSize += header.offset + page.offset;
    [values.at, this.pageCount, this.booleans] = [0, 0, 0];
  }
}
