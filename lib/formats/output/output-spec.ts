import { checkChoice } from '../../support/checks.js';
import { UsageError } from '../../support/errors.js';
import { option, optionName } from '../../support/option-names.js';
import { isIndex } from '../../support/ordered-object.js';
import type { Format } from '../format.js';
import type { Layout } from '../input/block.js';
import { WHITESPACE } from '../input/lines/line-fields.js';
import { checkDelimiter } from '../input/options.js';

const OUTPUT_FORMATS = ['text', 'csv', 'tsv', 'jsonl', 'json', 'excel-csv', 'parquet'] as const;
export type OutputFormatName = (typeof OUTPUT_FORMATS)[number];

export interface OutputOptions {
  /** By default that of the job's `output`, or else text. */
  outputFormat?: OutputFormatName | undefined;
  /** For tables. Both default to the input's. */
  outputDelimiter?: string | undefined;
  outputDecimal?: '.' | ',' | undefined;
  /** Columns whose values name the folders that records go into. */
  outputBy?: readonly string[] | undefined;
}

/** How records become bytes. Plain data, because it travels to workers. */
export interface OutputSpec {
  format: OutputFormatName | 'verbatim';
  delimiter: string;
  decimal: '.' | ',';
  header: boolean;
  by: readonly string[];
  /** A header to be written as it is. */
  title?: string | undefined;
  /** The input's names, where some are numbers, which an object would not keep in their places. */
  order?: readonly string[] | undefined;
}

export function checkOutputOptions(options: OutputOptions): OutputOptions {
  return {
    outputFormat: checkChoice(options.outputFormat, OUTPUT_FORMATS, optionName('outputFormat')),
    outputDelimiter: checkDelimiter(options.outputDelimiter, optionName('outputDelimiter')),
    outputDecimal: checkChoice(options.outputDecimal, ['.', ','] as const, optionName('outputDecimal')),
    outputBy: options.outputBy ?? [],
  };
}

/** `input` is the layout of the first input, once that is known. */
export function outputSpec(output: Format | undefined, options: OutputOptions, input: Layout | undefined): OutputSpec {
  const declared = output?.name === 'lines' ? undefined : output?.name;
  const format =
    (options.outputFormat === 'text' && declared === 'verbatim' ? declared : options.outputFormat) ??
    declared ??
    'text';
  const own = output?.options ?? {};
  const by = options.outputBy ?? [];
  if (format === 'verbatim')
    return { format, delimiter: own.delimiter ?? '\t', decimal: '.', header: false, by, title: output!.title };

  const isTable = format === 'csv' || format === 'tsv' || format === 'excel-csv';
  if (!isTable && (options.outputDelimiter !== undefined || (format !== 'text' && options.outputDecimal === ','))) {
    throw new UsageError(
      `${option('outputDelimiter')} and ${option('outputDecimal')} are for tables; add ${option('outputFormat', 'csv')}`,
    );
  }
  const ownDelimiter = declared === 'verbatim' ? undefined : checkDelimiter(own.delimiter, 'output');
  const inherited =
    input?.table && !['\t', WHITESPACE].includes(input.table.delimiter) ? input.table.delimiter : undefined;
  return {
    format,
    delimiter: options.outputDelimiter ?? (format === 'tsv' || !isTable ? '\t' : (ownDelimiter ?? inherited ?? ',')),
    decimal: options.outputDecimal ?? (isTable ? (own.decimal ?? input?.decimal) : undefined) ?? '.',
    header: isTable && own.header !== false,
    by,
    order: input?.names.some(isIndex) && !output?.columns ? input.names : undefined,
  };
}

/** For what writes records as they come, and has no commit. */
export function checkStreamable(spec: OutputSpec, user: string): OutputSpec {
  if (spec.format !== 'parquet') return spec;
  throw new UsageError(`${user} cannot write Parquet, whose columns get their types from all the records`);
}
