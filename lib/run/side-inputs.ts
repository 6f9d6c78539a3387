import { DataError, show, UsageError } from '../errors.js';
import type { Format } from '../formats/format.js';
import type { Job } from '../job/job.js';
import { emptyLedger } from '../stages/ledger.js';
import type { Scope } from '../stages/scope.js';
import type { Source } from '../stages/split.js';
import { fileSources, listFiles, pathOf } from './inputs.js';
import type { StageOptions } from './options.js';
import { readThrough } from './read-through.js';
import type { Settings } from './settings.js';

export type SideRows = Record<string, readonly unknown[]>;

/** Flags about a table's shape are for the main input, and a bad row here is never skipped. */
async function readRows(name: string, format: Format, sources: Source[], settings: Settings): Promise<unknown[]> {
  const { encoding, decimal, dateOrder, maxRecordSize } = settings.split;
  const strict = {
    ...settings,
    split: { encoding, decimal, dateOrder, maxRecordSize },
    badRecords: { skips: false, most: 0 },
  };
  const rows: unknown[] = [];
  try {
    for await (const { objects } of readThrough(format, sources, strict, { ledger: emptyLedger(), unnamed: name })) {
      for (const [row] of objects as [unknown][]) rows.push(row);
    }
  } catch (error) {
    throw error instanceof DataError ? Object.assign(error, { skippable: false }) : error;
  }
  return rows;
}

/** The paths of the side inputs that are files. */
export function sidePathsOf(given: StageOptions['sideInputs'] = {}): Record<string, string[]> {
  const files = Object.entries(given).filter(([, input]) => !Array.isArray(input));
  return Object.fromEntries(files.map(([name, path]) => [name, [pathOf(path as string | URL)]]));
}

/** For each step, its side inputs' rows. */
export async function readSideInputs(
  job: Job,
  given: { paths: Record<string, string[]>; rows: StageOptions['sideInputs'] },
  settings: Settings,
  scope: Scope,
): Promise<SideRows[]> {
  const sourcesOf = (name: string): Source[] => {
    if (Object.hasOwn(given.paths, name)) return fileSources(listFiles([given.paths[name]!]), scope, () => {});
    const rows = given.rows?.[name];
    if (!Array.isArray(rows))
      throw new UsageError(`the job needs the side input ${show(name)}; give it with --input ${name}=PATH`);
    const arrays = async function* (): AsyncGenerator<unknown[]> {
      yield rows;
    };
    return [{ input: 0, file: undefined, open: async () => arrays() }];
  };
  const all: SideRows[] = [];
  for (const step of job.steps) {
    const tables: [string, unknown[]][] = [];
    for (const [name, format] of Object.entries(step.sideInputs))
      tables.push([name, await readRows(name, format, sourcesOf(name), settings)]);
    all.push(Object.fromEntries(tables));
  }
  return all;
}
