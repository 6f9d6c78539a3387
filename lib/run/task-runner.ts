// Runs tasks in whichever thread it is in. A worker and the calling thread both use it.

import type { OutputSpec } from '../formats/output-spec.js';
import type { Output } from '../formats/sinks.js';
import type { Job } from '../job/job.js';
import { mergeIntoRun } from '../sort/merge.js';
import { type Run, RunStore } from '../sort/run-store.js';
import type { Scratch } from '../sort/scratch.js';
import { sinkOf } from '../stages/format.js';
import { breathe, Gate } from '../stages/gate.js';
import { StepKit } from '../stages/kit.js';
import { MapTask } from './map-task.js';
import { reduceRange } from './reduce-task.js';
import { type Message, type ReduceTask, type Task, type ThreadSetup, weightOf } from './tasks.js';

export class TaskRunner {
  private readonly kits: StepKit[];
  private readonly mapTasks = new Map<number, MapTask>();
  private readonly gate = new Gate();
  private readonly stopper = new AbortController();
  private queue: Promise<void> = Promise.resolve();
  /** How much more may be posted before some of it has to be dealt with. */
  private credit: number;

  constructor(
    job: Job,
    setup: ThreadSetup,
    scratch: Scratch,
    private readonly post: (message: Message) => void,
  ) {
    this.kits = job.steps.map(
      (step, index) =>
        new StepKit(step, setup.steps[index]!, new RunStore(scratch, setup.regions[index], setup.compressSpills)),
    );
    this.credit = setup.steps[0]!.budget.range;
  }

  submit(task: Task): void {
    this.queue = this.queue.then(async () => {
      try {
        this.stopper.signal.throwIfAborted();
        const runs = await this.run(task);
        this.post({ kind: 'done', runs, tallies: this.kits.map((kit) => kit.context.takeTallies()) });
      } catch (error) {
        this.post({ kind: 'failed', error });
      }
    });
  }

  /** Whether it has stopped until some of what it posted is dealt with. */
  get awaitsRefund(): boolean {
    return this.credit <= 0;
  }

  refund(weight: number): void {
    this.credit += weight;
    this.gate.open();
  }

  close(): void {
    this.stopper.abort();
    for (const task of this.mapTasks.values()) task.abort();
    this.gate.open();
  }

  private async run(task: Task): Promise<Run[]> {
    if (task.kind === 'endMap') return this.endMap(task.step);
    if (task.kind === 'merge') return [await this.merge(this.kits[task.step]!, task.runs)];
    if (task.kind === 'map') await this.mapTask(0, task.spec).feed(task);
    else await this.reduce(task);
    return [];
  }

  private async deliver(message: Message): Promise<void> {
    this.credit -= weightOf(message);
    this.post(message);
    await this.gate.until(() => this.credit > 0 || this.stopper.signal.aborted);
    this.stopper.signal.throwIfAborted();
  }

  private mapTask(step: number, spec: OutputSpec | undefined): MapTask {
    const kit = this.kits[step]!;
    const task =
      this.mapTasks.get(step) ??
      new MapTask(kit, {
        sink: kit.step.reducers === 0 ? sinkOf(kit, spec) : undefined,
        onReport: (report) => this.deliver({ kind: 'report', step, report }),
        onOutput: (output) => this.deliver({ kind: 'output', output }),
      });
    this.mapTasks.set(step, task);
    return task;
  }

  private async endMap(step: number): Promise<Run[]> {
    const runs = (await this.mapTasks.get(step)?.end()) ?? [];
    this.mapTasks.delete(step);
    return runs;
  }

  private async merge(kit: StepKit, runs: Run[]): Promise<Run> {
    const merging = mergeIntoRun(runs, kit.tools);
    for (let next = merging.next(); ; next = merging.next()) {
      if (next.done) {
        kit.countRun(next.value);
        return next.value;
      }
      await breathe();
      this.stopper.signal.throwIfAborted();
    }
  }

  /** The records of any step but the last go straight into the next one's map. */
  private async reduce(task: ReduceTask): Promise<void> {
    const { step, number, threshold, spec } = task;
    const isLast = step === this.kits.length - 1;
    const passOn = ({ objects }: Output): Promise<void> =>
      this.mapTask(step + 1, spec).feed({
        block: { number, input: 0, file: undefined, fileNumber: 0, offset: 0, objects },
        threshold,
      });
    const groups = await reduceRange(this.kits[step]!, isLast ? task : { ...task, spec: undefined }, {
      onOutput: isLast ? (output) => this.deliver({ kind: 'output', output }) : passOn,
      onAdvance: (bytes) => this.post({ kind: 'advance', bytes }),
      signal: this.stopper.signal,
    });
    this.post({ kind: 'groups', step, groups });
  }
}
