import type { Layout } from '../formats/input/block.js';
import { folded, indexOfName } from '../formats/input/column-names.js';
import { loadOwnJob } from '../loader/load-job.js';
import { DataError, UsageError } from '../support/errors.js';
import type { Scope } from '../support/scope.js';
import { isJson } from '../table/columns.js';
import type { SortRequest } from '../table/sort-job.js';
import { execute } from './execute.js';
import type { Invocation } from './parse.js';
import { commaList } from './run-options.js';
import { bindColumns, openTable, parseColumn } from './table-head.js';

/** Rows that stay as they were typed can share an output only if they are laid out alike. */
function areAlike(layouts: readonly Layout[]): boolean {
  const shapeOf = ({ table }: Layout): string => JSON.stringify([table?.delimiter, table?.names.map(folded)]);
  return layouts.every((layout) => shapeOf(layout) === shapeOf(layouts[0]!));
}

/** The names of all the lists, each once, in the order that they first come. */
function united(lists: readonly (readonly string[])[]): string[] {
  const [first = [], ...others] = lists;
  const names = [...first];
  for (const name of others.flat()) if (indexOfName(names, name) < 0) names.push(name);
  return names;
}

export async function sortCommand({ flags, inputs }: Invocation, scope: Scope): Promise<void> {
  const by = commaList(flags.by).map((spelled) => parseColumn(spelled, '--by'));
  if (by.length === 0) throw new UsageError('say what to sort by, as in --by deptno:n,ename');
  if (flags['output-decimal'] !== undefined)
    throw new UsageError('--output-decimal: sort leaves every cell as it was typed');
  const table = await openTable(
    inputs,
    by.map(({ name }) => name),
    flags,
    scope,
  );
  const { layouts, kind } = table;
  if (layouts.some((layout) => !layout.table !== isJson(kind)))
    throw new DataError('some inputs are tables and others are JSON, and their rows cannot share one output');
  const format = flags['output-format'] ?? kind.format;
  const staysJson = isJson(kind) && format.startsWith('json');
  const changesFormat = !staysJson && format !== kind.format;
  const isConverted =
    layouts.length > 0 &&
    (changesFormat || !!flags['output-by'] || flags['output-delimiter'] !== undefined || !areAlike(layouts));
  const shown = united(layouts.map((layout) => layout.table?.names ?? []));
  const names = united([shown, ...layouts.map((layout) => layout.table?.spareNames ?? [])]);
  const request: SortRequest = { ...kind, by, isConverted, staysJson, names, shownNames: shown.length };
  const loaded = await loadOwnJob({ sort: request });
  const work = { loaded, inputs: bindColumns(table, loaded.job) };
  const isAsTyped = !isConverted && layouts[0]?.table;
  await execute(
    isAsTyped ? { ...work, title: isAsTyped.header, options: { outputFormat: undefined } } : work,
    flags,
    scope,
  );
}
