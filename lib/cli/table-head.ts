// The group and sort commands look at the head of their input before they make their job.

import { csv, type Format } from '../formats/format.js';
import { type Layout, NOT_A_ROW } from '../formats/input/block.js';
import { BlockReader } from '../formats/input/block-reader.js';
import type { ByteSource } from '../formats/input/byte-source.js';
import { jsonSample } from '../formats/input/layout.js';
import { readOptions } from '../formats/input/options.js';
import { TextInput } from '../formats/input/text-input.js';
import { openFile, STDIN } from '../storage/file-source.js';
import { type InputFile, listFiles } from '../storage/inputs.js';
import { DataError, show, UsageError } from '../support/errors.js';
import type { Scope } from '../support/scope.js';
import { type ColumnKind, type ColumnUse, inOrder, type TableKind } from '../table/columns.js';
import { t } from '../types/t.js';
import type { FlagValues } from './flags.js';
import { settingsOf } from './run-options.js';

const KINDS: Record<string, ColumnKind> = { n: 'number', d: 'instant', t: 'text' };

export interface TableHead extends TableKind {
  file: string;
  layout: Layout;
  /** A table's columns, or the fields of the first JSON rows. */
  names: string[];
  /** The first rows, with the wanted columns as text. */
  rows: Record<string, string>[];
}

/** `NAME`, `NAME:n`, `NAME:dr`, `NAME:r` and so on. */
export function parseColumn(spelled: string, flag: string): ColumnUse {
  const [, name = '', suffix = ''] = /^(.*?)(?::([ndt]r?|r[ndt]?))?$/s.exec(spelled)!;
  if (name === '') throw new UsageError(`${flag}: expected the name of a column, got ${show(spelled)}`);
  return { name, kind: KINDS[suffix.replace('r', '')] ?? 'cell', isReversed: suffix.includes('r') };
}

export function tableFiles(inputs: string[]): InputFile[] {
  return listFiles([inputs.length > 0 ? inputs : [STDIN]]);
}

/** What cannot be opened twice is read again from a record of what the first reader saw. */
function recorded(source: ByteSource): { first: ByteSource; second: ByteSource } {
  const seen: Buffer[] = [];
  let reading = Promise.resolve(0);
  let isFirstDone = false;
  const readAndKeep = async (into: Buffer): Promise<number> => {
    const count = isFirstDone ? 0 : await source.read(into);
    if (count > 0) seen.push(Buffer.from(into.subarray(0, count)));
    return count;
  };
  return {
    first: {
      read(into) {
        reading = readAndKeep(into);
        return reading;
      },
      close: async () => {
        isFirstDone = true;
      },
    },
    second: {
      async read(into) {
        await reading;
        const next = seen.shift();
        if (!next) return source.read(into);
        const count = next.copy(into);
        if (count < next.length) seen.unshift(next.subarray(count));
        return count;
      },
      close: () => source.close(),
    },
  };
}

function firstRows(bytes: Buffer, layout: Layout, format: Format): Record<string, string>[] {
  const block = { number: 0, input: 0, file: undefined, fileNumber: 0, offset: 0, layout, bytes };
  const { rows, close } = new BlockReader(format, {}, () => {}).open(block);
  const found: unknown[] = [];
  for (let more = true; more; ) {
    try {
      more = rows.next();
      if (more) found.push(rows.read());
    } catch (error) {
      // The run itself reports bad records.
      more = !(error instanceof DataError);
    }
  }
  close();
  return found.filter((row) => row !== NOT_A_ROW) as Record<string, string>[];
}

/** Refuses a file that lacks one of the columns. Undefined for a file with nothing in it. */
async function readTableHead(
  file: InputFile,
  names: readonly string[],
  flags: FlagValues,
  scope: Scope,
): Promise<TableHead | undefined> {
  const { split } = settingsOf(flags);
  const format = csv(inOrder([...new Set(names)].map((name) => [name, t.text])), { requireNames: true });
  const options = readOptions(format.options, split);
  let source = await openFile(file.path, file.stats?.size);
  if (file.path === STDIN || !file.stats) {
    const { first, second } = recorded(source);
    scope.defer(() => second.close());
    [source, file.opened] = [first, second];
  }
  const text = new TextInput(source, file.path === STDIN ? 'stdin' : file.path);
  try {
    await text.open(format, options, split.inputFormat);
    const { layout, size } = text.head(format, options);
    const { table } = layout;
    if (table?.names.length === 0) return undefined;
    const tableFormat = table?.delimiter === '\t' ? 'tsv' : 'csv';
    return {
      file: text.file!,
      names: table?.names ?? [...new Set(jsonSample(text.firstLines).flatMap((row) => Object.keys(row)))],
      format: table ? tableFormat : (layout.format as TableKind['format']),
      hasHeader: flags.header ?? true,
      layout,
      rows: firstRows(text.firstLines.subarray(size), layout, format),
    };
  } finally {
    await text.close();
  }
}

/** The heads of the files that have one. Only the first that has rows keeps them. */
export async function readTableHeads(
  files: readonly InputFile[],
  names: readonly string[],
  flags: FlagValues,
  scope: Scope,
): Promise<TableHead[]> {
  const heads: TableHead[] = [];
  let hasRows = false;
  for (const file of files) {
    const head = await readTableHead(file, names, flags, scope);
    if (!head) continue;
    heads.push(hasRows ? { ...head, rows: [] } : head);
    hasRows ||= head.rows.length > 0;
  }
  return heads;
}

export function emptyTable(flags: FlagValues): TableKind {
  return { format: 'csv', hasHeader: flags.header ?? true };
}
