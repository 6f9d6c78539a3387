// The group and sort commands learn what each input holds before they make their job, and the run goes by that.

import { inputsAt } from '../engine/bind-inputs.js';
import type { RunInputs } from '../engine/request.js';
import type { Format } from '../formats/format.js';
import type { Layout } from '../formats/input/block.js';
import { indexOfName, noSuchColumns, unquotedName } from '../formats/input/column-names.js';
import type { Head } from '../formats/input/layout.js';
import { readOptions } from '../formats/input/options.js';
import { recorded } from '../formats/input/recorded-source.js';
import { TextInput } from '../formats/input/text-input.js';
import type { Job } from '../job/job.js';
import type { SplitOptions } from '../stages/split.js';
import { openFile, STDIN } from '../storage/file-source.js';
import type { InputFile } from '../storage/inputs.js';
import { show, UsageError } from '../support/errors.js';
import type { Scope } from '../support/scope.js';
import type { ColumnKind, ColumnUse, TableKind } from '../table/columns.js';
import { tableFormat } from '../table/columns.js';
import { t } from '../types/t.js';
import type { FlagValues } from './flags.js';
import { settingsOf } from './run-options.js';

const KINDS: Record<string, ColumnKind> = { n: 'number', d: 'instant', t: 'text' };

export interface Table {
  inputs: RunInputs;
  /** Of the files that are not empty. */
  layouts: Layout[];
  /** That of the first. */
  kind: TableKind;
}

/** `NAME`, `NAME:n`, `NAME:dr`, `"NAME":r` and so on. */
export function parseColumn(spelled: string, flag: string): ColumnUse {
  const [, name = '', suffix = ''] = /^(.*?)(?::([ndt]r?|r[ndt]?))?$/s.exec(spelled)!;
  if (name === '') throw new UsageError(`${flag}: expected the name of a column, got ${show(spelled)}`);
  return { name: unquotedName(name), kind: KINDS[suffix.replace('r', '')] ?? 'cell', isReversed: suffix.includes('r') };
}

function nameOf({ path }: InputFile): string {
  return path === STDIN ? 'stdin' : path;
}

async function readHeadOf(file: InputFile, format: Format, split: SplitOptions, scope: Scope): Promise<Head> {
  let source = await openFile(file.path, file.stats?.size);
  if (file.path === STDIN || !file.stats) {
    const { first, second } = recorded(source);
    scope.defer(() => second.close());
    [source, file.opened] = [first, second];
  }
  const text = new TextInput(source, nameOf(file));
  try {
    return await text.open(format, readOptions(format.options, split), split.inputFormat);
  } finally {
    await text.close();
  }
}

/** Refuses a name that no table has. Whether JSON has it is known only at its end. */
export async function openTable(
  paths: string[],
  names: readonly string[],
  flags: FlagValues,
  scope: Scope,
): Promise<Table> {
  const inputs = inputsAt([paths.length > 0 ? paths : [STDIN]]);
  const { split } = settingsOf(flags);
  const format = tableFormat([...new Set(names)].map((name) => [name, t.text]));
  for (const file of inputs.files) file.head = await readHeadOf(file, format, split, scope);
  const filled = inputs.files.filter(({ head }) => head!.layout.table?.names.length !== 0);
  const layouts = filled.map(({ head }) => head!.layout);
  const isLacking = ({ table, columns }: Layout, name: string): boolean =>
    !!table && columns.some((column) => column.name === name && column.position < 0);
  const absent = [...new Set(names)].filter((name) => layouts.every((layout) => isLacking(layout, name)));
  const [first] = layouts;
  if (first && absent.length > 0)
    throw new UsageError(`${nameOf(filled[0]!)}: ${noSuchColumns(absent, first.table!).message}`);
  const name =
    first && !first.table ? (first.format as TableKind['format']) : first?.table?.delimiter === '\t' ? 'tsv' : 'csv';
  return { inputs, layouts, kind: { format: name, hasHeader: flags.header ?? true } };
}

/** Matches the job's columns to each table's by name. One that a table lacks is empty there. */
export function bindColumns({ inputs }: Table, job: Job): RunInputs {
  const declared = Object.keys(job.steps[0]!.inputs[0]!.format.columns!);
  for (const file of inputs.files) {
    const { table, warnings } = file.head!.layout;
    if (!table) continue;
    const names = [...table.names, ...table.spareNames];
    table.positions = declared.map((name) => indexOfName(names, name));
    const absent = declared.filter((_, index) => table.positions[index]! < 0);
    if (absent.length > 0 && names.length > 0)
      warnings.push(`${nameOf(file)} has no column ${absent.map(show).join(', ')}, so that is empty in its rows`);
  }
  return inputs;
}
