import type { Heap } from '../../bytes/heap.js';
import type { Page } from '../../bytes/page.js';
import type { Slice } from '../../bytes/slice.js';
import type { CellStyle } from '../../types/cell-style.js';
import type { Vector } from '../../types/fields.js';
import type { NamedType } from '../column-type.js';
import type { InputFormatName } from '../format.js';
import type { FileRange, SeekableFile } from './file-range.js';
import type { FolderColumn } from './folder-columns.js';
import type { RecentCells } from './recent-cells.js';

export interface Separators {
  delimiter: string;
  quote: boolean;
  /** How many fields a row is expected to have, once that is known. */
  fields?: number;
}

export interface TableLayout extends Separators {
  /** What finds the fields of a line, in place of the delimiter. */
  pattern?: RegExp | undefined;
  /** The header's names; the columns' numbers where there is no header. */
  names: string[];
  /** How many fields a row has. Those past `names` come from trailing separators, and are empty. */
  fields: number;
  /** The header's last fields, which have no name and are empty in the first rows. A later row may fill them. */
  spareNames: string[];
  /** For each column that is read, its field's index, or -1 if this file lacks it. */
  positions: number[];
  /** Whether the separators are padded, as in `a, b, c`, so that text is trimmed too. */
  padded: boolean;
  /** The header as it was typed. */
  header: string | undefined;
  /** Whether the first rows show that the header could not be one of them. */
  isHeaderDistinct: boolean;
  /** The declared names that no header held, where columns are bound by position. */
  missing: string[];
}

/** What a column's first cells show. */
export interface ColumnDescription {
  name: string;
  /** Its field's index in a table. It is -1 in JSON, and where the first rows do not have it. */
  position: number;
  kind: 'empty' | 'number' | 'date' | 'text';
  decimal: '.' | ',' | undefined;
  currency: string | undefined;
  /** For a JSON field that the first rows lack: what to say if no record has it. */
  advice?: string;
}

/** What the head of an input says about all of it. Plain data, because it travels with blocks to workers. */
export interface Layout {
  format: InputFormatName;
  style: CellStyle;
  maxRecordSize: number;
  table?: TableLayout | undefined;
  /** A table's columns, or the top-level fields of the first JSON rows. */
  names: string[];
  /** Whether the first JSON rows all have just those fields, in that order, and so are best built from vectors. */
  isUniform?: boolean | undefined;
  /** Those of a Parquet file, with their types. */
  types?: NamedType[] | undefined;
  /** The columns that only the names of its folders give. */
  folders?: FolderColumn[] | undefined;
  /** The declared columns. */
  columns: ColumnDescription[];
  /** For a format of lines, the first character of those to drop. */
  comment?: string | undefined;
  warnings: string[];
  /** The decimal mark that the input seems to use. */
  decimal?: '.' | ',' | undefined;
}

/** Where one leaf of a row group lies in its file. */
export interface ColumnChunk {
  path: string[];
  codec: string;
  hasDictionary: boolean;
  start: number;
  end: number;
}

export interface RowGroup extends SeekableFile {
  /** As the file's footer has it. */
  schema: unknown[];
  rows: number;
  chunks: ColumnChunk[];
}

export function rowsIn(groups: readonly RowGroup[]): number {
  return groups.reduce((total, { rows }) => total + rows, 0);
}

/** The bytes that a page's texts lie in. */
export interface Texts {
  bytes: Buffer;
  longest: number;
  isAscii: boolean;
  isUtf8: boolean;
}

export interface Region {
  heap: Heap;
  start: number;
  size: number;
}

/** A page as an index into its dictionary for each row. */
export interface PageIndexes extends Omit<Region, 'size'> {
  /** A cell for each index. The last is that of null. */
  entries: Region;
  nullIndex: number;
  hasNulls: boolean;
  /** Fills the page's cells, unless that has been done. */
  lookUp(): void;
}

/** A page as a cell and a tag for each row. Dates and timestamps are text. */
export interface PageVector {
  kind: 'text' | 'integer' | 'decimal' | 'float';
  /** How many decimals a decimal has. */
  scale: number;
  /** Two views of the same cells. A span is where a text starts and ends in `texts`. */
  numbers: Float64Array;
  spans: Int32Array;
  tags: Uint8Array;
  texts: Texts | undefined;
  /** Whether the cells came from a dictionary. Otherwise the texts are in the order of their rows. */
  isLookedUp: boolean;
  /** With these, the cells hold nothing until they are looked up. */
  indexes?: PageIndexes | undefined;
}

/** The values of some rows, in one form or the other. */
export interface PageValues {
  rows: number;
  values?: ArrayLike<unknown> | undefined;
  /** Where those are still as they were stored, what gives each its true form. */
  convert?: ((value: unknown) => unknown) | undefined;
  vector?: PageVector | undefined;
}

/** The values of a column for the rows from `start` to `end`. There are none if the file lacks the column. */
export interface ValueRun extends Omit<PageValues, 'rows'> {
  start: number;
  end: number;
  /** Whether values that are bytes are text. */
  isText: boolean;
}

/** The distinct rows of a stretch, as a run for each column, and how many times each row comes. */
export interface Tally {
  runs: ValueRun[];
  weights: Int32Array;
  /** The total of the weights. */
  rows: number;
}

export interface ColumnSource {
  readonly file: string;
  /** The top-level columns. */
  readonly names: readonly string[];
  /** The run that holds a row. For any one path, the rows must be asked for in order. */
  runAt(path: string, row: number): ValueRun;
  /** Undefined unless the dictionaries show that these rows repeat a lot, and that no more than `most` are distinct. */
  tally(runs: readonly ValueRun[], start: number, end: number, most: number): Tally | undefined;
}

/** Rows of a row group, for which each column in use has one run. */
export interface Stretch {
  source: ColumnSource;
  start: number;
  end: number;
}

/** A stretch of whole records from one input, or some objects. Blocks are numbered in input order. */
export interface Block {
  number: number;
  /** Which of the job's inputs it belongs to. */
  input: number;
  file: string | undefined;
  fileNumber: number;
  /** Where it starts in its file: in bytes, or in objects or Parquet rows. */
  offset: number;
  /** On a file's first block: how many lines lie above it, and how many of those are titles. */
  preamble?: { lines: number; titles: number } | undefined;
  layout?: Layout | undefined;
  /** Pooled. Whoever maps the block recycles it. */
  bytes?: Uint8Array | undefined;
  objects?: unknown[] | undefined;
  /** In place of `bytes`, where the thread that maps the block is to read it. */
  range?: FileRange | undefined;
  /** Likewise. The thread reads either of these as smaller blocks, which all have this one's number. */
  rowGroups?: RowGroup[] | undefined;
  wholeFile?: SeekableFile | undefined;
  /** One of the smaller blocks of a row group. It never leaves its thread. */
  stretch?: Stretch | undefined;
  /** The thread that has to map it, where all the blocks of its source share one number. */
  lane?: number | undefined;
  /** Why the input cannot be read past this point. */
  fault?: string | undefined;
}

/** What takes the rows that are read as vectors. */
export interface RowTarget {
  readonly map: (row: unknown, emit: (key: unknown, value?: unknown) => void, context: never) => unknown;
  readonly emit: (key: unknown, value?: unknown) => void;
  readonly context: unknown;
  /** Called before each call of `map`. */
  beginRow(): void;
  /** Asked after each call of `map`. */
  mustPause(): boolean;
  /** Told how many rows `map` has been called on. */
  countRows(count: number): void;
  /** Whether a row is a line, and `map` only loops over its words. */
  readonly loopsOverWords: boolean;
  /** Where to note a row's strings and decimals, if `emit` writes to this heap. */
  recentCellsIn(heap: Heap): RecentCells | undefined;
  /** Where `map` only passes columns on: takes rows straight from their vectors, and gives how many it took. */
  readonly takeColumns: ((page: Page, columns: readonly Vector[], start: number, end: number) => number) | undefined;
  /** Where those are only added up: takes a block's distinct rows in place of all its rows, and says whether it did. */
  readonly takeTally: ((page: Page, columns: readonly Vector[], tally: Tally) => boolean) | undefined;
}

/** A cursor over a block's rows. */
export interface Rows {
  /**
   * Maps the plain rows that come next, and stands on the last of them. It stops before a row that needs `read`, and
   * after one for which the target pauses or `map` returns something. It gives what `map` returned.
   */
  mapPlainRows?(target: RowTarget): unknown;
  /** Moves to the next row. Throws a DataError when the rest cannot be read. */
  next(): boolean;
  /** Throws BadValue for a bad record. Gives NOT_A_ROW for a line that turns out to hold no data. */
  read(): unknown;
  /** The row as it was typed. */
  raw(): string;
  rawBytes(): Slice;
  /** From the start of the block. */
  offset(): number;
  /** How many lines of the block lie above the row. */
  line(): number;
  lineCount(): number;
}

/** How far the next block of its file starts from this one. It is not known for a range or a whole file. */
export function lengthOf({ rowGroups, bytes, objects }: Block): number {
  return rowGroups ? rowsIn(rowGroups) : (bytes ?? objects ?? []).length;
}

export const NOT_A_ROW = Symbol('not a row');
