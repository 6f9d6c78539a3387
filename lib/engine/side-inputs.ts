// Reads side inputs whole, each by a small run of its own.

import { Readable } from 'node:stream';
import { MB } from '../bytes/size.js';
import { detach } from '../bytes/slice.js';
import type { Format } from '../formats/format.js';
import type { Output } from '../formats/output/output-buffer.js';
import { defineJob } from '../job/job.js';
import type { SideData } from '../job/lookup.js';
import { LookupBuilder } from '../job/lookup.js';
import { loadJob } from '../loader/load-job.js';
import type { Paths } from '../storage/inputs.js';
import { listFiles, pathList } from '../storage/inputs.js';
import { DataError, show, UsageError } from '../support/errors.js';
import { namedInput } from '../support/option-names.js';
import type { Untyped } from '../types/t.js';
import type { RunInputs, RunRequest } from './request.js';
import type { Settings } from './settings.js';
import { checkSettings } from './settings.js';

type OpenRun = (request: RunRequest) => Promise<{ outputs(): AsyncIterable<Output> }>;

/** Nothing is sorted or written, so more would only be used for larger blocks. */
const READING_MEMORY = 8 * MB;

/** Options about a table's shape are for the main input, and a bad row here is never skipped. */
async function readRows(
  name: string,
  format: Format,
  inputs: RunInputs,
  { memory, tmpDir, split }: Settings,
  open: OpenRun,
): Promise<SideData[string]> {
  const { encoding, decimal, dateOrder, epoch, maxRecordSize } = split;
  const builder = format.lookupBy === undefined ? undefined : new LookupBuilder(format);
  const rows: unknown[] = [];
  const { lookupBy: _, ...input } = format;
  const job = defineJob({
    input,
    reducers: 0,
    map: (row) => (builder ? builder.add(row as Untyped) : void rows.push(detach(row))),
  });
  const settings = checkSettings(
    {
      memory: Math.min(memory, READING_MEMORY),
      tmpDir,
      encoding,
      decimal,
      dateOrder,
      epoch,
      null: split.null,
      maxRecordSize,
    },
    'mapReduce',
  );
  try {
    const run = await open({ loaded: await loadJob(job), settings, inputs, output: 'objects', streamName: name });
    for await (const _ of run.outputs());
  } catch (error) {
    throw error instanceof DataError ? Object.assign(error, { skippable: false }) : error;
  }
  return builder?.finish() ?? rows;
}

/** The paths of the side inputs that are files, by name. */
export function sidePathsOf({ settings, inputs }: RunRequest): Record<string, string[]> {
  const files = Object.entries(settings.sideInputs ?? {}).filter(([, input]) => !Array.isArray(input));
  return { ...Object.fromEntries(files.map(([name, path]) => [name, pathList(path as Paths)])), ...inputs.sidePaths };
}

function inputsOf(name: string, request: RunRequest): RunInputs {
  const paths = sidePathsOf(request);
  if (Object.hasOwn(paths, name)) return { files: listFiles([paths[name]!]), sidePaths: {} };
  const rows = request.settings.sideInputs?.[name];
  if (!Array.isArray(rows))
    throw new UsageError(`the job needs the side input ${show(name)}; give it with ${namedInput(name, 'sideInputs')}`);
  return {
    files: [],
    streams: [{ input: 0, file: undefined, open: async () => Readable.from([rows]) }],
    sidePaths: {},
  };
}

/** For each step, its side inputs' rows. */
export async function readSideInputs(request: RunRequest, open: OpenRun): Promise<SideData[]> {
  const all: SideData[] = [];
  for (const step of request.loaded.job.steps) {
    const tables: [string, SideData[string]][] = [];
    for (const [name, format] of Object.entries(step.sideInputs))
      tables.push([name, await readRows(name, format, inputsOf(name, request), request.settings, open)]);
    all.push(Object.fromEntries(tables));
  }
  return all;
}
