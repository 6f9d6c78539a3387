// The footer of a Parquet file: its layout, and where its row groups are.

import type { FileMetaData, SchemaTree } from 'hyparquet';
import { parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import { MB } from '../../../bytes/size.js';
import { FRACTION_DIGITS } from '../../../kernels/layouts.js';
import { DataError, fileFailure, messageOf } from '../../../support/errors.js';
import { readFully, withDescriptor } from '../../../support/files.js';
import { inOrder } from '../../../support/ordered-object.js';
import { type ColumnType, UNIT_DIGITS } from '../../column-type.js';
import { type Format, readColumns } from '../../format.js';
import type { ColumnChunk, ColumnDescription, Layout, RowGroup } from '../block.js';
import { DAY_SHAPE, type DescribedColumn } from '../describe-column.js';
import { reopen, type SeekableFile } from '../file-range.js';
import { adviceOnAbsent } from '../json/json-paths.js';
import type { Head } from '../layout.js';
import { type ReadOptions, styleOf } from '../options.js';
import { fieldTypes, select, typeOf } from './schema.js';

/** The footer's length, and then the signature. */
const TAIL_SIZE = 8;
const LARGEST_FOOTER = 64 * MB;
const ENCRYPTED = 'the Parquet file is encrypted; decrypt it first';

const KINDS: Partial<Record<ColumnType['kind'], ColumnDescription['kind']>> = {
  integer: 'number',
  decimal: 'number',
  float: 'number',
  double: 'number',
  date: 'date',
  timestamp: 'date',
  time: 'text',
  text: 'text',
};

function damaged(detail: string): DataError {
  return new DataError(`the Parquet file is cut short or damaged (${detail})`);
}

function footerOf(descriptor: number, end: number): Buffer {
  const tail = Buffer.alloc(TAIL_SIZE);
  if (end >= TAIL_SIZE) readFully(descriptor, tail, end - TAIL_SIZE);
  const [size, signature] = [tail.readUInt32LE() + TAIL_SIZE, tail.toString('latin1', 4)];
  if (signature === 'PARE') throw new DataError(ENCRYPTED);
  if (signature !== 'PAR1' || size > end) throw damaged('it has no footer');
  if (size > LARGEST_FOOTER)
    throw new DataError("the Parquet file's footer is over 64 MB; write it with larger row groups");
  const footer = Buffer.allocUnsafeSlow(size);
  readFully(descriptor, footer, end - size);
  return footer;
}

function chunksOf({ columns }: FileMetaData['row_groups'][number]): ColumnChunk[] {
  return columns.map(({ meta_data: chunk, crypto_metadata, file_path }) => {
    if (crypto_metadata) throw new DataError(ENCRYPTED);
    if (file_path) throw new DataError('the Parquet file only lists other files; name those as inputs');
    const { path_in_schema: path, codec, dictionary_page_offset, data_page_offset, total_compressed_size } = chunk!;
    const start = Number(dictionary_page_offset || data_page_offset);
    const hasDictionary = !!chunk!.encodings?.some((encoding) => encoding?.endsWith('_DICTIONARY'));
    return { path, codec: codec ?? 'of this file', hasDictionary, start, end: start + Number(total_compressed_size) };
  });
}

/** Files that were joined by `cat` end in a sound footer, which describes only the last of them. */
function checkExtent(descriptor: number, chunks: ColumnChunk[], footerStart: number): void {
  const end = chunks.reduce((last, chunk) => Math.max(last, chunk.end), 4);
  if (end > footerStart) throw damaged('its data is shorter than its footer says');
  const window = Buffer.alloc(Math.min(footerStart - end, MB));
  // Indexes and filters may lie after the data too, but they hold no signatures.
  for (let at = end; at < footerStart; at += MB - TAIL_SIZE) {
    const part = window.subarray(0, footerStart - at);
    readFully(descriptor, part, at);
    if (part.includes('PAR1PAR1'))
      throw new DataError('several Parquet files were joined into one; name each as an input');
  }
}

function shapesOfValues(type: ColumnType): Pick<DescribedColumn, 'shape' | 'numberShape'> {
  if (type.kind === 'date') return { shape: DAY_SHAPE };
  if (type.kind === 'time' || type.kind === 'timestamp') {
    const time = `00:00:00.${'0'.repeat(UNIT_DIGITS[type.unit])}`;
    return { shape: type.kind === 'time' ? time : `${DAY_SHAPE}T${time}${type.isUtc ? 'Z' : ''}` };
  }
  if (type.kind === 'decimal' && type.scale > 0) return { numberShape: `0.${'0'.repeat(type.scale)}` };
  return KINDS[type.kind] === 'number' ? { numberShape: '0' } : {};
}

function mayHaveManyDecimals(type: ColumnType): boolean {
  return type.kind === 'decimal' ? type.scale > FRACTION_DIGITS : type.kind === 'float' || type.kind === 'double';
}

function describe(root: SchemaTree, name: string, options: ReadOptions): DescribedColumn {
  const selection = select(root, name);
  const shapeOf = ({ children }: SchemaTree): unknown =>
    inOrder(children.map((child) => [child.element.name, typeOf(child).kind === 'struct' ? shapeOf(child) : 0]));
  return {
    name,
    position: -1,
    kind: KINDS[selection?.type?.kind ?? 'null'] ?? 'empty',
    ...(selection?.type && shapesOfValues(selection.type)),
    hasManyDecimals: !!selection?.type && mayHaveManyDecimals(selection.type),
    decimal: undefined,
    currency: undefined,
    ...(!selection && { advice: adviceOnAbsent(name, [shapeOf(root)], !!options.requireNames) }),
  };
}

interface Footer {
  bytes: Buffer;
  metadata: FileMetaData;
  chunks: ColumnChunk[][];
}

/** A table command reads a footer to make its job, and again to run it. Parsing takes far longer than comparing. */
let lastParsed: WeakRef<Footer> | undefined;

function parsed(bytes: Buffer): Footer {
  const last = lastParsed?.deref();
  if (last?.bytes.equals(bytes)) return last;
  const metadata = parquetMetadata(bytes.buffer as ArrayBuffer, { geoparquet: false });
  const footer = { bytes, metadata, chunks: metadata.row_groups.map(chunksOf) };
  lastParsed = new WeakRef(footer);
  return footer;
}

function readMetadata(file: SeekableFile): { metadata: FileMetaData; root: SchemaTree; chunks: ColumnChunk[][] } {
  return withDescriptor(reopen(file), (descriptor) => {
    try {
      const { bytes, metadata, chunks } = parsed(footerOf(descriptor, file.end));
      checkExtent(descriptor, chunks.flat(), file.end - bytes.length);
      if (!metadata.row_groups.every(({ num_rows }) => num_rows >= 0)) throw damaged('a row group has no size');
      return { metadata, root: parquetSchema(metadata), chunks };
    } catch (error) {
      if (error instanceof DataError) throw error;
      throw 'syscall' in Object(error) ? fileFailure(`read ${file.path}`, error) : damaged(messageOf(error));
    }
  });
}

export function readFooter(file: SeekableFile, format: Format, options: ReadOptions): Head {
  const { metadata, root, chunks } = readMetadata(file);
  const types = fieldTypes(root);
  const layout: Layout = {
    format: 'parquet',
    style: styleOf(options),
    maxRecordSize: options.maxRecordSize,
    names: types.map(([name]) => name),
    types,
    columns: readColumns(format).map(([name]) => describe(root, name, options)),
    warnings: [],
  };
  const { schema } = metadata;
  const rowGroups = metadata.row_groups.map(
    ({ num_rows }, index): RowGroup => ({ ...file, schema, rows: Number(num_rows), chunks: chunks[index]! }),
  );
  // A file with no rows still has a block, as an empty text has.
  if (rowGroups.length === 0) rowGroups.push({ ...file, schema, rows: 0, chunks: [] });
  return { layout, size: 0, lines: 0, titles: 0, rowGroups };
}
