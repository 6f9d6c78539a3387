// A table command as plain data: what its flags ask for, and what the heads of its inputs have shown.

import type { Expression as Tree } from 'acorn';
import type { FormatOptions } from '../formats/format.js';
import type { DescribedColumn } from '../formats/input/describe-column.js';
import type { TableOptions } from './runtime/formats.js';
import type { Spelling } from './runtime/helpers.js';
import type { JoinKind } from './runtime/joining.js';

/** A column as a flag names it. With no suffix it is a `cell`: text in a table, and any value in JSON. */
export interface ColumnUse {
  name: string;
  kind: 'cell' | 'text' | 'number' | 'instant';
  isReversed: boolean;
}

export interface Expression {
  /** What a message calls it. */
  label: string;
  text: string;
  tree: Tree;
}

export const AGGREGATES = [
  'count',
  'sum',
  'mean',
  'min',
  'max',
  'first',
  'last',
  'median',
  'distinct',
  'stddev',
  'variance',
] as const;

export interface Aggregate {
  /** Of its column in the result. */
  name: string;
  /** A number is a percentile. */
  kind: (typeof AGGREGATES)[number] | number;
  /** Only `count` can do without. */
  column: ColumnUse | undefined;
}

/** What the flags ask for. */
export interface TableQuery {
  command: 'cat' | 'group' | 'sort' | 'join';
  lets: { name: string; expression: Expression }[];
  wheres: Expression[];
  select: ColumnUse[] | undefined;
  by: ColumnUse[];
  per: ColumnUse[];
  aggregates: Aggregate[];
  order: ColumnUse[];
  limit: number | undefined;
  join: { kind: JoinKind; on: [left: ColumnUse, right: ColumnUse][] } | undefined;
}

/** One input of the command, which may be several files. */
export interface TableInput {
  /** It is `nothing` if every file is empty. */
  holds: 'tables' | 'json' | 'both' | 'nothing';
  /** What a message calls it. */
  label: string;
  /** The columns of its tables, and the top-level fields of its JSON. */
  names: string[];
  /** Columns that can be named, but are no part of a whole row. */
  spareNames: string[];
  /** Those that only the names of folders give. They too are no part of a whole row. */
  folderNames: string[];
  /** Those of them with a value such as `01`, which stays text among JSON. All their values then do. */
  textFolderNames: string[];
  /** Whether a later row may have a column that `names` lacks. */
  isOpen: boolean;
  /** The first table's, as it was typed. */
  header: string | undefined;
  /** What the first cells that are not empty show, for the columns that the query names. */
  described: DescribedColumn[];
  options: TableOptions;
  spelling: Spelling;
}

export interface TableOutput {
  /** A whole row is written as it was typed, as JSON with any fields added, or cell by cell. */
  rows: 'as typed' | 'json' | 'cells';
  format: 'csv' | 'tsv' | 'jsonl' | 'json' | 'parquet';
  options: Pick<FormatOptions, 'header' | 'delimiter' | 'decimal'>;
}

export interface TablePlan extends TableQuery {
  /** A join has the left and then the right. */
  inputs: TableInput[];
  output: TableOutput;
}
