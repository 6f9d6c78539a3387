// Puts mapper and combiner commands before the engine, and reducer commands after it.

import { openRun } from '../../engine/open-run.js';
import type { Plan } from '../../engine/plan.js';
import type { ReplacedSources, RunExtension } from '../../engine/request.js';
import type { JobRun } from '../../engine/run.js';
import type { RunState } from '../../engine/run-state.js';
import type { Settings } from '../../engine/settings.js';
import { checkSettings, LEAST_MEMORY } from '../../engine/settings.js';
import { fromChunks } from '../../formats/input/byte-source.js';
import { readOptions } from '../../formats/input/options.js';
import type { Output } from '../../formats/output/output-buffer.js';
import { increment } from '../../job/context.js';
import type { Job } from '../../job/job.js';
import { copyLines, sortByKeyFields } from '../../jobs/key-fields.js';
import { loadJob } from '../../loader/load-job.js';
import type { Scratch } from '../../sort/scratch.js';
import { emptyBadRecordState } from '../../stages/map/bad-record-tracker.js';
import type { Source } from '../../stages/split.js';
import { openScratch } from '../../storage/scratch-space.js';
import { Scope } from '../../support/scope.js';
import { Backlog, sideBySide, type Task } from './backlog.js';
import { Child, type ChildListener, type ChildTask, countLines } from './child.js';
import { environmentOf } from './hadoop-names.js';
import { evenSize, type InputSplit, splitsOf } from './input-splits.js';
import { PartitionReader } from './partition-reader.js';
import { Turns } from './turns.js';

export interface Commands extends Omit<ChildListener, 'onCounter'> {
  mapper: string;
  combiner: string | undefined;
  reducer: string | undefined;
  keyFields: number;
  /** A plain input is cut among mappers at about this size. */
  splitSize: number;
}

/** What a mapper, and any combiner after it, is told of its input. */
interface MapperInput extends InputSplit {
  /** The input that it is a split of. */
  whole: Source;
  /** Among all the splits. */
  number: number;
}

const JOB_ID = 'local_0001';
const MOST_OVER_SHARE = 1.2;

function outputOf({ file }: Source, written: () => AsyncIterable<Buffer>): Source {
  return { input: 0, file: `the mapper's output for ${file ?? 'stdin'}`, open: async () => fromChunks(written()) };
}

export class CommandExtension implements RunExtension {
  private readonly running = new Set<Scope>();
  private readonly inputState = emptyBadRecordState();
  private readonly counted = new Map<string, number>([['mapInputRecords', 0]]);
  private readonly mapperTurns = new Turns();
  private plan!: Plan;
  private ownScratch: Scratch | undefined;

  constructor(
    private readonly commands: Commands,
    private readonly scope: Scope,
  ) {
    scope.defer(() => Promise.all([...this.running].map((child) => child.close())));
  }

  /** The engine reads what the mappers write. */
  sources(sources: Source[], plan: Plan, mayUseLanes: boolean): ReplacedSources {
    this.plan = plan;
    // Skipped records are reported in the order of the input, so then the mappers take turns.
    const width = plan.settings.badRecords.skips ? 1 : this.width;
    return mayUseLanes && width > 1 && this.canFeed(width, sources)
      ? { sources: this.outputsBySplit(sources), lanes: width }
      : { sources: this.outputsByInput(sources, width) };
  }

  async *outputs(outputs: AsyncIterable<Output>, { counts }: RunState): AsyncGenerator<Output> {
    const { reducer } = this.commands;
    yield* reducer === undefined ? outputs : this.reduced(outputs, counts.partitions.length);
    const { taskCounters, badRecordState } = counts.steps[0]!;
    for (const [name, count] of this.counted) taskCounters.counters.set(name, count);
    badRecordState.badRecords += this.inputState.badRecords;
  }

  /** How many children of one kind run at once. */
  private get width(): number {
    return Math.max(this.plan.workers, 1);
  }

  private get scratch(): Scratch {
    this.ownScratch ??= openScratch(this.plan.settings.tmpDir, this.scope).scratch;
    return this.ownScratch;
  }

  /** Whether no split is so large that its worker would be left to work alone. */
  private canFeed(lanes: number, sources: Source[]): boolean {
    const sizes = sources.map(({ seekable }) => seekable?.end ?? 0);
    const share = sizes.reduce((total, size) => total + size, 0) / lanes;
    return sizes.every((size) => evenSize(size, this.commands.splitSize) <= MOST_OVER_SHARE * share);
  }

  private async *splits(sources: Source[]): AsyncGenerator<MapperInput> {
    let number = 0;
    for (const whole of sources)
      for await (const split of splitsOf(whole, this.commands.splitSize, this.plan.settings.split))
        yield { ...split, whole, number: number++ };
  }

  /** Each mapper starts when its output is opened. */
  private async *outputsBySplit(sources: Source[]): AsyncGenerator<Source> {
    try {
      for await (const input of this.splits(sources)) yield outputOf(input.whole, () => this.mapped(input));
    } catch (error) {
      // An input that cannot be split fails in its turn, after any earlier mapper.
      yield { input: 0, file: undefined, open: () => Promise.reject(error) };
    }
  }

  /** Each is labelled with whether it is the last of its input. */
  private async *mappers(sources: Source[]): AsyncGenerator<Task<boolean>> {
    for await (const input of this.splits(sources))
      yield { label: input.end === input.whole.seekable?.end, run: () => this.mapped(input) };
  }

  /** As if one mapper had written each. What mappers write ahead of their turn waits for it. */
  private outputsByInput(sources: Source[], width: number): Source[] {
    const outputs = sideBySide(this.mappers(sources), width, this.scratch);
    this.scope.defer(() => void outputs.return(undefined));
    async function* ofOneInput(): AsyncGenerator<Buffer> {
      for (let isLast = false; !isLast; ) {
        const { label, bytes } = (await outputs.next()).value as { label: boolean; bytes: AsyncIterable<Buffer> };
        yield* bytes;
        isLast = label;
      }
    }
    return sources.map((source) => outputOf(source, ofOneInput));
  }

  private child(
    role: ChildTask['role'],
    partition: number,
    beforeLarge: ChildTask['beforeLarge'],
    input?: MapperInput,
  ): Child {
    const { settings, steps } = this.plan;
    this.scope.check();
    const task = `${JOB_ID}_${input ? 'm' : 'r'}_${String(partition).padStart(6, '0')}`;
    const environment = environmentOf({
      ...settings.params,
      'mapreduce.job.id': `job_${JOB_ID}`,
      'mapreduce.job.reduces': steps[0]!.partitioning.reducers,
      'mapreduce.task.id': `task_${task}`,
      'mapreduce.task.attempt.id': `attempt_${task}_0`,
      'mapreduce.task.partition': partition,
      'mapreduce.task.ismap': role !== 'reducer',
      'mapreduce.map.input.file': input && (input.whole.file ?? '-'),
      'mapreduce.map.input.start': input?.start,
      'mapreduce.map.input.length': input?.end === undefined ? undefined : input.end - input.start,
    });
    const listener = {
      ...this.commands,
      onCounter: (name: string, amount: number) => increment(this.counted, name, amount),
    };
    const { maxRecordSize } = readOptions({}, settings.split);
    return new Child(
      { role, command: this.commands[role]!, environment, maxRecordSize, beforeLarge },
      listener,
      this.running,
    );
  }

  /** What a job makes of one source, in a small run of its own. Each output is valid until the next is asked for. */
  private async *runInline(
    job: Job,
    source: Source,
    adjust: (run: JobRun) => void,
    changes: Partial<Settings> = {},
    beforeLarge?: ChildTask['beforeLarge'],
  ): AsyncGenerator<Output> {
    const { memory, tmpDir, split } = this.plan.settings;
    const own = checkSettings(
      { memory: Math.max(memory / 4 / this.width, LEAST_MEMORY), tmpDir, maxRecordSize: split.maxRecordSize },
      'mapReduce',
    );
    const inputs = { files: [], streams: [{ ...source, input: 0 }], sidePaths: {} };
    const scope = new Scope();
    this.running.add(scope);
    try {
      const [loaded, settings] = [await loadJob(job), { ...own, ...changes }];
      const run = await openRun({ loaded, settings, inputs, output: 'bytes', streamName: 'stdin', beforeLarge }, scope);
      adjust(run);
      yield* run.outputs();
    } finally {
      this.running.delete(scope);
      await scope.close();
    }
  }

  /** Unzipped, decoded and checked, with every line ended by LF. */
  private async *inputLines(source: Source, beforeLarge: ChildTask['beforeLarge']): AsyncGenerator<Uint8Array> {
    const { split, badRecords } = this.plan.settings;
    // The limit on bad records is for all the inputs together.
    const shareCount = ({ state }: JobRun): void => {
      if (badRecords.skips) state.counts.steps[0]!.badRecordState = this.inputState;
    };
    const outputs = this.runInline(copyLines, source, shareCount, { split, badRecords }, beforeLarge);
    for await (const { bytes, spans } of outputs) {
      increment(this.counted, 'mapInputRecords', spans[0]!.records);
      yield bytes!;
    }
  }

  /** In the order of their keys. */
  private async *sortedLines(chunks: Buffer[]): AsyncGenerator<Uint8Array> {
    const source = { input: 0, file: undefined, open: async () => fromChunks(chunks) };
    for await (const { bytes } of this.runInline(sortByKeyFields(this.commands.keyFields), source, () => {}))
      yield bytes!;
  }

  private mapped(input: MapperInput): AsyncIterable<Buffer> {
    return this.mapperTurns.of(input.number, (beforeLarge) => {
      const run = (role: 'mapper' | 'combiner', lines: AsyncIterable<Uint8Array>): AsyncIterable<Buffer> =>
        this.child(role, input.number, beforeLarge, input).run(lines);
      const written = run('mapper', this.inputLines(input.source, beforeLarge));
      return this.commands.combiner === undefined ? written : this.combined(written, (lines) => run('combiner', lines));
    });
  }

  /** Each time its share of the budget is full, a combiner gets those lines in the order of their keys. */
  private async *combined(
    written: AsyncIterable<Buffer>,
    combine: (input: AsyncIterable<Uint8Array>) => AsyncIterable<Buffer>,
  ): AsyncGenerator<Buffer> {
    const held: Buffer[] = [];
    let size = 0;
    increment(this.counted, 'mapOutputRecords', 0);
    for await (const lines of written) {
      increment(this.counted, 'mapOutputRecords', countLines(lines));
      held.push(Buffer.from(lines));
      size += lines.length;
      if (size < this.plan.budget.table / 2) continue;
      yield* combine(this.sortedLines(held.splice(0)));
      size = 0;
    }
    if (size > 0) yield* combine(this.sortedLines(held));
  }

  /** One for each partition, empty ones too. A partition that its reducer is slow to read waits on disk, so that the next can start. */
  private async *reducers(outputs: AsyncIterable<Output>, partitions: number): AsyncGenerator<Task<number>> {
    const [reader, turns] = [new PartitionReader(outputs), new Turns()];
    for (let partition = 0; partition < partitions; partition++) {
      await reader.reach(partition);
      const input = new Backlog(this.scratch);
      const run = (): AsyncIterable<Buffer> =>
        turns.of(partition, (beforeLarge) => this.child('reducer', partition, beforeLarge).run(input.read()));
      yield { label: partition, run };
      await input.fill(reader.bytesOf(partition), this.width === 1 || partition === partitions - 1);
      input.check();
    }
    await reader.reach(partitions);
  }

  private async *reduced(outputs: AsyncIterable<Output>, partitions: number): AsyncGenerator<Output> {
    increment(this.counted, 'reduceOutputRecords', 0);
    const tasks = this.reducers(outputs, partitions);
    for await (const { label: partition, bytes: pieces } of sideBySide(tasks, this.width, this.scratch)) {
      for await (const bytes of pieces) {
        const records = countLines(bytes);
        increment(this.counted, 'reduceOutputRecords', records);
        yield { spans: [{ partition, folder: '', end: bytes.length, records }], bytes, weight: bytes.length };
      }
    }
  }
}
