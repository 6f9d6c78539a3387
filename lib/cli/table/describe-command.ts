import { Readable } from 'node:stream';
import { asBuffer } from '../../bytes/pool.js';
import { openRun } from '../../engine/open-run.js';
import type { Settings } from '../../engine/settings.js';
import { checkSettings } from '../../engine/settings.js';
import type { Stats } from '../../engine/stats.js';
import { csv } from '../../formats/format.js';
import type { Layout } from '../../formats/input/block.js';
import { WHITESPACE } from '../../formats/input/lines/line-fields.js';
import { Framing } from '../../formats/output/framing.js';
import { ByteBuffer } from '../../formats/output/output-buffer.js';
import { checkStreamable, outputSpec } from '../../formats/output/output-spec.js';
import { itemText } from '../../formats/output/record-writers.js';
import { loadJob } from '../../loader/load-job.js';
import { show } from '../../support/errors.js';
import type { Scope } from '../../support/scope.js';
import { cell } from '../../table/runtime/cell-types.js';
import type { ColumnSummary } from '../../table/survey.js';
import { summaryJob } from '../../table/survey.js';
import { t } from '../../types/t.js';
import { report } from '../execute.js';
import type { Invocation } from '../parse.js';
import { settingsOf } from '../run-options.js';
import { stdoutWriter } from '../stdout.js';
import { escapeControls, grouped, say } from '../wording.js';
import { TableFiles } from './inputs.js';

const HEAD_ROWS = 10_000;
const LONGEST_SHOWN = 32;
const WORDS_OF_A_LOG_LINE = 4;
const TITLES = ['column', 'kind', 'empty', 'least', 'greatest', 'example'];
const DELIMITER_WORDS: Record<string, string> = {
  ',': 'comma',
  ';': 'semicolon',
  '\t': 'tab',
  '|': 'pipe',
  ' ': 'space',
};

/** Runs the summary on all the rows, or on those that a first run has taken from the head. */
async function summarise(
  files: TableFiles,
  isWhole: boolean,
  settings: Settings,
  scope: Scope,
): Promise<{ columns: Map<string, ColumnSummary>; rows: number; stats: Stats }> {
  const { options, spelling } = files.describe();
  const request = isWhole
    ? { summary: { options, spelling, limit: undefined } }
    : { cells: { options, limit: HEAD_ROWS } };
  const reading = await files.survey(request, settings.badRecords, true);
  let { run, outputs } = reading;
  if (!isWhole) {
    const stream = {
      input: 0,
      file: undefined,
      open: async () => Readable.from(outputs).map(({ objects }) => objects),
    };
    const loaded = await loadJob(summaryJob(spelling, [options.null ?? []].flat()));
    run = await openRun(
      {
        loaded,
        settings: checkSettings({}, 'mapReduce'),
        inputs: { files: [], streams: [stream], sidePaths: {} },
        output: 'objects',
      },
      scope,
    );
  }
  const found: [string, ColumnSummary][] = [];
  for await (const { objects } of isWhole ? outputs : run.outputs()) found.push(...(objects as typeof found));
  return {
    columns: new Map(found.sort(([, a], [, b]) => a.place - b.place)),
    rows: run.stats().counters.rows ?? 0,
    stats: reading.run.stats(),
  };
}

function rowOf(name: string, summary: ColumnSummary | undefined, rows: number): unknown[] {
  if (!summary?.filled) return [name, 'empty', rows, null, null, null];
  const { filled, numbers, dates, booleans, ambiguous, least, greatest, example } = summary;
  const kind = numbers === filled ? 'number' : dates === filled ? 'date' : 'text';
  if (ambiguous > 0 && kind !== 'text')
    say(
      `column ${show(name)} has cells that could be read in two ways; say which with ${kind === 'date' ? '--date-order' : '--decimal'}`,
    );
  const print = kind === 'date' ? cell.instant().optional().printer(true)! : (value: unknown) => value;
  const extremes = [least, greatest].map((of) => (ambiguous > 0 && kind !== 'text' ? null : print(of[kind] as never)));
  return [name, booleans === filled ? 'boolean' : kind, rows - filled, ...extremes, example];
}

function aligned(rows: readonly string[][]): string {
  const widths = rows[0]!.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column]!.length), 0));
  return rows
    .map(
      (row) =>
        `${row
          .map((text, column) => text.padEnd(widths[column]!))
          .join('  ')
          .trimEnd()}\n`,
    )
    .join('');
}

function shown(value: unknown, column: number): string {
  const text = escapeControls(itemText(value)).replace(/[\n\t]/g, ' ');
  return column > 0 && text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN - 1).toWellFormed()}…` : text;
}

function factsOf({ format, table, decimal }: Layout): string[][] {
  if (!table || table.pattern) return [['format:', table ? 'pattern' : format]];
  return [
    ['format:', table.delimiter === '\t' ? 'tsv' : table.delimiter === WHITESPACE ? 'table' : 'csv'],
    ['delimiter:', DELIMITER_WORDS[table.delimiter] ?? table.delimiter],
    ['header:', table.header === undefined ? 'no' : 'yes'],
    ...(decimal === ',' ? [['decimal:', 'comma']] : []),
  ];
}

/** A log, or a JSON document that wraps its rows, reads without an error but is of no use as it stands. */
function adviceOn(layout: Layout | undefined, columns: Map<string, ColumnSummary>, rows: number): string | undefined {
  if (!layout) return undefined;
  const { format, table, names } = layout;
  if (table && !table.pattern && names.length === 1 && names[0]!.split(/\s+/).length >= WORDS_OF_A_LOG_LINE)
    return 'each line is one column; to split a log, use --pattern or --delimiter whitespace';
  if (!format.startsWith('json') || rows !== 1) return undefined;
  const [path] = [...columns].find(([, { example }]) => example?.startsWith('[{')) ?? [];
  return path && `the input is one row; if the rows are the items of ${show(path)}, say so with --json-path`;
}

export async function describeCommand({ flags, inputs }: Invocation, scope: Scope): Promise<void> {
  const settings = settingsOf(flags);
  const files = await TableFiles.open(inputs, [], settings, scope);
  files.checkHeads();
  const { columns, rows, stats } = await summarise(files, !!flags.all, settings, scope);
  const { holds, names } = files.describe();
  const listed = [...new Set([...(holds === 'tables' ? names : []), ...columns.keys()])];
  const described = listed.map((name) => rowOf(name, columns.get(name), rows));
  const write = stdoutWriter(scope);
  if (settings.output.outputFormat) {
    const output = csv(Object.fromEntries(TITLES.map((title) => [title, t.any])));
    const spec = checkStreamable(outputSpec(output, settings.output, undefined), 'describe');
    const [buffer, framing] = [new ByteBuffer(0, spec, output.columns, undefined), new Framing(spec, TITLES)];
    for (const row of described) buffer.write(row);
    const bytes = buffer.take()?.bytes;
    await write(Buffer.concat([...(bytes ? framing.around(asBuffer(bytes), TITLES) : []), framing.closing()]));
  } else {
    const count = flags.all || rows < HEAD_ROWS ? grouped(rows) : `${grouped(rows)} were read; --all reads the rest`;
    const facts = aligned([...(files.layouts[0] ? factsOf(files.layouts[0]) : []), ['rows:', count]]);
    await write(Buffer.from(`${facts}\n${aligned([TITLES, ...described.map((row) => row.map(shown))])}`));
  }
  const advice = flags['json-path'] === undefined && adviceOn(files.layouts[0], columns, rows);
  if (advice) say(advice);
  report(stats, flags);
}
