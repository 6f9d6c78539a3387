// Runs tasks in whichever thread it is in. A worker and the calling thread both use it.

import { isMainThread } from 'node:worker_threads';
import { Heap } from '../../bytes/heap.js';
import { MB } from '../../bytes/size.js';
import { readColumns } from '../../formats/format.js';
import { claimNext } from '../../formats/input/file-range.js';
import type { PacedBlock } from '../../formats/input/large-blocks.js';
import type { Output } from '../../formats/output/output-buffer.js';
import type { OutputSpec } from '../../formats/output/output-spec.js';
import type { Job, Step } from '../../job/job.js';
import type { JobStates } from '../../job/job-states.js';
import { mergeIntoRun } from '../../sort/merge.js';
import { type Run, RunStore } from '../../sort/run-store.js';
import type { Scratch } from '../../sort/scratch.js';
import type { ReduceOptions } from '../../stages/reduce/reduce.js';
import { reducerRoom } from '../../stages/reduce/reducer.js';
import { StepContext } from '../../stages/step-context.js';
import { Gate, yieldToEventLoop } from '../../support/gate.js';
import { LargeRecordTurns } from './large-record-turns.js';
import { MapTask } from './map-task.js';
import { MemoryWatch } from './memory-watch.js';
import { type Message, type ReduceTask, type Task, type ThreadSetup, weightOf } from './messages.js';
import { reducePipeline, through } from './pipelines.js';

/** A reduce task reports its progress after merging about this much. */
const ADVANCE = 4 * MB;
/** Workers stop once a range of their output is unwritten, so a thread that both reduces and writes has to listen often. */
const LONGEST_REDUCING_MS = 3;

/** Tells the types of the first step's columns whether any of their cells had a time of day. */
export function adoptTimes({ inputs }: Step, timedColumns: readonly string[]): void {
  for (const [name, type] of inputs.flatMap(({ format }) => readColumns(format)))
    type.base.adoptTimes?.(timedColumns.includes(name));
}

export class TaskRunner {
  private readonly stepContexts: StepContext[];
  private readonly mapTasks = new Map<number, MapTask>();
  private readonly gate = new Gate();
  private readonly stopper = new AbortController();
  private readonly largeRecords: LargeRecordTurns;
  private readonly memoryWatch: MemoryWatch | undefined;
  /** Only held, so that they are there when their stages start. */
  private readonly preparedHeaps: object[] = [];
  private queue: Promise<void> = Promise.resolve();
  private settingUp: Promise<void> | undefined;
  /** How much more may be posted before some of it has to be dealt with. */
  private credit: number;

  constructor(
    job: Job,
    setup: ThreadSetup,
    scratch: Scratch,
    states: JobStates,
    private readonly post: (message: Message) => void,
  ) {
    this.stepContexts = job.steps.map(
      (step, index) =>
        new StepContext(
          step,
          setup.steps[index]!,
          new RunStore(scratch, setup.regions[index], setup.compressSpills),
          states,
        ),
    );
    const { budget } = setup.steps[0]!;
    this.credit = budget.range;
    // The run itself watches the thread that started it.
    this.memoryWatch = isMainThread ? undefined : new MemoryWatch(budget.promised);
    this.largeRecords = new LargeRecordTurns(budget, () => this.deliver({ kind: 'turn' }));
  }

  submit(dealt: Task): void {
    this.queue = this.queue.then(async () => {
      try {
        this.stopper.signal.throwIfAborted();
        const task = this.claim(dealt);
        this.settingUp ??= this.setUp();
        await this.settingUp;
        const runs = await this.run(task);
        await this.largeRecords.letGo();
        this.memoryWatch?.check();
        this.post({
          kind: 'done',
          runs,
          taskCounters: this.stepContexts.map((stepContext) => stepContext.context.takeCounters()),
        });
      } catch (error) {
        // The stages before the one that failed may still be at work, and must post nothing more.
        this.close();
        this.post({ kind: 'failed', error });
      }
    });
  }

  /** Whether it has stopped until some of what it posted is dealt with. */
  get awaitsCredit(): boolean {
    return this.credit <= 0;
  }

  returnCredit(weight: number): void {
    this.credit += weight;
    this.gate.open();
  }

  close(): void {
    this.stopper.abort();
    this.preparedHeaps.length = 0;
    for (const task of this.mapTasks.values()) task.abort();
    this.gate.open();
  }

  private claim(task: Task): Task {
    if (task.kind !== 'map' || !task.block.range) return task;
    const block = claimNext(task.block);
    this.post({ kind: 'claim', block: block.number });
    return { ...task, block };
  }

  private async setUp(): Promise<void> {
    for (const stepContext of this.stepContexts) await stepContext.setUp();
    const { step, budget } = this.stepContexts[0]!;
    // V8 collects all garbage soon after each large heap is made. Made beside the map's heap, these share its one pause.
    if (step.reducers !== 0)
      this.preparedHeaps.push(Heap.prepare('sort', budget.sort), Heap.prepare('reduce', reducerRoom(budget)));
  }

  private async run(task: Task): Promise<Run[]> {
    if (task.kind === 'endMap') return this.endMap(task.step);
    if (task.kind === 'merge') return [await this.merge(this.stepContexts[task.step]!, task.runs)];
    await (task.kind === 'map' ? this.map(task) : this.reduce(task));
    return [];
  }

  private map({ block, threshold, spec }: Extract<Task, { kind: 'map' }>): Promise<void> {
    const paced: PacedBlock = { ...block, largeRecords: this.largeRecords };
    return this.mapTask(0, spec).feed({ block: paced, threshold });
  }

  private notify(message: Message): void {
    if (!this.stopper.signal.aborted) this.post(message);
  }

  private async deliver(message: Message): Promise<void> {
    this.credit -= weightOf(message);
    this.notify(message);
    await this.gate.until(() => this.credit > 0 || this.stopper.signal.aborted);
    this.stopper.signal.throwIfAborted();
  }

  private mapTask(step: number, spec: OutputSpec | undefined): MapTask {
    const stepContext = this.stepContexts[step]!;
    const task =
      this.mapTasks.get(step) ??
      new MapTask(stepContext, {
        spec,
        onReport: (report) => {
          // One task may hold many row groups, or a whole file.
          this.memoryWatch?.check();
          return this.deliver({ kind: 'report', step, report });
        },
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

  private async merge(stepContext: StepContext, runs: Run[]): Promise<Run> {
    const merging = mergeIntoRun(runs, stepContext.tools);
    for (let next = merging.next(); ; next = merging.next()) {
      if (next.done) {
        stepContext.countRun(next.value);
        return next.value;
      }
      await yieldToEventLoop();
      this.stopper.signal.throwIfAborted();
    }
  }

  /** The records of any step but the last go straight into the next one's map. */
  private async reduce(task: ReduceTask): Promise<void> {
    const { step, range, number, threshold, spec } = task;
    const isLast = step === this.stepContexts.length - 1;
    adoptTimes(this.stepContexts[0]!.step, task.timedColumns);
    let merged = 0;
    const report = (): void => {
      this.notify({ kind: 'advance', bytes: merged });
      merged = 0;
    };
    const options: ReduceOptions = {
      spec: isLast ? spec : undefined,
      points: task.points?.map((point) => Buffer.from(point, 'latin1')),
      onGroups: (groups) => this.notify({ kind: 'groups', step, groups }),
    };
    const onRead = (bytes: number): void => {
      merged += bytes;
      if (merged >= ADVANCE) report();
    };
    const stages = reducePipeline(this.stepContexts[step]!, options, { onRead, largeRecords: this.largeRecords });
    for await (const output of through<Output>([range], stages, this.stopper.signal)) {
      const block = { number, input: 0, file: undefined, fileNumber: 0, offset: 0, objects: output.objects };
      await (isLast
        ? this.deliver({ kind: 'output', output })
        : this.mapTask(step + 1, spec).feed({ block, threshold }));
      await yieldToEventLoop(LONGEST_REDUCING_MS);
    }
    report();
  }
}
