// Turns files of staged rows into Parquet. All the files of an output get one schema.

import { gzipSync } from 'node:zlib';
import type { FileMetaData, RowGroup } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { snappyCompressor } from 'hysnappy';
import { MB } from '../../../bytes/size.js';
import { JobError } from '../../../support/errors.js';
import { type Columns, typedColumns } from '../../../types/t.js';
import type { ColumnType, NamedType } from '../../column-type.js';
import type { Codec, ColumnWriter } from './column-writer.js';
import { isLong, shortUnits } from './physical.js';
import { type Shred, Shredder } from './shredder.js';
import { cellEnd, cellValue, LENGTH_SIZE, NUMBER_CELL, type StagedRows, TEXT_CELL } from './staged-rows.js';
import { fixedType, TypeChoice, typeAt } from './type-choice.js';

/** A row group ends with the row that takes its staged rows to this size. */
const ROW_GROUP_SIZE = 16 * MB;
const SIGNATURE = Buffer.from('PAR1');
const FORMAT_VERSION = { key: 'mrstream.format', value: '1' };

export interface ParquetOptions {
  /** Those that the job declares. */
  columns: Columns | undefined;
  /** The columns of the Parquet inputs. */
  inherited: NamedType[];
  /** Columns that the names of folders hold instead. */
  by: readonly string[];
  gzip: boolean;
}

export interface ParquetSchema {
  /** Of each cell of a staged row. Where no columns are declared, that is one struct. */
  types: NamedType[];
  isDeclared: boolean;
}

function showRows(rows: StagedRows, choices: readonly (TypeChoice | undefined)[]): void {
  const { bytes, view } = rows;
  for (let at = 0; at < bytes.length; ) {
    at += LENGTH_SIZE;
    for (let column = 0; column < choices.length; column++) {
      const choice = choices[column];
      if (choice && !(bytes[at] === NUMBER_CELL && choice.isLikeEarlier(view.getFloat64(at + 1, true))))
        choice.see(cellValue(rows, at));
      at = cellEnd(rows, at);
    }
  }
}

export async function chooseSchema(
  { columns, inherited }: ParquetOptions,
  all: () => AsyncIterable<StagedRows>,
): Promise<ParquetSchema> {
  const input: ColumnType = { kind: 'struct', fields: inherited };
  const declared = columns && typedColumns(columns);
  const choices = declared?.map(([name, type]) => new TypeChoice(type, typeAt(input, name))) ?? [
    new TypeChoice(undefined, input, true),
  ];
  const open = choices.map((choice, index) => (declared && fixedType(declared[index]![1]) ? undefined : choice));
  for await (const rows of open.some(Boolean) ? all() : []) {
    showRows(rows, open);
  }
  if (declared) return { types: declared.map(([name], index) => [name, choices[index]!.type]), isDeclared: true };
  const { type } = choices[0]!;
  if (type.kind === 'json')
    throw new JobError("the records have no fields, or over 10,000; declare the job's output columns");
  return { types: type.kind === 'struct' ? type.fields : [['1', type]], isDeclared: false };
}

/** One of a file's top-level columns. A cell with the tag `plainTag` is stored as it is staged. */
interface Column {
  name: string;
  shred: Shred;
  leaf: ColumnWriter;
  plainTag: number;
  /** For integers of 64 bits and decimals: how many decimals a stored integer has. Otherwise NaN. */
  scale: number;
}

let snappy: Codec['compress'] | undefined;

class ParquetFile {
  private readonly shredder: Shredder;
  /** Undefined for a cell that is left out. */
  private readonly columns: (Column | undefined)[];
  private readonly rowGroups: RowGroup[] = [];
  private offset = SIGNATURE.length;
  private rows = 0;
  private staged = 0;

  constructor(
    private readonly schema: ParquetSchema,
    { by, gzip }: ParquetOptions,
  ) {
    snappy ??= snappyCompressor();
    this.shredder = new Shredder(
      gzip ? { name: 'GZIP', compress: (bytes) => gzipSync(bytes) } : { name: 'SNAPPY', compress: snappy },
    );
    const hasOthers = schema.types.some(([name]) => !by.includes(name));
    this.columns = schema.types.map(([name, type]) => {
      if (hasOthers && by.includes(name)) return undefined;
      const shred = this.shredder.add(name, type);
      const plainTag = type.kind === 'text' ? TEXT_CELL : type.kind === 'double' ? NUMBER_CELL : -1;
      return {
        name,
        shred,
        leaf: this.shredder.leaves.at(-1)!,
        plainTag,
        scale: type.kind === 'decimal' ? type.scale : isLong(type) ? 0 : Number.NaN,
      };
    });
  }

  *add(rows: StagedRows): Generator<Uint8Array> {
    for (let at = 0; at < rows.bytes.length; ) {
      at = this.addRows(rows, at);
      if (this.staged >= ROW_GROUP_SIZE) yield* this.endRowGroup();
    }
  }

  *end(): Generator<Uint8Array> {
    if (this.rows > 0) yield* this.endRowGroup();
    const { rowGroups, shredder, columns } = this;
    const footer = new ByteWriter();
    const metadata: FileMetaData = {
      version: 1,
      schema: [{ name: 'schema', num_children: columns.filter(Boolean).length }, ...shredder.elements],
      num_rows: rowGroups.reduce((total, { num_rows }) => total + num_rows, 0n),
      row_groups: rowGroups,
      key_value_metadata: [FORMAT_VERSION],
      created_by: 'mrstream',
      metadata_length: 0,
    };
    writeMetadata(footer, metadata as Parameters<typeof writeMetadata>[1]);
    yield* [footer.getBytes(), SIGNATURE];
  }

  /** Stops where the row group is full, and gives that place. */
  private addRows(rows: StagedRows, start: number): number {
    const limit = Math.min(rows.bytes.length, start + ROW_GROUP_SIZE - this.staged);
    let at = start;
    for (; at < limit; this.rows++)
      at = this.schema.isDeclared ? this.addCells(rows, at + LENGTH_SIZE) : this.addObject(rows, at + LENGTH_SIZE);
    this.staged += at - start;
    return at;
  }

  private addCells(rows: StagedRows, start: number): number {
    const { bytes, view } = rows;
    let at = start;
    for (const column of this.columns) {
      const tag = bytes[at];
      const end = cellEnd(rows, at);
      if (column === undefined) {
        // The folder's name holds it.
      } else if (tag === column.plainTag) column.leaf.addPlain(bytes, view, at + 1, end);
      else {
        const units =
          tag === NUMBER_CELL && column.scale >= 0
            ? shortUnits(view.getFloat64(at + 1, true), column.scale)
            : Number.NaN;
        if (Number.isNaN(units)) column.shred(cellValue(rows, at), 0);
        else column.leaf.addSafeInteger(units);
      }
      at = end;
    }
    return at;
  }

  private addObject(rows: StagedRows, at: number): number {
    const object = cellValue(rows, at) as Record<string, unknown>;
    for (const column of this.columns)
      column?.shred(Object.hasOwn(object, column.name) ? object[column.name] : null, 0);
    return cellEnd(rows, at);
  }

  private *endRowGroup(): Generator<Uint8Array> {
    const rowGroup: RowGroup = { columns: [], total_byte_size: 0n, num_rows: BigInt(this.rows) };
    for (const leaf of this.shredder.leaves) {
      const { pieces, described } = leaf.take(this.offset);
      rowGroup.columns.push(described);
      rowGroup.total_byte_size += described.meta_data!.total_uncompressed_size;
      this.offset += Number(described.meta_data!.total_compressed_size);
      yield* pieces;
    }
    this.rowGroups.push(rowGroup);
    [this.rows, this.staged] = [0, 0];
  }
}

/** The bytes of one file. */
export async function* parquetBytes(
  staged: AsyncIterable<StagedRows>,
  schema: ParquetSchema,
  options: ParquetOptions,
): AsyncGenerator<Uint8Array> {
  const file = new ParquetFile(schema, options);
  yield SIGNATURE;
  for await (const rows of staged) yield* file.add(rows);
  yield* file.end();
}
