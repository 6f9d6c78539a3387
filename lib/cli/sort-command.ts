import { DataError, UsageError } from '../errors.js';
import type { SortRequest } from '../jobs/sort-table.js';
import { isJson } from '../jobs/table-columns.js';
import { loadOwnJob } from '../run/load-job.js';
import type { Scope } from '../stages/scope.js';
import { execute } from './execute.js';
import type { FlagValues } from './flags.js';
import type { Invocation } from './parse.js';
import { commaList } from './run-options.js';
import { emptyTable, parseColumn, readTableHead, type TableHead, tableFiles } from './table-head.js';

/** Rows that stay as they were typed can share an output only if they are laid out alike. */
function shapeOf({ layout: { table } }: TableHead): string {
  return JSON.stringify(table && [table.delimiter, table.names.map((name) => name.toLowerCase())]) ?? 'JSON';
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
  let head: TableHead | undefined;
  for (const file of files) {
    const next = await readTableHead(
      file,
      by.map(({ name }) => name),
      flags,
      scope,
    );
    head ??= next;
    if (!next || !head || shapeOf(next) === shapeOf(head)) continue;
    throw new DataError(
      'its columns or its delimiter differ from those of the first input, so their rows cannot share a table',
      { file: file.path },
    );
  }

  const { format, hasHeader } = head ?? emptyTable(flags);
  const request: SortRequest = {
    format,
    hasHeader,
    by,
    isConverted: !!head && isConverted(head, flags),
    names: head?.layout.table?.names ?? [],
  };
  const isAsTyped = !request.isConverted && !isJson(request);
  const work = { loaded: await loadOwnJob('sortJob', request), files, sidePaths: {} };
  await execute(
    isAsTyped && head ? { ...work, title: head.layout.table?.header, options: { outputFormat: undefined } } : work,
    flags,
    scope,
  );
}
