// Puts mapper and combiner commands before the engine, and reducer commands after it.

import { openRun } from '../../engine/open-run.js';
import type { Plan } from '../../engine/plan.js';
import type { RunExtension } from '../../engine/request.js';
import type { JobRun } from '../../engine/run.js';
import type { RunState } from '../../engine/run-state.js';
import type { Settings } from '../../engine/settings.js';
import { checkSettings, LEAST_MEMORY } from '../../engine/settings.js';
import { type ByteSource, fromChunks } from '../../formats/input/byte-source.js';
import { readOptions } from '../../formats/input/options.js';
import type { Output } from '../../formats/output/output-buffer.js';
import { increment } from '../../job/context.js';
import type { Job } from '../../job/job.js';
import { copyLines, sortByKeyFields } from '../../jobs/key-fields.js';
import { loadJob } from '../../loader/load-job.js';
import { emptyBadRecordState } from '../../stages/map/bad-record-tracker.js';
import type { Source } from '../../stages/split.js';
import { Scope } from '../../support/scope.js';
import { Child, type ChildListener, type ChildTask } from './child.js';
import { PartitionReader } from './partition-reader.js';

export interface Commands extends Omit<ChildListener, 'onCounter'> {
  mapper: string;
  combiner: string | undefined;
  reducer: string | undefined;
  keyFields: number;
}

function bytesOf(some: readonly string[]): Buffer {
  return Buffer.from(`${some.join('\n')}\n`);
}

export class CommandExtension implements RunExtension {
  private readonly running = new Set<Scope>();
  private readonly inputState = emptyBadRecordState();
  private readonly counted = new Map<string, number>([['mapInputRecords', 0]]);
  private plan!: Plan;

  constructor(
    private readonly commands: Commands,
    scope: Scope,
  ) {
    scope.defer(() => Promise.all([...this.running].map((child) => child.close())));
  }

  /** The engine reads what the mapper writes. One mapper runs for each input, in turn. */
  sources(sources: Source[], plan: Plan): Source[] {
    this.plan = plan;
    return sources.map((source, number) => ({
      input: 0,
      file: `the mapper's output for ${source.file ?? 'stdin'}`,
      open: async (): Promise<ByteSource> => fromChunks(this.mapped(source, number)),
    }));
  }

  async *outputs(outputs: AsyncIterable<Output>, { counts }: RunState): AsyncGenerator<Output> {
    const { reducer } = this.commands;
    yield* reducer === undefined ? outputs : this.reduced(reducer, outputs, counts.partitions.length);
    const { taskCounters, badRecordState } = counts.steps[0]!;
    for (const [name, count] of this.counted) taskCounters.counters.set(name, count);
    badRecordState.badRecords += this.inputState.badRecords;
  }

  private child(role: ChildTask['role'], command: string, partition: number, file?: string): Child {
    const { settings, steps } = this.plan;
    const environment = {
      ...Object.fromEntries(
        Object.entries(settings.params).map(([name, value]) => [name.replace(/[^A-Za-z0-9]/g, '_'), value]),
      ),
      mapreduce_task_partition: String(partition),
      mapreduce_task_ismap: String(role !== 'reducer'),
      mapreduce_job_reduces: String(steps[0]!.partitioning.reducers),
      ...(file !== undefined && { mapreduce_map_input_file: file }),
    };
    const listener = {
      ...this.commands,
      onCounter: (name: string, amount: number) => increment(this.counted, name, amount),
    };
    return new Child(
      { role, command, environment, maxRecordSize: readOptions({}, settings.split).maxRecordSize },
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
  ): AsyncGenerator<Output> {
    const { memory, tmpDir, split } = this.plan.settings;
    const own = checkSettings(
      { memory: Math.max(memory / 4, LEAST_MEMORY), tmpDir, maxRecordSize: split.maxRecordSize },
      'mapReduce',
    );
    const inputs = { files: [], streams: [{ ...source, input: 0 }], sidePaths: {} };
    const scope = new Scope();
    this.running.add(scope);
    try {
      const run = await openRun(
        { loaded: await loadJob(job), settings: { ...own, ...changes }, inputs, output: 'bytes', streamName: 'stdin' },
        scope,
      );
      adjust(run);
      yield* run.outputs();
    } finally {
      this.running.delete(scope);
      await scope.close();
    }
  }

  /** Unzipped, decoded and checked, with every line ended by LF. */
  private async *inputLines(source: Source): AsyncGenerator<Uint8Array> {
    const { split, badRecords } = this.plan.settings;
    // The limit on bad records is for all the inputs together.
    const shareCount = ({ state }: JobRun): void => {
      state.counts.steps[0]!.badRecordState = this.inputState;
    };
    for await (const { bytes, spans } of this.runInline(copyLines, source, shareCount, { split, badRecords })) {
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

  private async *mapped(source: Source, number: number): AsyncGenerator<Buffer> {
    const { mapper, combiner } = this.commands;
    const file = source.file ?? '-';
    const written = this.child('mapper', mapper, number, file).run(this.inputLines(source));
    const combine = (input: AsyncIterable<Uint8Array>): AsyncIterable<string[]> =>
      this.child('combiner', combiner!, number, file).run(input);
    for await (const some of combiner === undefined ? written : this.combined(written, combine)) yield bytesOf(some);
  }

  /** Each time its share of the budget is full, a combiner gets those lines in the order of their keys. */
  private async *combined(
    written: AsyncIterable<string[]>,
    combine: (input: AsyncIterable<Uint8Array>) => AsyncIterable<string[]>,
  ): AsyncGenerator<string[]> {
    const held: Buffer[] = [];
    let size = 0;
    increment(this.counted, 'mapOutputRecords', 0);
    for await (const some of written) {
      increment(this.counted, 'mapOutputRecords', some.length);
      held.push(bytesOf(some));
      size += held.at(-1)!.length;
      if (size < this.plan.budget.table / 2) continue;
      yield* combine(this.sortedLines(held.splice(0)));
      size = 0;
    }
    if (size > 0) yield* combine(this.sortedLines(held));
  }

  /** One reducer runs for each partition, empty ones too, in turn. */
  private async *reduced(reducer: string, outputs: AsyncIterable<Output>, partitions: number): AsyncGenerator<Output> {
    const reader = new PartitionReader(outputs);
    increment(this.counted, 'reduceOutputRecords', 0);
    for (let partition = 0; partition < partitions; partition++) {
      await reader.reach(partition);
      for await (const some of this.child('reducer', reducer, partition).run(reader.bytesOf(partition))) {
        const bytes = bytesOf(some);
        increment(this.counted, 'reduceOutputRecords', some.length);
        yield {
          spans: [{ partition, folder: '', end: bytes.length, records: some.length }],
          bytes,
          weight: bytes.length,
        };
      }
    }
    await reader.reach(partitions);
  }
}
