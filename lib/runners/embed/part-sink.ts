import { addAbortSignal, Writable } from 'node:stream';
import { callbackify } from 'node:util';
import { recycle } from '../../bytes/pool.js';
import { Reader } from '../../bytes/reader.js';
import { Writer } from '../../bytes/writer.js';
import type { RunJobOptions, StageOptions } from '../../engine/options.js';
import { stepSettings } from '../../engine/plan.js';
import type { JobRun } from '../../engine/run.js';
import type { PartitionStats } from '../../engine/stats.js';
import type { OutputBuffer, Span } from '../../formats/output/output-buffer.js';
import type { OutputOptions } from '../../formats/output/output-spec.js';
import type { Job } from '../../job/job.js';
import { keyPartitioner } from '../../job/partitioners.js';
import { outputBufferOf, writeRecord } from '../../stages/format.js';
import type { Destination } from '../../stages/sink.js';
import type { StepContext } from '../../stages/step-context.js';
import { pathOf } from '../../storage/inputs.js';
import { messageOf, mismatch, show, UsageError } from '../../support/errors.js';
import { Scope } from '../../support/scope.js';
import { opaqueKind, SPANS } from './chunks.js';
import type { Standalone } from './standalone.js';
import { checkStandalone, lastStepOf, openStandalone } from './standalone.js';

export interface PartSinkOptions extends StageOptions, OutputOptions, Pick<RunJobOptions, 'overwrite' | 'gzip'> {
  /** The directory for the parts. */
  output: string | URL;
}

export interface PartSink extends Writable {
  /** What each part holds. Set before it finishes. */
  partitions: PartitionStats[] | undefined;
}

/** Records that have passed through a user's own stage are dealt again, by their keys. */
function partitionByKey({ step, settings, context }: StepContext): (record: unknown) => number {
  const { partitioning } = settings;
  if (partitioning.reducers <= 1) return () => 0;
  const partitioner = keyPartitioner(step, partitioning, context);
  const key = new Writer();
  return (record) => {
    try {
      if (!partitioner || !Array.isArray(record) || record.length !== 2) throw mismatch('[key, result]', record);
      key.at = 0;
      step.key.write(key, record[0], true);
      return partitioner(Reader.over(key.bytes.subarray(0, key.at)));
    } catch (error) {
      throw new UsageError(
        `partSink cannot tell a record's partition (${messageOf(error)}); put it straight after reduceStage, or use one reducer`,
      );
    }
  };
}

class PartWriter extends Writable implements PartSink {
  partitions: PartitionStats[] | undefined;
  private readonly scope = new Scope();
  /** The partitions of the records to come, where a reduce stage has told them. */
  private readonly spans: Pick<Span, 'partition' | 'records'>[] = [];
  private run!: JobRun;
  private buffer!: OutputBuffer;
  private destination!: Destination;
  private partitionOf!: (record: unknown) => number;

  constructor(
    private readonly standalone: Standalone,
    private readonly directory: string,
  ) {
    super({ objectMode: true });
    this.on('pipe', (source) => {
      if (SPANS in source) source.on(SPANS, (spans: Span[]) => this.spans.push(...spans));
    });
  }

  override _construct(done: (error?: Error | null) => void): void {
    callbackify(() => this.open())(done);
  }

  override _write(record: unknown, _encoding: string, done: (error?: Error | null) => void): void {
    try {
      const kind = record instanceof Uint8Array ? 'bytes; leave out formatStage' : opaqueKind(record);
      if (kind) throw new UsageError(`partSink takes records, as reduceStage gives them, but got ${kind}`);
      const [span] = this.spans;
      this.buffer.aim(span ? span.partition : this.partitionOf(record));
      if (span && --span.records === 0) this.spans.shift();
      writeRecord(this.buffer, record);
    } catch (error) {
      done(error as Error);
      return;
    }
    if (this.buffer.isFull) callbackify(() => this.flush())(done);
    else done();
  }

  override _final(done: (error?: Error | null) => void): void {
    callbackify(() => this.commit())(done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.scope.close().then(
      () => done(error),
      (failure) => done(error ?? failure),
    );
  }

  private async open(): Promise<void> {
    const { standalone, directory } = this;
    this.run = await openStandalone(standalone, !!standalone.job.steps[0]!.partition, { directory }, this.scope);
    const stepContext = this.run.stepContext(0);
    if (stepContext.step.partition) await stepContext.setUp();
    this.buffer = outputBufferOf(stepContext, this.run.specFor(undefined));
    this.partitionOf = partitionByKey(stepContext);
    this.destination = await this.run.openDestination();
  }

  private async flush(): Promise<void> {
    const output = this.buffer.take();
    if (!output) return;
    await this.destination.write(output);
    recycle(output.bytes!.buffer);
  }

  private async commit(): Promise<void> {
    await this.flush();
    await this.run.stepContext(0).states.close();
    await this.destination.finish();
    this.partitions = this.run.stats().partitions;
    await this.scope.close();
  }
}

/** Ends a pipeline of stages in part files. The directory appears whole when the stream finishes, or not at all. */
export function partSink(job: Job, options: PartSinkOptions): PartSink {
  const output = options?.output;
  if (typeof output !== 'string' && !(output instanceof URL))
    throw new UsageError(`partSink: expected a directory as output, got ${show(output)}`);
  const standalone = checkStandalone(lastStepOf(job), options);
  const { partitioner, reducers } = stepSettings(standalone.job, standalone.settings, standalone.budget, [])[0]!
    .partitioning;
  if (partitioner === 'total-order' && reducers > 1)
    throw new UsageError('partSink: a total order is cut by a sample of the whole run; use runJob, or one reducer');
  const sink = new PartWriter(standalone, pathOf(output));
  return options.signal ? addAbortSignal(options.signal, sink) : sink;
}
