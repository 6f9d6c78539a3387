// A Spark task is a pipeline of the same stages as a local one, with frames at its ends.

import { serialize } from 'node:v8';
import { LF } from '../../bytes/ascii.js';
import { asBuffer, recycle, viewOf } from '../../bytes/pool.js';
import { countGroups, emptyRunCounters, type RunCounters } from '../../engine/counters.js';
import { isSampled } from '../../engine/run-state.js';
import { mapPipeline, reducePipeline, through } from '../../engine/tasks/pipelines.js';
import { adoptTimes } from '../../engine/tasks/task-runner.js';
import type { Block } from '../../formats/input/block.js';
import { Framing } from '../../formats/output/framing.js';
import { type Output, recordsIn } from '../../formats/output/output-buffer.js';
import { type OutputSpec, outputSpec } from '../../formats/output/output-spec.js';
import type { Job } from '../../job/job.js';
import type { JobStates } from '../../job/job-states.js';
import { createSampler } from '../../job/samplers.js';
import { recordEnd } from '../../sort/record.js';
import { clearRegion, RunStore } from '../../sort/run-store.js';
import type { Scratch } from '../../sort/scratch.js';
import { Batch } from '../../stages/batch.js';
import { outputNames } from '../../stages/format.js';
import { BadRecordTracker } from '../../stages/map/bad-record-tracker.js';
import type { BlockReport, MapInput } from '../../stages/map/map.js';
import { GroupTracker } from '../../stages/reduce/group-tracker.js';
import type { ReduceOptions } from '../../stages/reduce/reduce.js';
import { StepContext } from '../../stages/step-context.js';
import type { DataError } from '../../support/errors.js';
import type { Header, Send, SparkSetup, SparkTask, TaskReport } from './protocol.js';

export type Frames = AsyncIterable<{ header: Header; payload: Buffer }>;

/** A total order is cut once every task has offered its sample. */
export function isCutLater({ steps }: Pick<SparkSetup, 'steps'>, step: number): boolean {
  const { partitioner, reducers } = steps[step]!.partitioning;
  return partitioner === 'total-order' && reducers > 1;
}

/** Sends sorted records, cut wherever the partition changes. */
function sendPieces(bytes: Buffer, tracker: GroupTracker, send: Send): void {
  const view = viewOf(bytes);
  let [start, count, partition] = [0, 0, 0];
  for (let record = 0; record < bytes.length; record = recordEnd(view, record), count++) {
    tracker.begin(bytes, view, record);
    if (tracker.partition === partition) continue;
    if (count > 0) send({ kind: 'piece', partition, count }, bytes.subarray(start, record));
    [start, count, partition] = [record, 0, tracker.partition];
  }
  send({ kind: 'piece', partition, count }, bytes.subarray(start));
  recycle(bytes.buffer);
}

async function* batchesOf(frames: Frames): AsyncGenerator<Batch> {
  for await (const { header, payload } of frames)
    if (header.kind === 'piece') yield new Batch(payload, header.count, 0);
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
          threshold:
            sampler?.threshold(
              block.fileNumber,
              block.offset,
              block.offset + (block.rowGroup?.rows ?? block.bytes?.length ?? 0),
            ) ?? 0,
        };
      }
    }
    const stages = mapPipeline(stepContext, { spec: this.spec, onReport }, 'batches');
    if (stepContext.step.reducers === 0) return this.sendOutputs(through(inputs(), stages));
    const tracker = new GroupTracker(stepContext, undefined);
    for await (const batch of through<Batch>(inputs(), stages)) sendPieces(batch.bytes, tracker, send);
  }

  async cut(step: number, frames: Frames): Promise<void> {
    const tracker = new GroupTracker(
      this.stepContexts[step]!,
      this.task.points!.map((point) => Buffer.from(point, 'latin1')),
    );
    for await (const { payload } of frames) sendPieces(payload, tracker, this.send);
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

  /** No part needs more records than the job's limit. */
  private async writeForSubmitter(outputs: AsyncIterable<Output>): Promise<void> {
    let left = this.stepContexts.at(-1)!.step.limit ?? Infinity;
    for await (const output of outputs) {
      const spans = output.spans.map((span) => ({ ...span, partition: this.task.index }));
      if (left > 0) this.send({ kind: 'text' }, Buffer.from(serialize({ ...output, spans }).toString('base64')));
      left -= recordsIn(output);
      recycle(output.bytes!.buffer);
    }
  }

  private async writePart(outputs: AsyncIterable<Output>): Promise<void> {
    if (this.setup.isGathered) return this.writeForSubmitter(outputs);
    const framing = new Framing(this.spec, outputNames(this.stepContexts.at(-1)!.step));
    const part = this.counts.partitions[0]!;
    let rest: Buffer = Buffer.alloc(0);
    const sendLines = (pieces: Buffer[]): void => {
      const text = Buffer.concat([rest, ...pieces]);
      const end = text.lastIndexOf(LF);
      if (end >= 0) this.send({ kind: 'text' }, text.subarray(0, end));
      rest = text.subarray(end + 1);
    };
    for await (const { spans, bytes, names } of outputs) {
      part.records += spans[0]!.records;
      part.bytes += bytes!.length;
      sendLines(framing.around(asBuffer(bytes!), names));
      recycle(bytes!.buffer);
    }
    sendLines([framing.closing()]);
  }
}
