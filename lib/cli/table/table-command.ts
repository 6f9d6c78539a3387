// `cat`, `group`, `sort` and `join`: flags and heads become a plan, and the plan a job like any other.

import type { RunOptions } from '../../engine/options.js';
import type { Settings } from '../../engine/settings.js';
import { csv } from '../../formats/format.js';
import type { Layout } from '../../formats/input/block.js';
import { folded, indexOfName } from '../../formats/input/column-names.js';
import { WHITESPACE } from '../../formats/input/lines/line-fields.js';
import { outputSpec } from '../../formats/output/output-spec.js';
import { loadOwnJob } from '../../loader/load-job.js';
import { STDIN } from '../../storage/file-source.js';
import { UsageError } from '../../support/errors.js';
import type { Scope } from '../../support/scope.js';
import { compilePlan } from '../../table/compile.js';
import { namesInExpressions } from '../../table/expression.js';
import { folderFilter } from '../../table/folder-filter.js';
import { keyWarnings } from '../../table/key-warnings.js';
import type { TableInput, TableOutput, TableQuery } from '../../table/plan.js';
import { surelyEnds } from '../../table/syntax.js';
import { printJob } from '../../table/table-job.js';
import { beginAlone, leaveTasksToWorkers, startMissingWorkers } from '../early-workers.js';
import { execute } from '../execute.js';
import type { Invocation } from '../parse.js';
import { settingsOf } from '../run-options.js';
import { stdoutWriter } from '../stdout.js';
import { TableFiles } from './inputs.js';
import { namesSought, parseQuery } from './query.js';
import { isSlight } from './slight-work.js';

/** Rows that stay as they were typed can share an output only if they are laid out alike. */
function areAlike(layouts: readonly Layout[]): boolean {
  const shapeOf = ({ table }: Layout): string =>
    JSON.stringify([table?.delimiter, table?.header !== undefined && table.names.map(folded)]);
  return layouts.every((layout) => shapeOf(layout) === shapeOf(layouts[0]!));
}

/** Parquet is written only when it is asked for. */
function formatOf(layout: Layout | undefined): TableOutput['format'] {
  if (layout?.format === 'parquet') return 'csv';
  if (layout && !layout.table) return layout.format as 'json' | 'jsonl';
  return ['\t', WHITESPACE].includes(layout?.table?.delimiter ?? '') ? 'tsv' : 'csv';
}

function pairsRows({ join }: TableQuery): boolean {
  return !!join && join.kind !== 'semi' && join.kind !== 'anti';
}

/** `layouts` are those of the first input, whose format the output has unless it is given one. */
function planOutput(query: TableQuery, layouts: readonly Layout[], { output, split }: Settings): TableOutput {
  const { outputFormat, outputDelimiter, outputDecimal, outputBy } = output;
  const [first] = layouts;
  const own = formatOf(first);
  const asked = outputFormat ?? own;
  const isWhole = query.command !== 'group' && !query.select;
  const isUnchanged = isWhole && query.lets.length === 0 && !pairsRows(query);
  const staysJson =
    isWhole &&
    asked.startsWith('json') &&
    layouts.length > 0 &&
    layouts.every(({ format }) => format.startsWith('json')) &&
    query.join?.kind !== 'full';
  const keepsLayout = staysJson
    ? asked === 'jsonl'
    : asked === own &&
      layouts.every(({ format }) => format !== 'parquet') &&
      !first?.table?.pattern &&
      outputDelimiter === undefined &&
      areAlike(layouts) &&
      (!outputFormat || first?.table?.delimiter !== WHITESPACE);
  if (isUnchanged && outputDecimal !== undefined)
    throw new UsageError(`--output-decimal: ${query.command} leaves every cell as it was typed`);
  const isAsTyped =
    isUnchanged && ((keepsLayout && !outputBy?.length) || (!first && asked !== 'json' && asked !== 'parquet'));
  // A join reads its right input first, so the run could not take these from the input.
  const { delimiter, decimal } = outputSpec(csv(), { outputDelimiter, outputDecimal }, first);
  const format = asked === 'text' || asked === 'excel-csv' ? 'csv' : asked;
  return {
    rows: isAsTyped ? 'as typed' : staysJson ? 'json' : 'cells',
    format,
    options: {
      header: split.header === false && !split.pattern ? false : undefined,
      delimiter: format !== 'tsv' && (query.join || delimiter !== ',') ? delimiter : undefined,
      decimal: query.join || decimal === ',' ? decimal : undefined,
    },
  };
}

async function planInputs(
  query: TableQuery,
  sides: readonly TableFiles[],
  heads: readonly TableInput[],
  output: TableOutput,
): Promise<TableInput[]> {
  const inputs: TableInput[] = [];
  for (const [side, files] of sides.entries()) {
    const input = heads[side]!;
    const needsAllNames =
      query.command !== 'group' && !query.select && (side === 0 ? output.rows === 'cells' : pairsRows(query));
    const limit = query.command === 'cat' && query.wheres.length === 0 ? query.limit : undefined;
    // Otherwise `cat` would find a misspelt field only after it had written every row.
    const isListed = (name: string): boolean =>
      [name, name.split('.')[0]!].some((each) => indexOfName([...input.names, ...input.folderNames], each) >= 0);
    const hasDoubt =
      query.command === 'cat' &&
      query.limit === undefined &&
      input.names.length > 0 &&
      files.areAtHand &&
      !input.options.headerHas!.every(isListed);
    inputs.push(input.isOpen && (needsAllNames || hasDoubt) ? await files.describeWhole(limit) : input);
  }
  return inputs;
}

/** The flags that a job cannot hold. */
function usageOf({ join }: TableQuery, { output, split }: Settings): string {
  const { outputFormat } = output;
  const words = [
    'Run it with: mrstream --job FILE',
    split.inputFormat && `--input-format ${split.inputFormat}`,
    (outputFormat === 'text' || outputFormat === 'excel-csv') && `--output-format ${outputFormat}`,
    join ? '--input left=LEFT --input right=RIGHT' : 'INPUT…',
  ];
  return words.filter(Boolean).join(' ');
}

export async function tableCommand({ command, flags, inputs: paths }: Invocation, scope: Scope): Promise<void> {
  const query = await parseQuery(command as TableQuery['command'], flags);
  const expressions = [...query.wheres, ...query.lets.map(({ expression }) => expression)];
  if (flags.pattern !== undefined || !expressions.every(({ tree }) => surelyEnds(tree))) leaveTasksToWorkers();
  if (query.join && paths.length !== 2)
    throw new UsageError('join takes two inputs, LEFT and RIGHT, of which one may be - for stdin');
  if (query.join && paths.every((path) => path === STDIN)) throw new UsageError('standard input can be read only once');
  if (flags.spark !== undefined && paths.some((path) => /^[a-z][a-z\d+.-]+:\//i.test(path)))
    throw new UsageError(
      `${command} reads the heads of its inputs first, so they must be local paths; make a job from a local sample with --print-job`,
    );
  const settings = settingsOf(flags);
  const sought = (query.join ? [0, 1] : [0]).map((side) => namesSought(query, side));
  // A join's expressions may name the columns of either side.
  const others = query.join && namesInExpressions(query);
  const sides: TableFiles[] = [];
  for (const [side, names] of sought.entries())
    sides.push(
      await TableFiles.open(
        query.join ? [paths[side]!] : paths,
        names,
        settings,
        scope,
        query.command === 'cat',
        others,
      ),
    );
  if (!query.join) sides[0]!.keepOnly(folderFilter(query, sides[0]!.describe()));
  for (const files of sides) files.checkHeads();
  const output = planOutput(query, sides[0]!.layouts, settings);
  const heads = sides.map((files) => files.describe());
  // A mistake is refused before any pass over the input.
  const draft = compilePlan({ ...query, output, inputs: heads });
  const seemsSlight = isSlight(query, draft, settings, sides[0]!.indexedSize);
  if (seemsSlight) beginAlone();
  else startMissingWorkers();
  const planned = await planInputs(query, sides, heads, output);
  const isSettled = planned.every((input, side) => input === heads[side]);
  const job = isSettled ? draft : compilePlan({ ...query, output, inputs: planned });
  if (flags['print-job']) {
    await stdoutWriter(scope)(Buffer.from(await printJob(job, usageOf(query, settings))));
    return;
  }
  // The job of a join has its right input first.
  const readings = sides.map((files, side) => files.reading(sides.length - 1 - side, true));
  const inputs = {
    files: readings.flatMap(({ files }) => files),
    sidePaths: {},
    warnings: [...readings.flatMap(({ warnings = [] }) => warnings), ...keyWarnings(query, heads)],
  };
  const loaded = await loadOwnJob({ table: job });
  const options: RunOptions = output.rows === 'as typed' ? { outputFormat: 'text' } : {};
  if (flags.spark === undefined)
    return execute({ loaded, inputs, options, beginsAlone: seemsSlight ? 'always' : 'if small' }, flags, scope);
  const byInput = readings.toReversed().map(({ files }) => files.map(({ path }) => path));
  await (await import('../spark-command.js')).sparkCommand(
    { loaded, paths: byInput, sidePaths: {} },
    flags,
    scope,
    options,
  );
}
