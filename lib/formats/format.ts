import { show, UsageError } from '../support/errors.js';
import type { DateOrder, EpochUnit } from '../types/cell-style.js';
import { type Columns, checkedType, type Row, t, typedColumns, type Untyped } from '../types/t.js';
import type { AnyType, Infer } from '../types/type.js';

export const INPUT_FORMATS = ['lines', 'csv', 'tsv', 'jsonl', 'json'] as const;
export type InputFormatName = (typeof INPUT_FORMATS)[number];

export interface FormatOptions {
  /** One ASCII character. By default it is found among comma, semicolon, tab and pipe. */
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
  /** @internal For the table commands: JSON is known by its first bytes, and a file may lack some of the columns. */
  readonly isLenient?: boolean;
}

/** A row for each line, empty ones too. */
export function lines<T extends AnyType = typeof t.text>(type?: T, options: FormatOptions = {}): Format<Infer<T>> {
  return { name: 'lines', lineType: checkedType(type ?? t.text, 'lines()'), options };
}

interface RecordFormat<Undeclared> {
  <C extends Columns>(columns: C, options?: FormatOptions): Format<Row<C>>;
  (columns?: undefined, options?: FormatOptions): Format<Undeclared>;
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

/** For `output`: a record's items joined by `separator`, with nothing escaped and nulls left out. */
export function verbatim(separator = '\t'): Format<never> {
  return { name: 'verbatim', options: { delimiter: separator } };
}
