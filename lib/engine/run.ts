// A run that `openRun` has checked: `pipeline(source, split, engine, sink)`.

import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Block, Layout } from '../formats/input/block.js';
import { counting } from '../formats/input/byte-source.js';
import { Framing } from '../formats/output/framing.js';
import type { Output } from '../formats/output/output-buffer.js';
import type { OutputSpec } from '../formats/output/output-spec.js';
import { outputSpec } from '../formats/output/output-spec.js';
import { outputNames } from '../stages/format.js';
import type { Destination } from '../stages/sink.js';
import { sinkStage } from '../stages/sink.js';
import type { Source } from '../stages/split.js';
import { blocksUntilFailure, splitStage } from '../stages/split.js';
import { Stage } from '../stages/stage.js';
import type { StepContext } from '../stages/step-context.js';
import type { CheckpointStore } from '../storage/checkpoints.js';
import type { CommitListener, OutputDirectory } from '../storage/directory-output.js';
import type { OutputFile } from '../storage/file-output.js';
import { checkUnchanged, fileSources, totalSize } from '../storage/inputs.js';
import { parquetStream } from '../storage/parquet-output.js';
import type { PartStyle, Parts } from '../storage/part-files.js';
import { type KeptRejects, NO_REJECTS, Rejects } from '../storage/rejects.js';
import { openScratch } from '../storage/scratch-space.js';
import type { ByteWriter } from '../storage/stream-output.js';
import { streamOutput } from '../storage/stream-output.js';
import type { Loan } from '../support/loan.js';
import { borrowing, lending } from '../support/loan.js';
import type { Scope } from '../support/scope.js';
import { Coordinator } from './coordinator.js';
import { countOutput, statsOf } from './counters.js';
import type { Plan } from './plan.js';
import { ProgressMeter } from './progress-meter.js';
import type { RunRequest } from './request.js';
import type { RunState } from './run-state.js';
import { freshState, isSampled, resumedState } from './run-state.js';
import type { Stats } from './stats.js';
import { MemoryWatch } from './tasks/memory-watch.js';
import { blockSizeFor, RunThreads, smallInputSize } from './workers/run-threads.js';

/** A compressed file with more than this share of the input is unpacked here, so that every worker can map some of it. */
const LARGEST_WHOLE_SHARE = 0.6;
/** With one thread, a block of Parquet may be so many times as large. It is held a page at a time all the same. */
const UNSHARED_BLOCKS = 4;

export interface RunStorage {
  directory?: OutputDirectory | undefined;
  file?: OutputFile | undefined;
  checkpoints?: CheckpointStore<RunState> | undefined;
}

export class JobRun {
  readonly state: RunState;
  /** In the order that they are read. */
  readonly sources: Source[];
  private readonly meter: ProgressMeter;
  private readonly threads: RunThreads;
  private readonly rejects: Rejects | undefined;
  private readonly parts: Parts;
  /** Of all the inputs, where that is known. */
  private readonly size: number | undefined;
  private destination: Destination | undefined;

  constructor(
    private readonly request: RunRequest,
    readonly plan: Plan,
    private readonly scope: Scope,
    readonly storage: RunStorage = {},
  ) {
    const { settings } = plan;
    const { files, streams = [] } = request.inputs;
    const { checkpoints } = storage;
    const kept = checkpoints?.kept;
    // In one thread, objects that are made ahead of their reader gain nothing, and live to reach the old generation.
    if (request.output === 'objects' && plan.workers === 0) plan.budget.range = plan.budget.batch / 4;
    this.size = streams.length > 0 ? undefined : totalSize(files);
    this.meter = new ProgressMeter(plan.steps.length, settings.onProgress, request.progressInterval);
    this.sources = [...fileSources(files, scope), ...streams]
      .sort((a, b) => a.input - b.input)
      .map((source) => this.metered(source));
    const fresh = freshState(plan, blockSizeFor(plan, this.size, plan.budget.block), this.sources.length);
    this.state = kept ? resumedState(fresh, kept.state) : fresh;
    this.parts = kept?.parts ?? new Map();
    for (const { taskCounters } of this.state.counts.steps)
      this.meter.addSpills(taskCounters.counters.get('spilledRuns') ?? 0);
    this.rejects =
      settings.rejects === undefined ? undefined : this.keepRejects(settings.rejects, kept?.keptRejects ?? NO_REJECTS);
    this.threads = new RunThreads(plan, checkpoints?.space ?? openScratch(settings.tmpDir, scope), scope, {
      keepsRunsOnDisk: !!checkpoints,
      newWorker: request.newWorker,
      takesTasks: request.takesTasks,
      beginsAlone: request.beginsAlone,
    });
  }

  /** Runs the job into its directory or stream. */
  async execute(): Promise<Stats> {
    const sink = sinkStage(await this.openDestination());
    new MemoryWatch(this.plan.budget.promised).checkUntilEnd(this.scope);
    try {
      await pipeline([...this.stages(), sink]);
    } catch (error) {
      this.storage.checkpoints?.onFailure(error);
      throw error;
    }
    return this.stats();
  }

  /** Runs the job for a caller that takes the output itself. Each output is valid until the next is asked for. */
  outputs(): AsyncIterable<Output> {
    return this.outputsOf(this.stages());
  }

  /** Runs another plan on blocks that are split already, in a scope of its own. It uses all of that plan's workers. */
  replay(plan: Plan, blocks: AsyncIterable<Block>, scope: Scope): { outputs: AsyncIterable<Output>; state: RunState } {
    const run = new JobRun(this.request, plan, scope);
    return { outputs: run.outputsOf([Readable.from(blocks), ...run.working(Infinity)]), state: run.state };
  }

  /** For running a step's stages in this thread. */
  stepContext(step: number): StepContext {
    return this.threads.stepContext(step);
  }

  /** How the records are written, given the first input's layout. Undefined if they stay objects. */
  readonly specFor = (layout: Layout | undefined): OutputSpec | undefined => {
    const { job, settings } = this.plan;
    return this.request.output === 'objects'
      ? undefined
      : outputSpec(job.steps.at(-1)!.output, settings.output, layout);
  };

  /** The request's directory or stream. */
  async openDestination(): Promise<Destination> {
    const { plan, state, meter, request, scope } = this;
    const { gzip, outputBy } = plan.settings.output;
    const last = plan.job.steps.at(-1)!;
    const newFraming = (): Framing => new Framing(this.specFor(state.layout)!, outputNames(last));
    const isParquet = this.specFor(undefined)?.format === 'parquet';
    const parquet = isParquet
      ? { columns: last.output?.columns, inherited: state.inputTypes, by: outputBy ?? [], gzip }
      : undefined;
    const destinationOf = async (write: ByteWriter): Promise<Destination> =>
      parquet
        ? parquetStream(write, parquet, openScratch(plan.settings.tmpDir, scope).scratch, () => scope.check())
        : streamOutput(write, newFraming, gzip, scope);
    const style: PartStyle = {
      kind: last.reducers === 0 ? 'm' : 'r',
      partitions: state.counts.partitions.length,
      hasFolders: !!outputBy?.length,
      gzip,
      parquet,
    };
    const listener: CommitListener = {
      onCommit: (bytes) => meter.begin('commit', bytes),
      advance: meter.advance,
      checkpoint: this.checkpointer(),
    };
    const destination =
      this.storage.directory?.open(style, newFraming, this.parts, listener) ??
      (await this.storage.file?.open(destinationOf)) ??
      (await destinationOf((request.output as { write: ByteWriter }).write));
    this.destination = destination;
    return {
      write: (output) => {
        countOutput(state.counts, output);
        return destination.write(output);
      },
      finish: async () => {
        this.rejects?.close();
        await destination.finish();
      },
    };
  }

  stats(): Stats {
    return statsOf(this.state.counts, this.meter.finish(), [
      ...this.plan.settings.warnings,
      ...(this.request.inputs.warnings ?? []),
    ]);
  }

  /** From the source to the engine. */
  private stages(): [Readable, ...Stage[]] {
    const { plan, state } = this;
    const { split } = plan.settings;
    const sources = state.isMapped ? [] : this.sources;
    const replaced = this.request.extension?.sources(sources, plan, this.mayUseLanes);
    const options = replaced ? { ...split, encoding: undefined } : split;
    const splitter = splitStage(this.stepContext(0), options, state.blockSize, replaced?.lanes);
    return [
      Readable.from(replaced?.sources ?? sources),
      splitter,
      ...this.working(this.size, () => splitter.endEarly()),
    ];
  }

  /** Not where output keeps the order of the input, nor where a row's position decides its partition. */
  private get mayUseLanes(): boolean {
    const { plan, size = 0 } = this;
    const { reducers, partitioner } = plan.steps[0]!.partitioning;
    const heedsPosition = reducers === 0 || partitioner === 'random' || isSampled(plan, 0);
    return !heedsPosition && plan.workers > 1 && size > smallInputSize(plan);
  }

  /** The engine, and any stage that an extension puts after it. They give loans of output. */
  private working(size: number | undefined, onLimit?: () => void): Stage[] {
    const {
      plan,
      state,
      threads,
      meter,
      specFor,
      request: { extension, streamName, beforeLarge },
    } = this;
    const coordinator = new Coordinator({
      plan,
      state,
      threads,
      meter,
      specFor,
      streamName,
      checkpoint: this.checkpointer(),
      onLimit,
      beforeLarge,
      checkInputs: () => checkUnchanged(this.request.inputs.files),
    });
    const stages: Stage[] = [
      new Stage((blocks) => lending(coordinator.run(blocksUntilFailure(blocks as AsyncIterable<Block>), size)), {
        startsAtOnce: true,
      }),
    ];
    if (extension)
      stages.push(
        new Stage((loans) => lending(extension.outputs(borrowing(loans as AsyncIterable<Loan<Output>>), state, plan))),
      );
    this.scope.defer(() => stages[0]!.destroy());
    return stages;
  }

  private async *outputsOf(streams: [Readable, ...Stage[]]): AsyncGenerator<Output> {
    // A failure reaches the caller through the last stream.
    pipeline(streams).catch(() => {});
    for await (const output of borrowing<Output>(streams.at(-1)!)) {
      countOutput(this.state.counts, output);
      yield output;
    }
  }

  /** Reports the source's progress. A run that samples or resumes needs exact offsets here, so it splits no file into ranges. */
  private metered(source: Source): Source {
    let reached = 0;
    const reach = (offset: number): void => {
      this.meter.advance(Math.max(offset - reached, 0));
      reached = Math.max(offset, reached);
    };
    const open: Source['open'] = async () => {
      const opened = await source.open();
      return Symbol.asyncIterator in opened ? opened : counting(opened, (count) => reach(reached + count));
    };
    const needsOffsets = this.storage.checkpoints || isSampled(this.plan, 0);
    const { workers, steps, budget } = this.plan;
    const isReduced = steps[0]!.partitioning.reducers > 0;
    // A map-only job's output must wait its turn. A thread would stall on that of a larger block, or of a second file.
    const blockSize = blockSizeFor(this.plan, this.size, budget.rangeBlock / (isReduced ? 1 : 2));
    const isShared = workers > 1 && isReduced;
    const largestWhole = isShared ? LARGEST_WHOLE_SHARE * (this.size ?? 0) : 0;
    const isAlone = !isShared || this.request.beginsAlone === 'always';
    // A map-only job with a limit can stop only at the end of a block.
    const rowGroupsSize = isReduced ? blockSize * (isAlone ? UNSHARED_BLOCKS : 1) : 0;
    const ranges = needsOffsets ? undefined : { blockSize, largestWhole, rowGroupsSize };
    return { ...source, open, ranges, onReach: reach, beforeLarge: this.request.beforeLarge };
  }

  /** Bad records reach the file before the user's callback hears of them. */
  private keepRejects(path: string, kept: KeptRejects): Rejects {
    const rejects = new Rejects(path, kept, this.scope);
    const { badRecords } = this.plan.settings;
    const { onBadRecord } = badRecords;
    badRecords.onBadRecord = (error) => {
      rejects.add(error);
      return onBadRecord?.(error);
    };
    return rejects;
  }

  private checkpointer(): (() => void) | undefined {
    const {
      state,
      parts,
      storage: { checkpoints },
    } = this;
    if (!checkpoints) return undefined;
    return () => {
      this.destination?.sync?.();
      const badRecords = Math.max(...state.counts.steps.map(({ badRecordState }) => badRecordState.badRecords));
      checkpoints.save({ state, runs: state.runs, badRecords, parts, keptRejects: this.rejects?.sync() ?? NO_REJECTS });
    };
  }
}
