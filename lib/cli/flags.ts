// Every flag: what it takes, what it is for, and which commands have it.

export type CommandName = 'job' | 'mapper' | 'cat' | 'group' | 'sort' | 'join' | 'describe' | 'check';

export interface Flag {
  /** A `list` may be repeated. A `switch` has a `--no-` form. */
  takes: 'text' | 'number' | 'list' | 'switch';
  does: string;
  alias?: string;
  /** By default, every command. */
  of?: readonly CommandName[];
}

const QUERIES: readonly CommandName[] = ['cat', 'group', 'sort', 'join'];
const FORMATS: readonly CommandName[] = ['job', ...QUERIES];
const RUNS: readonly CommandName[] = [...FORMATS, 'mapper'];
const TABLES: readonly CommandName[] = [...FORMATS, 'describe', 'check'];
const JOBS: readonly CommandName[] = [...RUNS, 'check'];

export const FLAG_GROUPS = {
  'The job': {
    job: { takes: 'text', does: 'NAME of a built-in job, or FILE (.ts, .js, .mjs)', of: ['job', 'check'] },
    set: { takes: 'list', alias: 'D', does: 'NAME=VALUE: a job parameter', of: JOBS },
    input: { takes: 'list', does: 'NAME=PATH: an input of a join, or a side input', of: ['job', 'check'] },

    reducers: { takes: 'number', alias: 'r', does: "N: how many partitions (the job's own number, else 1)", of: JOBS },
    combiner: { takes: 'text', does: 'CMD, with --mapper. For any job, --no-combiner turns combining off', of: RUNS },
  },
  Tables: {
    let: { takes: 'list', does: 'NAME=EXPRESSION: add or replace a column', of: QUERIES },
    where: { takes: 'list', does: 'EXPRESSION: keep the rows for which it is true', of: QUERIES },
    select: { takes: 'list', does: 'COLUMN[:n|:d],…: the columns to write', of: ['cat', 'sort', 'join'] },
    by: { takes: 'list', does: 'COLUMN[:n|:d][r],…: as a number, as a date, reversed', of: ['group', 'sort'] },
    agg: {
      takes: 'list',
      does: '[NAME=]KIND[:COLUMN],… with KIND one of count, sum, mean, min, max, first, last, median, distinct, stddev, variance, or a percentile such as p95',
      of: ['group'],
    },
    order: { takes: 'list', does: 'COLUMNS of the result to sort it by, as in count:r', of: ['group'] },
    per: { takes: 'list', does: 'COLUMNS to sort by first, for each value of which --limit counts', of: ['sort'] },
    limit: { takes: 'number', does: 'N: write only the first rows', of: QUERIES },
    on: { takes: 'list', does: 'LEFT[=RIGHT],…: the columns that must be equal', of: ['join'] },
    left: { takes: 'switch', does: 'Keep the left rows that have no match', of: ['join'] },
    full: { takes: 'switch', does: 'Keep the rows of both sides that have no match', of: ['join'] },
    semi: { takes: 'switch', does: 'Write only the left rows that have a match', of: ['join'] },
    anti: { takes: 'switch', does: 'Write only the left rows that have no match', of: ['join'] },
    all: { takes: 'switch', does: 'Read every row, and not only the first 10,000', of: ['describe'] },
    'print-job': { takes: 'switch', does: 'Print a job file that gives the same result', of: QUERIES },
  },
  'Commands as mapper and reducer': {
    mapper: { takes: 'text', does: 'CMD: reads lines, and writes KEY TAB VALUE lines', of: ['mapper'] },
    reducer: { takes: 'text', does: 'CMD: reads those lines sorted', of: ['mapper'] },
    'split-size': { takes: 'text', does: 'SIZE: cut a plain input among mappers (one for each input)', of: ['mapper'] },
    'key-fields': { takes: 'number', does: 'N: how many fields make the key (1)', of: ['mapper'] },
    'partition-keys': { takes: 'list', does: 'SPEC such as 1,1: the part of the key to partition by', of: ['mapper'] },
    'sort-keys': { takes: 'list', does: 'SPEC such as 2,2nr: a part of the key to sort by', of: ['mapper'] },
  },
  Input: {
    'input-format': {
      takes: 'text',
      does: "csv, tsv, jsonl, json or parquet (by extension, else the job's)",
      of: TABLES,
    },
    delimiter: { takes: 'text', does: 'CHARACTER between fields, or whitespace (found among , ; tab |)', of: TABLES },
    pattern: { takes: 'text', does: 'REGEX for each line of a log, whose named groups are the columns', of: TABLES },
    header: { takes: 'switch', does: 'The table has a header; --no-header says it has none', of: TABLES },
    quote: { takes: 'switch', does: '--no-quote makes quotes plain text', of: TABLES },
    decimal: { takes: 'text', does: '. or , as the decimal mark', of: TABLES },
    'date-order': { takes: 'text', does: 'dmy, mdy or ymd', of: TABLES },
    null: { takes: 'list', does: 'TEXT that stands for an empty cell, such as NA', of: TABLES },
    escape: { takes: 'text', does: 'CHAR that makes the next one plain text, such as \\', of: TABLES },
    comment: { takes: 'text', does: 'CHAR: drop the lines that start with it', of: TABLES },
    'skip-lines': { takes: 'number', does: 'N: drop the first lines of each input', of: TABLES },
    epoch: { takes: 'text', does: 's, ms, us or ns: the unit of times that are numbers (ms)', of: TABLES },
    'json-path': { takes: 'text', does: 'PATH of the array that holds the rows of a JSON document', of: TABLES },
    encoding: { takes: 'text', does: 'NAME such as windows-1252 or utf-16le (utf-8)' },
    'max-record-size': { takes: 'text', does: 'SIZE (64M)' },
    'skip-bad-records': { takes: 'switch', does: 'Count bad records instead of failing' },
    rejects: { takes: 'text', does: 'FILE: skip bad records, and keep them there', of: RUNS },
    'max-bad-records': { takes: 'number', does: 'N: skip bad records, but no more than that' },
  },
  Output: {
    output: { takes: 'text', alias: 'o', does: 'DIR for part files and _SUCCESS (else stdout)', of: RUNS },
    'output-file': { takes: 'text', does: 'FILE for the whole result, whose name gives the format', of: RUNS },
    overwrite: { takes: 'switch', does: 'Replace an earlier result, once the new one is whole', of: RUNS },
    'output-format': {
      takes: 'text',
      does: 'text, csv, tsv, jsonl, json, excel-csv or parquet',
      of: [...FORMATS, 'describe'],
    },
    'output-delimiter': { takes: 'text', does: "CHARACTER (the input's)", of: FORMATS },
    'output-decimal': { takes: 'text', does: ". or , (the input's)", of: FORMATS },
    'output-by': { takes: 'list', does: 'COLUMNS whose values name folders, as in customer=X', of: FORMATS },
    gzip: { takes: 'switch', does: 'Compress the output', of: RUNS },
  },
  Partitioning: {
    partitioner: { takes: 'text', does: 'hash, total-order, letter-range or random', of: JOBS },
    sampler: { takes: 'text', does: 'random, interval or split, for total-order (random)', of: RUNS },
    'sample-rate': { takes: 'number', does: 'F: the fraction of keys to sample (1; 0.01 for interval)', of: RUNS },
    samples: { takes: 'number', does: 'N: the most keys in a random or split sample (10000)', of: RUNS },
    'sample-splits': { takes: 'number', does: 'N: how many 128 MB splits to sample (all)', of: RUNS },
    seed: { takes: 'number', does: 'N: for the random sampler and partitioner (0)', of: JOBS },
    'partition-file': { takes: 'text', does: 'FILE of split points, one key a line', of: RUNS },
    'save-partition-file': { takes: 'text', does: 'FILE to write the split points to', of: RUNS },
  },
  Resources: {
    memory: { takes: 'text', alias: 'm', does: 'SIZE, at least 64K (256M)', of: [...RUNS, 'describe'] },
    workers: { takes: 'number', does: 'N threads; 0 for none (the cores)', of: [...RUNS, 'describe'] },
    'tmp-dir': { takes: 'text', does: "DIR for scratch files (the system's)" },
    'compress-spills': { takes: 'switch', does: 'Trade time for scratch space', of: RUNS },
    resume: { takes: 'switch', does: 'Keep finished work if cut off, and use what was kept', of: FORMATS },
  },
  Spark: {
    spark: { takes: 'text', does: 'MASTER: run through spark-submit', of: FORMATS },
    'spark-conf': { takes: 'list', does: 'K=V for spark-submit', of: FORMATS },
    'dry-run': { takes: 'switch', does: 'Print the spark-submit command instead', of: FORMATS },
  },
  Reporting: {
    progress: { takes: 'switch', does: 'Show progress even when stderr is no terminal', of: RUNS },
    verbose: { takes: 'switch', does: 'Print a summary at the end', of: RUNS },
    stats: { takes: 'text', does: 'FILE for counters, partitions and times, as JSON', of: RUNS },
  },
} as const satisfies Record<string, Record<string, Flag>>;

type Groups = typeof FLAG_GROUPS;
type AllFlags = { [G in keyof Groups]: (flags: Groups[G]) => void }[keyof Groups] extends (flags: infer All) => void
  ? All
  : never;

interface ValueKinds {
  text: string;
  number: number;
  list: string[];
  switch: boolean;
}

export type FlagValues = {
  [N in Exclude<keyof AllFlags, 'combiner'>]?: AllFlags[N] extends { takes: infer T extends keyof ValueKinds }
    ? ValueKinds[T]
    : never;
} & { combiner?: string | boolean };

export const FLAGS: Record<string, Flag> = Object.assign({}, ...Object.values(FLAG_GROUPS));

export function isFlagOf({ of }: Flag, command: CommandName): boolean {
  return of?.includes(command) ?? true;
}
