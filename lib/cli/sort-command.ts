import { loadOwnJob } from '../loader/load-job.js';
import { DataError, UsageError } from '../support/errors.js';
import type { Scope } from '../support/scope.js';
import { isJson } from '../table/columns.js';
import type { SortRequest } from '../table/sort-job.js';
import { execute } from './execute.js';
import type { FlagValues } from './flags.js';
import type { Invocation } from './parse.js';
import { commaList } from './run-options.js';
import { emptyTable, parseColumn, readTableHeads, type TableHead, tableFiles } from './table-head.js';

/** Rows that stay as they were typed can share an output only if they are laid out alike. Others need the same names. */
function shapeOf({ layout: { table } }: TableHead, isAsTyped: boolean): string {
  if (!table) return 'JSON';
  const names = table.names.map((name) => name.toLowerCase());
  return JSON.stringify(isAsTyped ? [table.delimiter, names] : names.sort());
}

function columnsOf(heads: TableHead[], flags: FlagValues): string[] {
  const [head] = heads;
  if (!head || !isJson(head)) return head?.names ?? [];
  const staysJson = (flags['output-format'] ?? head.format).startsWith('json');
  return staysJson ? [] : [...new Set(heads.flatMap(({ names }) => names))];
}

function isConverted(head: TableHead, flags: FlagValues): boolean {
  const format = flags['output-format'] ?? head.format;
  if (flags['output-by'] || flags['output-delimiter'] !== undefined) return true;
  return isJson(head) ? format !== 'json' && format !== 'jsonl' : format !== head.format;
}

export async function sortCommand({ flags, inputs }: Invocation, scope: Scope): Promise<void> {
  const by = commaList(flags.by).map((spelled) => parseColumn(spelled, '--by'));
  if (by.length === 0) throw new UsageError('say what to sort by, as in --by deptno:n,ename');
  if (flags['output-decimal'] !== undefined)
    throw new UsageError('--output-decimal: sort leaves every cell as it was typed');
  const files = tableFiles(inputs);
  const heads = await readTableHeads(
    files,
    by.map(({ name }) => name),
    flags,
    scope,
  );
  const [head] = heads;
  const { format, hasHeader } = head ?? emptyTable(flags);
  const request: SortRequest = {
    format,
    hasHeader,
    by,
    isConverted: !!head && isConverted(head, flags),
    names: columnsOf(heads, flags),
  };
  const isAsTyped = !request.isConverted && !isJson(request);
  const odd = heads.find((other) => shapeOf(other, isAsTyped) !== shapeOf(head!, isAsTyped));
  if (odd) {
    const canConvert = shapeOf(odd, false) === shapeOf(head!, false);
    const advice = canConvert ? '; add --output-delimiter to have every row written afresh' : '';
    throw new DataError(`its columns or its delimiter differ from those of ${head!.file}${advice}`, { file: odd.file });
  }
  const work = { loaded: await loadOwnJob({ sort: request }), inputs: { files, sidePaths: {} } };
  await execute(
    isAsTyped && head ? { ...work, title: head.layout.table?.header, options: { outputFormat: undefined } } : work,
    flags,
    scope,
  );
}
