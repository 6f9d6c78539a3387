// Turns files of staged rows into Parquet. All the files of an output get one schema.

import { gzipSync } from 'node:zlib';
import type { FileMetaData, RowGroup } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { snappyCompressor } from 'hysnappy';
import { MB } from '../../../bytes/size.js';
import { PLAIN_TEXT } from '../../../kernels/parquet-layouts.js';
import { JobError } from '../../../support/errors.js';
import { type Columns, typedColumns } from '../../../types/t.js';
import type { ColumnType, NamedType } from '../../column-type.js';
import type { Codec, ColumnWriter } from './column-writer.js';
import { plainFormOf } from './physical.js';
import { type Shred, Shredder } from './shredder.js';
import type { PlainForm, StagedWindow } from './staged-window.js';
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

function showColumn(window: StagedWindow, choice: TypeChoice): void {
  for (let row = 0; row < window.count; row++) {
    const known = choice.knownCells;
    if (known.takesText || known.factor >= 0) row = window.skipKnown(row, known);
    if (row < window.count) choice.see(window.take(row));
  }
}

export async function chooseSchema(
  { columns, inherited }: ParquetOptions,
  all: () => AsyncIterable<StagedWindow>,
): Promise<ParquetSchema> {
  const input: ColumnType = { kind: 'struct', fields: inherited };
  const declared = columns && typedColumns(columns);
  const choices = declared?.map(([name, type]) => new TypeChoice(type, typeAt(input, name))) ?? [
    new TypeChoice(undefined, input, true),
  ];
  const open = choices.map((choice, index) => (declared && fixedType(declared[index]![1]) ? undefined : choice));
  for await (const window of open.some(Boolean) ? all() : [])
    while (window.next())
      for (const choice of open) {
        if (choice) showColumn(window, choice);
        else window.skipColumn();
      }
  if (declared) return { types: declared.map(([name], index) => [name, choices[index]!.type]), isDeclared: true };
  const { type } = choices[0]!;
  if (type.kind === 'json')
    throw new JobError("the records have no fields, or over 10,000; declare the job's output columns");
  return { types: type.kind === 'struct' ? type.fields : [['1', type]], isDeclared: false };
}

/** One of a file's top-level columns. */
interface Column {
  name: string;
  shred: Shred;
  leaf: ColumnWriter;
  form: PlainForm | undefined;
}

function addColumn(window: StagedWindow, { shred, leaf, form }: Column): void {
  for (let row = 0; row < window.count; ) {
    const end = form ? leaf.addPlain(window, row, form) : row;
    if (end > row) row = end;
    else shred(window.take(row++, form?.form === PLAIN_TEXT), 0);
  }
}

/** A compressor's bytes depend on what it has compressed before, so each output, known by its schema, has its own. */
const compressors = new WeakMap<ParquetSchema, Codec['compress']>();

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
    const snappy = compressors.get(schema) ?? snappyCompressor();
    compressors.set(schema, snappy);
    this.shredder = new Shredder(
      gzip ? { name: 'GZIP', compress: (bytes) => gzipSync(bytes) } : { name: 'SNAPPY', compress: snappy },
    );
    const hasOthers = schema.types.some(([name]) => !by.includes(name));
    this.columns = schema.types.map(([name, type]) => {
      if (hasOthers && by.includes(name)) return undefined;
      const shred = this.shredder.add(name, type);
      return { name, shred, leaf: this.shredder.leaves.at(-1)!, form: plainFormOf(type) };
    });
  }

  *add(window: StagedWindow): Generator<Uint8Array> {
    while (window.next(ROW_GROUP_SIZE - this.staged)) {
      if (this.schema.isDeclared) this.addCells(window);
      else this.addObjects(window);
      this.rows += window.count;
      this.staged += window.size;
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

  private addCells(window: StagedWindow): void {
    for (const column of this.columns) {
      if (column) addColumn(window, column);
      else window.skipColumn();
    }
  }

  private addObjects(window: StagedWindow): void {
    for (let row = 0; row < window.count; row++) {
      const object = window.take(row) as Record<string, unknown>;
      for (const column of this.columns)
        column?.shred(Object.hasOwn(object, column.name) ? object[column.name] : null, 0);
    }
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
  staged: AsyncIterable<StagedWindow>,
  schema: ParquetSchema,
  options: ParquetOptions,
): AsyncGenerator<Uint8Array> {
  const file = new ParquetFile(schema, options);
  yield SIGNATURE;
  for await (const window of staged) yield* file.add(window);
  yield* file.end();
}
