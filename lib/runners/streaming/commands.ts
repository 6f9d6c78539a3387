// Puts mapper and combiner commands before the engine, and reducer commands after it.

import { openRun } from '../../engine/open-run.js';
import type { Plan } from '../../engine/plan.js';
import type { ReplacedSources, RunExtension } from '../../engine/request.js';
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
import { type BadRecordState, emptyBadRecordState } from '../../stages/map/bad-record-tracker.js';
import type { Source } from '../../stages/split.js';
import { openScratch } from '../../storage/scratch-space.js';
import { Scope } from '../../support/scope.js';
import { Backlog, sideBySide, type Task } from './backlog.js';
import { Child, type ChildListener, type ChildTask, countLines } from './child.js';
import { environmentOf } from './hadoop-names.js';
import { type MapperInput, MapperOutputs } from './mapper-outputs.js';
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

/** How a small run differs from a plain one. */
interface InlineOptions {
  settings?: Partial<Settings>;
  beforeLarge?: ChildTask['beforeLarge'];
  /** Where its bad records are counted, if not in a state of its own. */
  badRecordState?: BadRecordState | undefined;
}

const JOB_ID = 'local_0001';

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
    const { splitSize } = this.commands;
    const outputs = new MapperOutputs(sources, splitSize, plan.settings.split, (input) => this.mapped(input));
    return mayUseLanes && width > 1 && outputs.canFeed(width)
      ? { sources: outputs.bySplit(), lanes: width }
      : { sources: outputs.byInput(width, this.scratch, this.scope) };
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
    { settings: changes, beforeLarge, badRecordState }: InlineOptions = {},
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
      if (badRecordState) run.state.counts.steps[0]!.badRecordState = badRecordState;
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
    const badRecordState = badRecords.skips ? this.inputState : undefined;
    const outputs = this.runInline(copyLines, source, { settings: { split, badRecords }, beforeLarge, badRecordState });
    for await (const { bytes, spans } of outputs) {
      increment(this.counted, 'mapInputRecords', spans[0]!.records);
      yield bytes!;
    }
  }

  /** In the order of their keys. */
  private async *sortedLines(chunks: Buffer[]): AsyncGenerator<Uint8Array> {
    const source = { input: 0, file: undefined, open: async () => fromChunks(chunks) };
    for await (const { bytes } of this.runInline(sortByKeyFields(this.commands.keyFields), source)) yield bytes!;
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
