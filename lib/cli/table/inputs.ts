// A table command learns what each input holds before it makes its job.

import { inputsAt } from '../../engine/bind-inputs.js';
import { openRun } from '../../engine/open-run.js';
import type { RunInputs } from '../../engine/request.js';
import type { JobRun } from '../../engine/run.js';
import type { Settings } from '../../engine/settings.js';
import { checkSettings } from '../../engine/settings.js';
import type { Layout } from '../../formats/input/block.js';
import { folded, indexOfName } from '../../formats/input/column-names.js';
import { type FolderColumn, folderColumns, isPlainInteger } from '../../formats/input/folder-columns.js';
import { WHITESPACE } from '../../formats/input/lines/line-fields.js';
import { readOptions } from '../../formats/input/options.js';
import { TextInput } from '../../formats/input/text-input.js';
import type { Output } from '../../formats/output/output-buffer.js';
import { loadOwnJob } from '../../loader/load-job.js';
import type { OwnJobRequest } from '../../loader/own-jobs.js';
import type { BadRecordPolicy } from '../../stages/map/bad-record-tracker.js';
import { openFile, STDIN } from '../../storage/file-source.js';
import { type InputFile, seekableOf } from '../../storage/inputs.js';
import { Recording } from '../../storage/recording.js';
import { RunError } from '../../support/errors.js';
import type { Scope } from '../../support/scope.js';
import type { TableInput } from '../../table/plan.js';
import type { TableOptions } from '../../table/runtime/formats.js';
import { table } from '../../table/runtime/formats.js';
import { t } from '../../types/t.js';
import { commandThreads } from '../early-workers.js';
import { indexedSize } from './slight-work.js';

/** A row cannot be made of more fields of JSON than this. */
const MOST_FIELDS = 10_000;

/** The names of all the lists, each once, in the order that they first come. */
function united(lists: readonly (readonly string[])[], inAnyCase: boolean): string[] {
  const [first = [], ...others] = lists;
  const names = [...first];
  const seen = new Set(inAnyCase ? names.map(folded) : names);
  for (const name of others.flat()) if (seen.size < seen.add(inAnyCase ? folded(name) : name).size) names.push(name);
  return names;
}

/** The files of one input of a table command. A pipe among them can be read more than once. */
export class TableFiles {
  /** Of the files that are not empty. */
  readonly layouts: Layout[] = [];
  private readonly recordings = new Map<InputFile, Recording>();
  /** What each file's head showed, or why it could not be read. */
  private readonly heads = new Map<InputFile, { layout: Layout; indexedSize: number } | { failure: unknown }>();
  private readonly inputs: RunInputs;
  private readonly options: TableOptions;
  private label = 'the input';

  private constructor(
    paths: readonly string[],
    headerHas: readonly string[],
    private readonly settings: Settings,
    private readonly scope: Scope,
    /** Whether a pipe's rows are to be dealt with as they come. */
    private readonly isLive = false,
    /** More columns to describe, which it may not have. */
    private readonly others: readonly string[] = [],
  ) {
    const { inputFormat: _, ...options } = settings.split;
    this.inputs = inputsAt([paths.length > 0 ? paths : [STDIN]]);
    this.options = { ...options, headerHas };
  }

  static async open(
    ...parts: [
      paths: readonly string[],
      headerHas: readonly string[],
      settings: Settings,
      scope: Scope,
      isLive?: boolean,
      others?: readonly string[],
    ]
  ): Promise<TableFiles> {
    const files = new TableFiles(...parts);
    for (const file of files.inputs.files) await files.readHead(file);
    return files;
  }

  /** Leaves out files by the columns of their folders. The others have still shown their columns. */
  keepOnly(mayPass: (folders: readonly FolderColumn[]) => boolean): void {
    this.inputs.files = this.inputs.files.filter((file) => {
      const head = this.heads.get(file);
      return mayPass(head && 'layout' in head ? (head.layout.folders ?? []) : folderColumns(file.path));
    });
  }

  /** Throws for the first file whose head could not be read. */
  checkHeads(): void {
    for (const head of this.inputs.files.map((file) => this.heads.get(file)))
      if (head && 'failure' in head) throw head.failure;
  }

  /** Whether a pass over them would not have to wait for a pipe. */
  get areAtHand(): boolean {
    return [...this.recordings].every(([{ stats }, { hasEnded }]) => stats || hasEnded);
  }

  /** As `indexedSize`, for all the files. */
  get indexedSize(): number {
    const heads = this.inputs.files.map((file) => this.heads.get(file)!);
    return heads.reduce((total, head) => total + ('indexedSize' in head ? head.indexedSize : Infinity), 0);
  }

  /** What the heads have shown. */
  describe(): TableInput {
    const { layouts, label, options } = this;
    const tables = layouts.flatMap(({ table }) => table ?? []);
    const holds =
      layouts.length === 0
        ? 'nothing'
        : tables.length === 0
          ? 'json'
          : tables.length < layouts.length
            ? 'both'
            : 'tables';
    const names = united(
      layouts.map((layout) => layout.names),
      holds !== 'json',
    );
    const spareNames = united([names, ...tables.map((table) => table.spareNames)], true).slice(names.length);
    const isRagged = tables.some(({ delimiter, header }) => delimiter === WHITESPACE && header === undefined);
    const described = layouts.flatMap(({ columns }) => columns.filter(({ kind }) => kind !== 'empty'));
    const { decimal, style } = layouts[0] ?? {};
    const folders = layouts.flatMap((layout) => layout.folders ?? []);
    const namesOf = (columns: FolderColumn[]): string[] =>
      united([[], columns.map(([name]) => name)], true).filter((name) => indexOfName(names, name) < 0);
    return {
      holds,
      label,
      names,
      spareNames,
      folderNames: namesOf(folders),
      textFolderNames: namesOf(
        folders.filter(([, value]) => value && !isPlainInteger(value) && !style?.nulls?.includes(value)),
      ),
      isOpen: layouts.some(({ format }) => format.startsWith('json')) || spareNames.length > 0 || isRagged,
      header: tables[0]?.header,
      described,
      options,
      spelling: {
        decimal,
        dateOrder: style?.dateOrder,
        epoch: style?.epoch,
        mayGroupWithPoints: (!decimal && style?.mayGroupWithPoints) || undefined,
      },
    };
  }

  /** The same, with the columns of all the rows, or of the first `limit`. That takes a pass over them. */
  async describeWhole(limit: number | undefined): Promise<TableInput> {
    const input = this.describe();
    const isJson = input.holds === 'json';
    let names = isJson && limit !== undefined ? [] : input.names;
    // The run itself reports bad records.
    const { outputs } = await this.survey({ names: { options: this.options, limit } }, { skips: true, most: Infinity });
    for await (const { objects } of outputs) {
      names = united([names, ...(objects as string[][])], !isJson);
      if (isJson && names.length > MOST_FIELDS)
        throw new RunError(
          `${input.label} has more than 10,000 different fields; name those that you need with --select`,
        );
    }
    return { ...input, names, spareNames: input.spareNames.filter((name) => !names.includes(name)), isOpen: false };
  }

  /** Runs one of our own jobs on the files, with none of the command's outputs. */
  async survey(
    request: OwnJobRequest,
    badRecords: BadRecordPolicy,
    isLast = false,
  ): Promise<{ outputs: AsyncIterable<Output>; run: JobRun }> {
    const { memory, workers, tmpDir, split } = this.settings;
    const settings = { ...checkSettings({ memory, workers, tmpDir, ...split }, 'mapReduce'), badRecords };
    const ofCommand = { output: 'objects', streamName: 'stdin', ...commandThreads() } as const;
    const run = await openRun(
      { ...ofCommand, loaded: await loadOwnJob(request), settings, inputs: this.reading(0, isLast) },
      this.scope,
    );
    return { run, outputs: run.outputs() };
  }

  /** The files as a job's input of this number. */
  reading(input: number, isLast: boolean): RunInputs {
    const files = this.inputs.files.map((file) => {
      const recording = this.recordings.get(file);
      return { ...file, input, ...(recording && { reopen: () => recording.open(isLast) }) };
    });
    return { ...this.inputs, files };
  }

  private async readHead(file: InputFile): Promise<void> {
    const { split, tmpDir } = this.settings;
    const name = file.path === STDIN ? 'stdin' : file.path;
    const source = await openFile(file.path, file.stats?.size);
    if (file.path === STDIN || !file.stats) this.recordings.set(file, new Recording(source, tmpDir, this.scope));
    const text = new TextInput(this.recordings.get(file)?.open(false) ?? source, name, this.isLive && !file.stats);
    const { headerHas = [] } = this.options;
    const columns = Object.fromEntries([
      ...this.others.map((column) => [column, [column, t.text, 'optional']]),
      ...headerHas.map((column) => [column, t.text]),
    ]);
    const format = table(columns, { headerHas });
    try {
      const head = await text.open(format, readOptions(format.options, split), split.inputFormat, seekableOf(file));
      const { layout } = head;
      this.heads.set(file, { layout, indexedSize: indexedSize(head, headerHas) });
      if (layout.table?.names.length === 0) return;
      if (this.layouts.push(layout) === 1) this.label = name;
    } catch (failure) {
      // A file that its folder rules out does not have to be sound.
      if (!(failure instanceof RunError) || folderColumns(file.path).length === 0) throw failure;
      this.heads.set(file, { failure });
    } finally {
      await text.close();
    }
  }
}
