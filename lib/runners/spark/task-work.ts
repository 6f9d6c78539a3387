// A Spark task is a pipeline of the same stages as a local one, with frames at its ends.

import { serialize } from 'node:v8';
import { asBuffer, recycle } from '../../bytes/pool.js';
import { countGroups, emptyRunCounters, type RunCounters } from '../../engine/counters.js';
import { isSampled } from '../../engine/run-state.js';
import { mapPipeline, reducePipeline, through } from '../../engine/tasks/pipelines.js';
import { adoptTimes } from '../../engine/tasks/task-runner.js';
import { type Block, lengthOf } from '../../formats/input/block.js';
import { Framing } from '../../formats/output/framing.js';
import { type Output, recordsIn } from '../../formats/output/output-buffer.js';
import { type OutputSpec, outputSpec } from '../../formats/output/output-spec.js';
import type { Job } from '../../job/job.js';
import type { JobStates } from '../../job/job-states.js';
import type { KeyOrder } from '../../job/key-order.js';
import type { Partitioner } from '../../job/partitioners.js';
import { createSampler } from '../../job/samplers.js';
import { clearRegion, RunStore } from '../../sort/run-store.js';
import type { Scratch } from '../../sort/scratch.js';
import { Batch } from '../../stages/batch.js';
import { outputNames } from '../../stages/format.js';
import { BadRecordTracker } from '../../stages/map/bad-record-tracker.js';
import type { BlockReport, MapInput } from '../../stages/map/map.js';
import { assignPartitions } from '../../stages/partition.js';
import { hasPassed } from '../../stages/reduce/group-tracker.js';
import type { ReduceOptions } from '../../stages/reduce/reduce.js';
import { StepContext } from '../../stages/step-context.js';
import type { DataError } from '../../support/errors.js';
import { Dealer } from './dealer.js';
import { fileIn, linesToSpark, type PartWriter } from './part-writers.js';
import type { Header, Send, SparkSetup, SparkTask, TaskReport } from './protocol.js';

export type Frames = AsyncIterable<{ header: Header; payload: Buffer }>;

/** A total order is cut once every task has offered its sample. */
export function isCutLater({ steps }: Pick<SparkSetup, 'steps'>, step: number): boolean {
  const { partitioner, reducers } = steps[step]!.partitioning;
  return partitioner === 'total-order' && reducers > 1;
}

/** A total order's partitions, for keys that come in any order. */
function partitionerAt(points: readonly Buffer[], order: KeyOrder): Partitioner {
  return ({ bytes, at, end }) => {
    let low = 0;
    for (let high = points.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (hasPassed(order, points[middle]!, bytes, at, end)) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}

async function* batchesOf(frames: Frames): AsyncGenerator<Batch> {
  for await (const { header, payload } of frames)
    if (header.kind === 'piece') yield Object.assign(new Batch(payload, header.count, 0), { isPartitioned: true });
}

export class TaskWork {
  readonly stepContexts: StepContext[];
  readonly badRecords: TaskReport['badRecords'] = [];
  /** The partition that the task writes, if any, is the only one in them. */
  private readonly counts: RunCounters;
  private readonly spec: OutputSpec;

  constructor(
    job: Job,
    private readonly setup: SparkSetup,
    private readonly task: SparkTask,
    private readonly send: Send,
    scratch: Scratch,
    states: JobStates,
  ) {
    const size = setup.steps[0]!.budget.runs;
    const region = { memory: new SharedArrayBuffer(size), start: 0, end: size };
    clearRegion(region);
    const store = new RunStore(scratch, region, setup.settings.compressSpills);
    this.stepContexts = job.steps.map((step, index) => new StepContext(step, setup.steps[index]!, store, states));
    this.counts = emptyRunCounters(job.steps.length, 1);
    this.spec = outputSpec(job.steps.at(-1)!.output, setup.settings.output, task.layout ?? undefined);
    adoptTimes(job.steps[0]!, task.timedColumns ?? []);
  }

  takeCounters(): RunCounters {
    for (const [step, stepContext] of this.stepContexts.entries())
      this.counts.steps[step]!.taskCounters = stepContext.context.takeCounters();
    return this.counts;
  }

  /** `name` is what a message calls the input, in place of its file. */
  async map(step: number, blocks: AsyncIterable<Block>, name: string | undefined): Promise<void> {
    const { setup, send } = this;
    const stepContext = this.stepContexts[step]!;
    await stepContext.setUp();
    const sampler = isSampled(setup, step) ? createSampler(setup.settings.sampling) : undefined;
    const onBadRecord = ({ file, line, column, reason, text }: DataError): unknown =>
      this.badRecords.push({ file, line, column, reason, text });
    const badRecordState = new BadRecordTracker(
      { ...setup.settings.badRecords, onBadRecord: setup.listsBadRecords ? onBadRecord : undefined },
      this.counts.steps[step]!.badRecordState,
      name,
    );
    const onReport = async (report: BlockReport): Promise<void> => {
      await badRecordState.enter(name === undefined ? report : { ...report, file: undefined });
      if (!report.candidates) return;
      sampler!.add(report.fileNumber, report.candidates);
      send({ kind: 'candidates', file: report.fileNumber }, report.candidates);
    };
    async function* inputs(): AsyncGenerator<MapInput> {
      for await (const block of blocks) {
        yield {
          block,
          threshold: sampler?.threshold(block.fileNumber, block.offset, block.offset + lengthOf(block)) ?? 0,
        };
      }
    }
    const stages = mapPipeline(stepContext, { spec: this.spec, onReport }, 'batches');
    if (stepContext.step.reducers === 0) return this.sendOutputs(through(inputs(), stages));
    const partitions = isCutLater(setup, step) ? 1 : stepContext.settings.partitioning.reducers;
    await this.deal(through<Batch>(inputs(), stages), partitions, stepContext);
  }

  cut(step: number, frames: Frames): Promise<void> {
    const stepContext = this.stepContexts[step]!;
    const points = this.task.points!.map((point) => Buffer.from(point, 'latin1'));
    const partitioner = partitionerAt(points, stepContext.order);
    async function* batches(): AsyncGenerator<Batch> {
      for await (const batch of batchesOf(frames)) {
        assignPartitions(batch.bytes, partitioner, stepContext);
        yield batch;
      }
    }
    return this.deal(batches(), points.length + 1, stepContext);
  }

  /** The pieces come in the order of the input, which a stable sort keeps. */
  async reduce(step: number, frames: Frames): Promise<void> {
    const stepContext = this.stepContexts[step]!;
    const isLast = step === this.stepContexts.length - 1;
    await stepContext.setUp();

    async function* blocksOf(outputs: AsyncIterable<Output>): AsyncGenerator<Block> {
      for await (const { objects } of outputs)
        yield { number: 0, input: 0, file: undefined, fileNumber: 0, offset: 0, objects };
    }
    const options: ReduceOptions = isLast
      ? { spec: this.spec, points: [], onGroups: (groups) => countGroups(this.counts, groups) }
      : { points: [] };
    const outputs = through<Output>(batchesOf(frames), reducePipeline(stepContext, options));
    await (isLast
      ? this.writePart(outputs)
      : this.map(step + 1, blocksOf(outputs), `step ${step + 2}, from partition ${this.task.index}`));
  }

  /** Joins what a map-only step's tasks gave for one part. */
  write(frames: Frames): Promise<void> {
    async function* outputs(): AsyncGenerator<Output> {
      for await (const { header, payload } of frames) {
        if (header.kind === 'output') yield { ...header.output, bytes: payload };
      }
    }
    return this.writePart(outputs());
  }

  private async sendOutputs(outputs: AsyncIterable<Output>): Promise<void> {
    for await (const { bytes, ...output } of outputs) {
      this.send({ kind: 'output', partition: output.spans[0]!.partition, output }, bytes);
      recycle(bytes!.buffer);
    }
  }

  private async deal(batches: AsyncIterable<Batch>, partitions: number, { budget }: StepContext): Promise<void> {
    const dealer = new Dealer(partitions, budget.sort, this.send);
    for await (const batch of batches) {
      dealer.add(batch.bytes, batch.count);
      batch.release();
    }
    dealer.flush();
  }

  private async writePart(outputs: AsyncIterable<Output>): Promise<void> {
    const { setup, send, task } = this;
    const writer = task.directory ? fileIn(task.directory, task.isGzipped!, send) : linesToSpark(send);
    await (setup.isGathered ? this.writeForSubmitter(outputs, writer) : this.writeText(outputs, writer));
    await writer.end();
  }

  /** No part needs more records than the job's limit. */
  private async writeForSubmitter(outputs: AsyncIterable<Output>, writer: PartWriter): Promise<void> {
    let left = this.stepContexts.at(-1)!.step.limit ?? Infinity;
    for await (const output of outputs) {
      const spans = output.spans.map((span) => ({ ...span, partition: this.task.index }));
      if (left > 0) await writer.write([Buffer.from(`${serialize({ ...output, spans }).toString('base64')}\n`)]);
      left -= recordsIn(output);
      recycle(output.bytes!.buffer);
    }
  }

  private async writeText(outputs: AsyncIterable<Output>, writer: PartWriter): Promise<void> {
    const framing = new Framing(this.spec, outputNames(this.stepContexts.at(-1)!.step));
    const part = this.counts.partitions[0]!;
    for await (const { spans, bytes, names } of outputs) {
      part.records += spans[0]!.records;
      part.bytes += bytes!.length;
      await writer.write(framing.around(asBuffer(bytes!), names));
      recycle(bytes!.buffer);
    }
    await writer.write([framing.closing()]);
  }
}
