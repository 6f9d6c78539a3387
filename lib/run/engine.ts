// Directs a run: the map phase, and then for each step its merge passes and its reduce phase.

import { recycle } from '../bytes/pool.js';
import type { Block, Layout } from '../formats/block.js';
import type { OutputSpec } from '../formats/output-spec.js';
import type { Output } from '../formats/sinks.js';
import { addTallies } from '../job/context.js';
import { savePoints } from '../job/partition-file.js';
import { splitPoints } from '../job/samplers.js';
import { planPass } from '../sort/merge.js';
import { clearRegion, type Run } from '../sort/run-store.js';
import { breathe } from '../stages/gate.js';
import type { StepKit } from '../stages/kit.js';
import { Ledger } from '../stages/ledger.js';
import { bookGroups } from './books.js';
import type { Crew } from './crew.js';
import type { EngineState } from './engine-state.js';
import type { Meter } from './meter.js';
import type { Plan } from './plan.js';
import { rangesOf } from './ranges-of.js';
import type { Errand, Scheduler } from './scheduler.js';

const FIRST_CHECKPOINT_BLOCKS = 8;
const MOST_CHECKPOINT_BLOCKS = 256;

export interface EngineParts {
  plan: Plan;
  state: EngineState;
  crew: Crew;
  meter: Meter;
  /** How records are written, given the first input's layout. Undefined keeps them objects. */
  specFor(layout: Layout | undefined): OutputSpec | undefined;
  /** What to call an input that is no file. */
  unnamed?: string | undefined;
  savePartitionFile?: string | undefined;
  /** Called whenever the state, and the output given so far, could be resumed from. */
  checkpoint?: (() => void) | undefined;
}

export class Engine {
  private readonly plan: Plan;
  private readonly state: EngineState;
  private readonly ledgers: Ledger[];
  private scheduler!: Scheduler;

  constructor(private readonly parts: EngineParts) {
    this.plan = parts.plan;
    this.state = parts.state;
    const { badRecords } = this.plan.settings;
    this.ledgers = this.state.books.steps.map(
      ({ ledger }, step) => new Ledger(badRecords, ledger, step === 0 ? parts.unnamed : `step ${step + 1}`),
    );
  }

  /** Each output is valid until the next is asked for. `size` is that of the input, where it is known. */
  async *run(blocks: AsyncIterable<Block>, size: number | undefined): AsyncGenerator<Output> {
    const { state, plan } = this;
    const { crew, meter } = this.parts;
    try {
      if (!state.isMapped) meter.begin('map', size);
      const started = await crew.start(state.isMapped ? undefined : blocks, size);
      this.scheduler = started.scheduler;
      if (!state.isMapped) yield* this.work(this.mapErrands(started.blocks));
      state.isMapped = true;
      this.parts.checkpoint?.();
      while (plan.steps[state.step]?.partitioning.reducers) {
        const kit = crew.kit(state.step);
        yield* this.mergeDown(kit);
        yield* this.reduce(kit);
      }
      await crew.dismiss();
    } catch (error) {
      throw plan.retrace(error);
    }
  }

  private async *work(errands: AsyncIterable<Errand> | Iterable<Errand>): AsyncGenerator<Output> {
    const { books, samplers } = this.state;
    const { meter } = this.parts;
    for await (const message of this.scheduler.run(errands)) {
      if (message.kind === 'output') yield message.output;
      else if (message.kind === 'advance') {
        this.state.bytesReduced += message.bytes;
        meter.advance(message.bytes);
      } else if (message.kind === 'groups' && message.step === books.steps.length - 1)
        bookGroups(books, message.groups);
      else if (message.kind === 'report') {
        const { step, report } = message;
        await this.ledgers[step]!.enter(report);
        if (report.candidates) samplers[step]!.add(report.fileNumber, report.candidates);
      } else if (message.kind === 'done') {
        for (const [step, tallies] of message.tallies.entries()) {
          addTallies(books.steps[step]!.tallies, tallies);
          meter.addSpills(tallies.counters.get('spilledRuns') ?? 0);
        }
      }
    }
  }

  private async *mapErrands(blocks: AsyncIterable<Block>): AsyncGenerator<Errand> {
    const { state } = this;
    const { checkpoint, specFor, meter } = this.parts;
    const isMapOnly = this.plan.steps[0]!.partitioning.reducers === 0;
    const kept = state.blocksDone;
    let nextCheckpoint = kept + FIRST_CHECKPOINT_BLOCKS;
    for await (const block of blocks) {
      if (block.number === 0) state.layout = block.layout;
      const done = block.number + 1;
      if (done <= kept) {
        if (block.bytes) recycle(block.bytes.buffer);
        // Passing over kept input is fast, and would make the time left look short.
        if (done === kept) meter.begin('map', meter.bytesLeft);
        await breathe();
        continue;
      }
      const end = block.offset + (block.bytes ?? block.objects ?? []).length;
      const threshold = state.samplers[0]?.threshold(block.fileNumber, block.offset, end) ?? 0;
      const onDone = (): void => {
        state.blocksDone = done;
        state.tasksDone++;
      };
      yield { task: { kind: 'map', block, threshold, spec: isMapOnly ? specFor(state.layout) : undefined }, onDone };
      if (!checkpoint || done < nextCheckpoint) continue;
      nextCheckpoint += Math.min(Math.max(Math.floor(done / 2), FIRST_CHECKPOINT_BLOCKS), MOST_CHECKPOINT_BLOCKS);
      yield* this.endMapErrands(0, state.runs, checkpoint);
    }
    yield* this.endMapErrands(0, state.runs);
  }

  private *endMapErrands(step: number, into: Run[], afterAll?: () => void): Generator<Errand> {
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
  private async *mergeDown({ tools, budget }: StepKit): AsyncGenerator<Output> {
    const { state } = this;
    const { meter, checkpoint } = this.parts;
    const nextPass = (): Run[][] | undefined =>
      state.rangesDone > 0 ? undefined : planPass(state.runs, budget, this.scheduler.threads);
    for (let pass = nextPass(); pass; pass = nextPass()) {
      const groups = pass.filter((runs) => runs.length > 1);
      meter.begin('merge', sizeOf(groups.flat()), state.step);
      const errandOf = (runs: Run[]): Errand => ({
        task: { kind: 'merge', step: state.step, runs },
        onDone(merged) {
          state.runs.splice(state.runs.indexOf(runs[0]!), runs.length, ...merged);
          state.tasksDone++;
          checkpoint?.();
          for (const run of runs) tools.store.remove(run);
          meter.advance(sizeOf(runs));
        },
      });
      yield* this.work(groups.map(errandOf));
    }
  }

  private async *reduce(kit: StepKit): AsyncGenerator<Output> {
    const { state } = this;
    const { meter, checkpoint, crew } = this.parts;
    const { step, runs } = state;
    const nextRuns: Run[] = [];
    meter.begin('reduce', sizeOf(runs) - state.bytesReduced, step);
    yield* this.work(this.reduceErrands(kit, nextRuns));
    Object.assign(state, { step: step + 1, runs: nextRuns, rangesDone: 0, bytesReduced: 0 });
    checkpoint?.();
    for (const run of runs) kit.tools.store.remove(run);
    const region = crew.regions[step];
    if (region) clearRegion(region);
  }

  private *reduceErrands(kit: StepKit, nextRuns: Run[]): Generator<Errand> {
    const { state, plan } = this;
    const { checkpoint, specFor } = this.parts;
    const { step, rangesDone: kept } = state;
    const isLast = step === plan.steps.length - 1;
    const points = this.pointsOf(kit, isLast)?.map((point) => point.toString('latin1'));
    const isDivided = this.scheduler.threads > 1 || checkpoint !== undefined;
    let count = 0;
    for (const range of rangesOf(kit, state.runs, isDivided ? state.rangeSize : Infinity)) {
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
      yield { task: { kind: 'reduce', step, range, number, points, threshold, spec: specFor(state.layout) }, onDone };
    }
    if (!isLast) yield* this.endMapErrands(step + 1, nextRuns);
  }

  private pointsOf({ settings, order }: StepKit, isLast: boolean): Buffer[] | undefined {
    const { partitioner, reducers } = settings.partitioning;
    if (partitioner !== 'total-order') return undefined;
    const sample = this.state.samplers[this.state.step]?.sample() ?? [];
    const points = (isLast ? this.plan.points : undefined) ?? splitPoints(sample, reducers, order.comparePoints);
    const file = this.parts.savePartitionFile;
    if (isLast && file !== undefined) savePoints(file, points, order);
    return points;
  }
}

function sizeOf(runs: readonly Run[]): number {
  return runs.reduce((total, run) => total + run.size, 0);
}
