import { show, UsageError } from '../support/errors.js';
import type { DateOrder, EpochUnit } from '../types/cell-style.js';
import { type Columns, checkedType, type Row, t, typedColumns, type Untyped } from '../types/t.js';
import type { AnyType, Infer } from '../types/type.js';
import { checkPattern } from './input/lines/line-fields.js';

export const INPUT_FORMATS = ['lines', 'csv', 'tsv', 'jsonl', 'json', 'parquet'] as const;
export type InputFormatName = (typeof INPUT_FORMATS)[number];

const BY_EXTENSION = new Map<string, Exclude<InputFormatName, 'lines'>>([
  ['csv', 'csv'],
  ['tsv', 'tsv'],
  ['tab', 'tsv'],
  ['jsonl', 'jsonl'],
  ['ndjson', 'jsonl'],
  ['json', 'json'],
  ['parquet', 'parquet'],
]);

/** The format that a file's name gives. */
export function formatNamed(file: string): Exclude<InputFormatName, 'lines'> | undefined {
  return BY_EXTENSION.get(/\.(\w+)(?:\.(?:gz|zstd?|bz2|xz))?$/.exec(file.toLowerCase())?.[1] ?? '');
}

export interface FormatOptions {
  /** One ASCII character, or `'whitespace'` for runs of blanks. By default it is found among comma, semicolon, tab and pipe. */
  delimiter?: string | undefined;
  /** Whether the table has a header. By default it has one if a line holds the declared names. */
  header?: boolean | undefined;
  /** Refuse an input that lacks a declared name, instead of binding by position or reading it as empty. */
  requireNames?: boolean | undefined;
  /** `false` makes quotes plain text. */
  quote?: boolean | undefined;
  decimal?: '.' | ',' | undefined;
  dateOrder?: DateOrder | undefined;
  /** Texts that stand for an empty cell, such as `'NA'`. */
  null?: string | readonly string[] | undefined;
  /** In a table, the character that makes the next one plain text, such as a backslash. */
  escape?: string | undefined;
  /** Lines that start with this character are dropped. */
  comment?: string | undefined;
  /** How many lines to drop from the start of each input. */
  skipLines?: number | undefined;
  /** The unit of times that are bare numbers. Milliseconds by default. */
  epoch?: EpochUnit | undefined;
  /** The dotted path, within a JSON document, of the array that holds the rows. */
  jsonPath?: string | undefined;
  /** Reads each line with this expression, whose named groups are the columns. */
  pattern?: RegExp | string | undefined;
  /** Any label that TextDecoder knows. UTF-8 by default. */
  encoding?: string | undefined;
  /** 64M by default. */
  maxRecordSize?: number | string | undefined;
}

export const FORMAT_OPTIONS = [
  'delimiter',
  'header',
  'requireNames',
  'quote',
  'decimal',
  'dateOrder',
  'null',
  'escape',
  'comment',
  'skipLines',
  'epoch',
  'jsonPath',
  'pattern',
  'encoding',
  'maxRecordSize',
] as const satisfies (keyof FormatOptions)[];

/** How rows are read or, as a job's `output`, how records are written. */
export interface Format<R = unknown> {
  /** Only for inference; it has no value. */
  readonly row?: R;
  /** @internal */
  readonly name: InputFormatName | 'verbatim';
  /** @internal */
  readonly columns?: Columns | undefined;
  /** @internal */
  readonly lineType?: AnyType;
  /** @internal */
  readonly options: FormatOptions;
  /** @internal */
  readonly lenient?: Leniency;
  /** @internal For a side input: the columns that its rows are looked up by. */
  readonly lookupBy?: string | readonly string[];
  /** @internal For `verbatim`: a header to be written as it is. */
  readonly title?: string | undefined;
}

/**
 * How the table commands read. JSON is known by its first bytes, a file may lack some of the columns, and a cell that
 * cannot be read is bad only if the job uses it.
 */
export interface Leniency {
  /** The input's column for each member of a row that has another name. */
  readonly sources: ReadonlyMap<string, string>;
  /** The fields that need not be in any record. */
  readonly optional: ReadonlySet<string>;
  /** The names that the header is found by, where they are not the declared ones. */
  readonly headerNames: readonly string[] | undefined;
}

/** A column of the input, how it is read, and the member of a row that holds it. */
export type ReadColumn = readonly [name: string, type: AnyType, member: string];

export function readColumns(format: Format): ReadColumn[] {
  const { columns = {}, lenient } = format;
  return typedColumns(columns).map(([member, type]) => [lenient?.sources.get(member) ?? member, type, member]);
}

/** A row for each line, empty ones too. */
export function lines<T extends AnyType = typeof t.text>(type?: T, options: FormatOptions = {}): Format<Infer<T>> {
  return { name: 'lines', lineType: checkedType(type ?? t.text, 'lines()'), options };
}

interface RecordFormat<Undeclared> {
  <C extends Columns>(columns: C, options?: FormatOptions): Format<Row<C>>;
  /** A type argument says what the rows are. Nothing checks that. */
  <R = Undeclared>(columns?: undefined, options?: FormatOptions): Format<NoInfer<R>>;
}

function recordFormat<Undeclared>(name: InputFormatName): RecordFormat<Undeclared> {
  return (columns?: Columns, options: FormatOptions = {}): Format<Untyped> => {
    if (columns !== undefined && (typeof columns !== 'object' || Array.isArray(columns))) {
      throw new UsageError(`expected columns such as { name: t.text }, got ${show(columns)}`);
    }
    if (columns) typedColumns(columns);
    return { name, columns, options };
  };
}

/** A table as RFC 4180 has it. With no columns declared, a row has the header's names and text values. */
export const csv: RecordFormat<Record<string, string>> = recordFormat('csv');
/** As `csv`, separated by tabs. */
export const tsv: RecordFormat<Record<string, string>> = recordFormat('tsv');
/** A JSON value on each line. A field's name may be a dotted path. */
export const jsonl: RecordFormat<Untyped> = recordFormat('jsonl');
/** The items of one JSON array, of any size. */
export const jsonArray: RecordFormat<Untyped> = recordFormat('json');

/** Columns bind by name, and only those that are declared are read. A name may be a dotted path into a struct. */
export const parquet: RecordFormat<Untyped> = recordFormat('parquet');

/** A log: the expression's named groups are the columns, and a line that does not match is a bad record. */
export function pattern<C extends Columns>(regex: RegExp | string, columns: C, options?: FormatOptions): Format<Row<C>>;
export function pattern(
  regex: RegExp | string,
  columns?: undefined,
  options?: FormatOptions,
): Format<Record<string, string>>;
export function pattern(regex: RegExp | string, columns?: Columns, options: FormatOptions = {}): Format<Untyped> {
  return csv(columns as Columns, { ...options, pattern: checkPattern(regex ?? null) });
}

/** For `output`: a record's items joined by `separator`, with nothing escaped and nulls left out. */
export function verbatim(separator = '\t'): Format<never> {
  return { name: 'verbatim', options: { delimiter: separator } };
}
