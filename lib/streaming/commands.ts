// Puts mapper and combiner commands before the engine, and reducer commands after it.

import { recycle } from '../bytes/pool.js';
import { type ByteSource, fromChunks } from '../formats/byte-source.js';
import { lines, verbatim } from '../formats/format.js';
import { readOptions } from '../formats/options.js';
import { outputSpec } from '../formats/output-spec.js';
import type { Output } from '../formats/sinks.js';
import { tally } from '../job/context.js';
import { fieldStart } from '../jobs/key-spec.js';
import type { Wrapping } from '../run/batch-run.js';
import type { EngineState } from '../run/engine-state.js';
import type { Plan } from '../run/plan.js';
import { readThrough } from '../run/read-through.js';
import { emptyLedger } from '../stages/ledger.js';
import type { Scope } from '../stages/scope.js';
import type { Source } from '../stages/split.js';
import { compareText } from '../types/order.js';
import { t } from '../types/t.js';
import { Child, type ChildListener, type ChildTask } from './child.js';
import { PartitionReader } from './partition-reader.js';

/** What a line and its place in a Map of arrays take, beside its text. */
const LINE_OVERHEAD = 64;

export interface Commands extends Omit<ChildListener, 'onCounter'> {
  mapper: string;
  combiner: string | undefined;
  reducer: string | undefined;
  keyFields: number;
}

function bytesOf(some: readonly string[]): Buffer {
  return Buffer.from(`${some.join('\n')}\n`);
}

export class CommandWrapping implements Wrapping {
  private readonly running = new Set<Scope>();
  private readonly inputLedger = emptyLedger();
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

  async *outputs(outputs: AsyncIterable<Output>, { books }: EngineState): AsyncGenerator<Output> {
    const { reducer } = this.commands;
    yield* reducer === undefined ? outputs : this.reduced(reducer, outputs, books.partitions.length);
    const { tallies, ledger } = books.steps[0]!;
    for (const [name, count] of this.counted) tallies.counters.set(name, count);
    ledger.badRecords += this.inputLedger.badRecords;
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
      onCounter: (name: string, amount: number) => tally(this.counted, name, amount),
    };
    return new Child(
      { role, command, environment, maxRecordSize: readOptions({}, settings.split).maxRecordSize },
      listener,
      this.running,
    );
  }

  /** Unzipped, decoded and checked, with every line ended by LF. */
  private async *inputLines(source: Source): AsyncGenerator<Uint8Array> {
    const reading = { ledger: this.inputLedger, unnamed: 'stdin', spec: outputSpec(verbatim(), {}, undefined) };
    for await (const { bytes, spans } of readThrough(lines(t.bytes), [source], this.plan.settings, reading)) {
      tally(this.counted, 'mapInputRecords', spans[0]!.records);
      yield bytes!;
      recycle(bytes!.buffer);
    }
  }

  private async *mapped(source: Source, number: number): AsyncGenerator<Buffer> {
    const { mapper, combiner } = this.commands;
    const file = source.file ?? '-';
    const written = this.child('mapper', mapper, number, file).run(this.inputLines(source));
    const combine =
      combiner === undefined
        ? undefined
        : (input: Iterable<Buffer>) => this.child('combiner', combiner, number, file).run(input);
    for await (const some of combine ? this.combined(written, combine) : written) yield bytesOf(some);
  }

  /** Each time its share of the budget is full, a combiner gets those lines in the order of their keys. */
  private async *combined(
    written: AsyncIterable<string[]>,
    combine: (input: Iterable<Buffer>) => AsyncIterable<string[]>,
  ): AsyncGenerator<string[]> {
    let [groups, size] = [new Map<string, string[]>(), 0];
    function* sorted(): Generator<Buffer> {
      const some: string[] = [];
      for (const key of [...groups.keys()].sort(compareText)) {
        for (const line of groups.get(key)!) if (some.push(line) === 1000) yield bytesOf(some.splice(0));
      }
      if (some.length > 0) yield bytesOf(some);
      [groups, size] = [new Map(), 0];
    }
    tally(this.counted, 'mapOutputRecords', 0);
    for await (const some of written) {
      tally(this.counted, 'mapOutputRecords', some.length);
      for (const line of some) {
        const value = fieldStart(line, this.commands.keyFields + 1);
        const key = value < 0 ? line : line.slice(0, value - 1);
        (groups.get(key) ?? groups.set(key, []).get(key)!).push(value < 0 ? `${line}\t` : line);
        size += 2 * line.length + LINE_OVERHEAD;
      }
      if (size >= this.plan.budget.table) yield* combine([...sorted()]);
    }
    if (size > 0) yield* combine([...sorted()]);
  }

  /** One reducer runs for each partition, empty ones too, in turn. */
  private async *reduced(reducer: string, outputs: AsyncIterable<Output>, partitions: number): AsyncGenerator<Output> {
    const reader = new PartitionReader(outputs);
    tally(this.counted, 'reduceOutputRecords', 0);
    for (let partition = 0; partition < partitions; partition++) {
      await reader.reach(partition);
      for await (const some of this.child('reducer', reducer, partition).run(reader.bytesOf(partition))) {
        const bytes = bytesOf(some);
        tally(this.counted, 'reduceOutputRecords', some.length);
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
