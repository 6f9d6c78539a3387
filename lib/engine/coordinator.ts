// Directs a run: the map phase, and then for each step its merge passes and its reduce phase.

import { recycle } from '../bytes/pool.js';
import { type Block, type Layout, lengthOf } from '../formats/input/block.js';
import { checkObservations, timedColumnsOf } from '../formats/input/observations.js';
import type { Output } from '../formats/output/output-buffer.js';
import { atMost, recordsIn } from '../formats/output/output-buffer.js';
import type { OutputSpec } from '../formats/output/output-spec.js';
import { addTaskCounters } from '../job/context.js';
import { savePoints } from '../job/partition-file.js';
import { splitPoints } from '../job/samplers.js';
import { planPass } from '../sort/merge.js';
import { clearRegion, type Run, sizeOf } from '../sort/run-store.js';
import { outputForNothing } from '../stages/format.js';
import { BadRecordTracker } from '../stages/map/bad-record-tracker.js';
import type { StepContext } from '../stages/step-context.js';
import { JobError } from '../support/errors.js';
import { Gate, yieldToEventLoop } from '../support/gate.js';
import { countGroups } from './counters.js';
import type { Plan } from './plan.js';
import type { ProgressMeter } from './progress-meter.js';
import { areOneRange, rangesOf } from './reduce-ranges.js';
import type { RunState } from './run-state.js';
import type { RunThreads } from './workers/run-threads.js';
import type { Assignment, Scheduler } from './workers/scheduler.js';

const FIRST_CHECKPOINT_BLOCKS = 8;
const MOST_CHECKPOINT_BLOCKS = 256;

export interface CoordinatorParts {
  plan: Plan;
  state: RunState;
  threads: RunThreads;
  meter: ProgressMeter;
  /** How records are written, given the first input's layout. Undefined keeps them objects. */
  specFor(layout: Layout | undefined): OutputSpec | undefined;
  /** What to call an input that is no file. */
  streamName?: string | undefined;
  /** Called whenever the state, and the output given so far, could be resumed from. */
  checkpoint?: (() => void) | undefined;
  /** Throws if what has been mapped cannot be trusted. */
  checkInputs(): void;
  /** Called when the job has given as many records as its limit allows, and needs no more input. */
  onLimit?: (() => void) | undefined;
  /** Awaited before a thread is given its turn to hold a large record. */
  beforeLarge?: (() => Promise<void>) | undefined;
}

/** Thrown to leave the work that a job's limit has made needless. */
const ENOUGH = Symbol('enough');

export class Coordinator {
  private readonly plan: Plan;
  private readonly state: RunState;
  private readonly badRecordTrackers: BadRecordTracker[];
  private scheduler!: Scheduler;

  constructor(private readonly parts: CoordinatorParts) {
    this.plan = parts.plan;
    this.state = parts.state;
    const { badRecords } = this.plan.settings;
    this.badRecordTrackers = this.state.counts.steps.map(
      ({ badRecordState }, step) =>
        new BadRecordTracker(badRecords, badRecordState, step === 0 ? parts.streamName : `step ${step + 1}`),
    );
  }

  /** Each output is valid until the next is asked for. `size` is that of the input, where it is known. */
  async *run(blocks: AsyncIterable<Block>, size: number | undefined): AsyncGenerator<Output> {
    const { state, plan } = this;
    const { threads, meter } = this.parts;
    try {
      if (!state.isMapped) meter.begin('map', size);
      for await (const started of threads.start(state.isMapped ? undefined : blocks, size)) {
        this.scheduler = started.scheduler;
        if (!state.isMapped) yield* this.work(this.mapAssignments(started.blocks));
      }
      if (!state.isMapped) this.parts.checkInputs();
      checkObservations(state.counts.steps[0]!.taskCounters.observations);
      state.isMapped = true;
      this.parts.checkpoint?.();
      while (plan.steps[state.step]?.partitioning.reducers) {
        const stepContext = threads.stepContext(state.step);
        // This thread compares the keys that cut a total order.
        if (stepContext.step.compare && stepContext.settings.partitioning.partitioner === 'total-order')
          await stepContext.setUp();
        yield* this.mergeDown(stepContext);
        yield* this.reduce(stepContext);
      }
      yield* this.outputForNothing();
      await threads.close();
      threads.releaseMemory();
    } catch (error) {
      // What lies beyond the limit cannot fail the run.
      if (error !== ENOUGH && !(error instanceof JobError && this.recordsLeft === 0)) throw plan.applySourceMap(error);
      this.parts.onLimit?.();
      await threads.close().catch((failure) => Promise.reject(plan.applySourceMap(failure)));
    }
  }

  private get recordsLeft(): number {
    return (this.plan.job.steps.at(-1)!.limit ?? Infinity) - this.state.recordsGiven;
  }

  private *withinLimit(output: Output): Generator<Output> {
    const kept = atMost(output, this.recordsLeft);
    if (kept === undefined) return;
    this.state.recordsGiven += recordsIn(kept);
    yield kept;
  }

  private *outputForNothing(): Generator<Output> {
    const { threads, specFor } = this.parts;
    const { steps } = this.plan.job;
    if (steps.at(-1)!.recordForNothing === undefined || this.state.recordsGiven > 0) return;
    yield* this.withinLimit(outputForNothing(threads.stepContext(steps.length - 1), specFor(this.state.layout))!);
  }

  private async *work(assignments: AsyncIterable<Assignment> | Iterable<Assignment>): AsyncGenerator<Output> {
    const { counts, samplers } = this.state;
    const { meter } = this.parts;
    for await (const message of this.scheduler.run(assignments)) {
      if (message.kind === 'output') yield* this.withinLimit(message.output);
      else if (message.kind === 'turn') await this.parts.beforeLarge?.();
      else if (message.kind === 'advance') {
        this.state.bytesReduced += message.bytes;
        meter.advance(message.bytes);
      } else if (message.kind === 'groups' && message.step === counts.steps.length - 1)
        countGroups(counts, message.groups);
      else if (message.kind === 'report' && this.recordsLeft > 0) {
        const { step, report } = message;
        await this.badRecordTrackers[step]!.enter(report);
        if (report.candidates) samplers[step]!.add(report.fileNumber, report.candidates);
      } else if (message.kind === 'done') {
        for (const [step, taskCounters] of message.taskCounters.entries()) {
          addTaskCounters(counts.steps[step]!.taskCounters, taskCounters);
          meter.addSpills(taskCounters.counters.get('spilledRuns') ?? 0);
        }
        if (this.recordsLeft === 0) throw ENOUGH;
      }
    }
  }

  private async *mapAssignments(blocks: AsyncIterable<Block>): AsyncGenerator<Assignment> {
    const { state } = this;
    const { checkpoint, specFor, meter } = this.parts;
    const isMapOnly = this.plan.steps[0]!.partitioning.reducers === 0;
    const kept = state.blocksDone;
    const mapped = new Gate();
    let nextCheckpoint = kept + FIRST_CHECKPOINT_BLOCKS;
    for await (const block of blocks) {
      if (block.number === 0) state.layout = block.layout;
      for (const column of (block.preamble && block.layout?.types) ?? [])
        if (!state.inputTypes.some(([name]) => name === column[0])) state.inputTypes.push(column);
      const done = block.number + 1;
      if (done <= kept) {
        if (block.bytes) recycle(block.bytes.buffer);
        // Passing over kept input is fast, and would make the time left look short.
        if (done === kept) meter.begin('map', meter.bytesLeft);
        await yieldToEventLoop();
        continue;
      }
      const end = block.offset + lengthOf(block);
      const threshold = state.samplers[0]?.threshold(block.fileNumber, block.offset, end) ?? 0;
      const isLarge = (block.bytes?.length ?? 0) > this.plan.budget.largeRecord;
      let isDone = false;
      const onDone = (): void => {
        isDone = true;
        state.blocksDone = done;
        state.tasksDone++;
        mapped.open();
      };
      const spec = isMapOnly ? specFor(state.layout) : undefined;
      yield { task: { kind: 'map', block, threshold, spec }, thread: block.lane, bytesLeft: meter.bytesLeft, onDone };
      // No more input is read ahead while a large record is in a thread's hands.
      if (isLarge) await mapped.until(() => isDone);
      if (!checkpoint || done < nextCheckpoint) continue;
      nextCheckpoint += Math.min(Math.max(Math.floor(done / 2), FIRST_CHECKPOINT_BLOCKS), MOST_CHECKPOINT_BLOCKS);
      yield* this.endMapAssignments(0, state.runs, checkpoint);
    }
    yield* this.endMapAssignments(0, state.runs);
  }

  private *endMapAssignments(step: number, into: Run[], afterAll?: () => void): Generator<Assignment> {
    const { threads } = this.scheduler;
    for (let thread = 0; thread < threads; thread++) {
      const onDone = (runs: Run[]): void => {
        into.push(...runs);
        if (thread === threads - 1) afterAll?.();
      };
      yield { task: { kind: 'endMap', step }, thread, onDone };
    }
  }

  /** Merges runs until all that are left can be merged at once. */
  private async *mergeDown({ tools, budget }: StepContext): AsyncGenerator<Output> {
    const { state } = this;
    const { meter, checkpoint } = this.parts;
    const nextPass = (): Run[][] | undefined =>
      state.rangesDone > 0 ? undefined : planPass(state.runs, budget, this.scheduler.threads);
    for (let pass = nextPass(); pass; pass = nextPass()) {
      const groups = pass.filter((runs) => runs.length > 1);
      meter.begin('merge', sizeOf(groups.flat()), state.step);
      const assignmentOf = (runs: Run[]): Assignment => ({
        task: { kind: 'merge', step: state.step, runs },
        onDone(merged) {
          state.runs.splice(state.runs.indexOf(runs[0]!), runs.length, ...merged);
          state.tasksDone++;
          checkpoint?.();
          for (const run of runs) tools.store.remove(run);
          meter.advance(sizeOf(runs));
        },
      });
      yield* this.work(groups.map(assignmentOf));
    }
  }

  private async *reduce(stepContext: StepContext): AsyncGenerator<Output> {
    const { state } = this;
    const { meter, checkpoint, threads } = this.parts;
    const { step, runs } = state;
    const nextRuns: Run[] = [];
    if (step === this.plan.steps.length - 1 && areOneRange(runs)) this.scheduler.goOnAlone();
    meter.begin('reduce', sizeOf(runs) - state.bytesReduced, step);
    yield* this.work(this.reduceAssignments(stepContext, nextRuns));
    Object.assign(state, { step: step + 1, runs: nextRuns, rangesDone: 0, bytesReduced: 0 });
    checkpoint?.();
    await stepContext.tools.store.removeAll(runs);
    const region = threads.regions[step];
    if (region) clearRegion(region);
  }

  private *reduceAssignments(stepContext: StepContext, nextRuns: Run[]): Generator<Assignment> {
    const { state, plan } = this;
    const { checkpoint, specFor } = this.parts;
    const { step, rangesDone: kept } = state;
    const isLast = step === plan.steps.length - 1;
    const points = this.pointsOf(stepContext, isLast)?.map((point) => point.toString('latin1'));
    const timedColumns = timedColumnsOf(state.counts.steps[0]!.taskCounters.observations);
    const isDivided = this.scheduler.threads > 1 || checkpoint !== undefined || this.recordsLeft < Infinity;
    let count = 0;
    for (const range of rangesOf(stepContext, state.runs, isDivided ? state.rangeSize : Infinity, isLast)) {
      const number = count++;
      if (number < kept) continue;
      const threshold = state.samplers[step + 1]?.threshold(0, 0, 0) ?? 0;
      const onDone = (): void => {
        state.tasksDone++;
        // Part of an earlier step's work is still in the threads' hands.
        if (!isLast) return;
        state.rangesDone = number + 1;
        checkpoint?.();
      };
      yield {
        task: { kind: 'reduce', step, range, number, points, threshold, timedColumns, spec: specFor(state.layout) },
        onDone,
      };
    }
    if (!isLast) yield* this.endMapAssignments(step + 1, nextRuns);
  }

  private pointsOf({ settings, order }: StepContext, isLast: boolean): Buffer[] | undefined {
    const { partitioner, reducers } = settings.partitioning;
    if (partitioner !== 'total-order') return undefined;
    const sample = this.state.samplers[this.state.step]?.sample() ?? [];
    const points = (isLast ? this.plan.points : undefined) ?? splitPoints(sample, reducers, order.comparePoints);
    const file = this.plan.settings.savePartitionFile;
    if (isLast && file !== undefined) savePoints(file, points, order);
    return points;
  }
}
