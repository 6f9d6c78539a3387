// The threads of a run, and the memory that they share.

import { KB, MB } from '../../bytes/size.js';
import type { Block } from '../../formats/input/block.js';
import { hasCleanup, JobStates } from '../../job/job-states.js';
import { ownFile } from '../../loader/own-files.js';
import { clearRegion, leaseSharedMemory, type Region, RunStore, releaseSharedMemory } from '../../sort/run-store.js';
import { StepContext } from '../../stages/step-context.js';
import type { ScratchSpace } from '../../storage/scratch-space.js';
import { RunError } from '../../support/errors.js';
import { optionNames } from '../../support/option-names.js';
import type { Scope } from '../../support/scope.js';
import type { Plan } from '../plan.js';
import { readAhead, splitFront } from '../read-ahead.js';
import type { RunRequest } from '../request.js';
import type { Thread, ThreadSetup } from '../tasks/messages.js';
import { Scheduler } from './scheduler.js';
import { startWorker } from './start-worker.js';
import { besideWorkers, inlineThread, type ThreadListener } from './threads.js';
import { WorkerHost } from './worker-host.js';

/** Up to this size an input is done before workers could start, unless the job is slow: its user then asks for them. */
const SMALL_INPUT = 4 * MB;
const SMALL_WHEN_ASKED = 32 * KB;
const BLOCKS_PER_WORKER = 8;
/** A run that has gone on alone for this long is likely to last until workers are of use. */
const LONGEST_ALONE_MS = 250;

export interface RunThreadsOptions extends Pick<RunRequest, 'newWorker' | 'takesTasks' | 'beginsAlone'> {
  /** Runs that are to outlive the process cannot stay in memory. */
  keepsRunsOnDisk?: boolean | undefined;
}

/** A small input is cut finer, so that every worker gets some. */
export function blockSizeFor({ workers }: Plan, size: number | undefined, largest: number): number {
  if (size === undefined || workers < 2) return largest;
  return Math.min(2 ** Math.floor(Math.log2(Math.max(size / workers / BLOCKS_PER_WORKER, SMALL_WHEN_ASKED))), largest);
}

/** The size up to which an input is not worth workers. */
export function smallInputSize({ workers, settings, budget }: Plan): number {
  return Math.min(settings.workers === undefined ? SMALL_INPUT : SMALL_WHEN_ASKED, 4 * budget.block * workers);
}

/** A step is read while the next is written, so they take turns with the two halves. */
function regionsOf(memory: SharedArrayBuffer, size: number, { steps }: Plan): Region[] {
  const shares = steps.filter(({ partitioning }) => partitioning.reducers > 0).length > 1 ? 2 : 1;
  const share = Math.floor(size / shares / 8) * 8;
  const regions = steps.map((_, step) => ({
    memory,
    start: (step % shares) * share,
    end: ((step % shares) + 1) * share,
  }));
  for (const region of regions) clearRegion(region);
  return regions;
}

export class RunThreads {
  readonly regions: (Region | undefined)[];
  private readonly memory: SharedArrayBuffer | undefined;
  /** For this thread. */
  private readonly states: JobStates;
  private readonly schedulers: Scheduler[] = [];
  private callingWorkers: NodeJS.Timeout | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    private readonly plan: Plan,
    private readonly space: ScratchSpace,
    private readonly scope: Scope,
    private readonly options: RunThreadsOptions = {},
  ) {
    this.memory = options.keepsRunsOnDisk ? undefined : leaseSharedMemory(plan.budget.runs);
    const mustBeTold = hasCleanup(plan.job) || (plan.workers > 0 && plan.settings.pool);
    this.states = new JobStates(mustBeTold ? new Int32Array(new SharedArrayBuffer(4)) : undefined);
    scope.defer(() => this.close().catch((error) => Promise.reject(plan.applySourceMap(error))));
    this.regions = this.memory ? regionsOf(this.memory, plan.budget.runs, plan) : [];
  }

  /**
   * Gives threads, and the blocks for them to map. Workers start only if the input is worth them, which for one of unknown
   * size takes a look at its first blocks. A map-only job cannot hold those back, so it maps them in this thread first.
   */
  async *start(
    given: AsyncIterable<Block> | undefined,
    size: number | undefined,
  ): AsyncGenerator<{ scheduler: Scheduler; blocks: AsyncIterable<Block> }> {
    const { workers, settings, job } = this.plan;
    const small = smallInputSize(this.plan);
    const blocks = given ?? (async function* () {})();
    const forSmall = (): Scheduler => (workers > 0 && settings.pool ? this.startWorkers(1) : this.startInline());
    if (workers > 0 && size === undefined && job.steps[0]!.reducers === 0) {
      const { front, rest } = splitFront(blocks, small);
      yield { scheduler: forSmall(), blocks: front };
      const left = rest();
      if (left) yield { scheduler: this.startWorkers(workers), blocks: left };
      return;
    }
    const seen =
      workers > 0 && size === undefined ? await readAhead(blocks, small) : { isLarge: (size ?? 0) > small, blocks };
    const { beginsAlone } = this.options;
    const isAlone = workers > 1 && (beginsAlone === 'always' || (beginsAlone === 'if small' && !seen.isLarge));
    const forSize = (): Scheduler => (workers > 0 && seen.isLarge ? this.startWorkers(workers) : forSmall());
    yield { scheduler: isAlone ? this.startAlone() : forSize(), blocks: seen.blocks };
  }

  /** For planning or running a step's work in this thread. */
  stepContext(step: number): StepContext {
    const { job, steps, settings } = this.plan;
    return new StepContext(
      job.steps[step]!,
      steps[step]!,
      new RunStore(this.space.scratch, this.regions[step], settings.compressSpills),
      this.states,
    );
  }

  /** Stops the threads, once the job has been cleaned up in each. Rejects if that fails. */
  close(): Promise<void> {
    this.closing ??= this.closeAll();
    return this.closing;
  }

  /** Only after a run that has done all its work: in another, some task may yet write to the shared memory. */
  releaseMemory(): void {
    if (this.memory) releaseSharedMemory(this.memory);
  }

  private async closeAll(): Promise<void> {
    clearTimeout(this.callingWorkers);
    this.states.ended?.fill(1);
    const closings = [
      ...this.schedulers.map((scheduler) => scheduler.close(new RunError('the run has ended'))),
      this.states.close(),
    ];
    await Promise.allSettled(closings);
    await Promise.all(closings);
  }

  private newScheduler(...parts: ConstructorParameters<typeof Scheduler>): Scheduler {
    this.scope.check();
    this.schedulers.push(new Scheduler(...parts));
    return this.schedulers.at(-1)!;
  }

  private get setup(): ThreadSetup {
    const { steps, settings } = this.plan;
    return {
      steps,
      regions: this.regions,
      scratch: this.space.place,
      compressSpills: settings.compressSpills,
      ended: this.states.ended,
    };
  }

  private inlineThread(listener: ThreadListener): Thread {
    return inlineThread(this.plan.job, this.setup, this.space.scratch, this.states, listener);
  }

  private startInline(): Scheduler {
    return this.newScheduler(1, (listener) => this.inlineThread(listener));
  }

  private startBesideWorkers(listener: ThreadListener): Thread {
    return besideWorkers((each) => this.inlineThread(each), listener);
  }

  private startWorker(listener: ThreadListener, lent?: WorkerHost): Thread {
    const { newWorker = () => startWorker(ownFile('worker.js')) } = this.options;
    const setup = { ...this.setup, source: this.plan.source!, optionNames: optionNames(), isShared: !!lent };
    this.space.share();
    return (lent ?? new WorkerHost(newWorker())).open(setup, listener);
  }

  private startAlone(): Scheduler {
    const scheduler = this.newScheduler(1, (listener) => this.startBesideWorkers(listener));
    const callWorkers = (): void => {
      for (let left = this.plan.workers - 1; left > 0; left--) scheduler.add((listener) => this.startWorker(listener));
    };
    this.callingWorkers = setTimeout(callWorkers, LONGEST_ALONE_MS).unref();
    return scheduler;
  }

  private startWorkers(count: number): Scheduler {
    const lent = this.plan.settings.pool?.lend(count);
    // This thread comes first, so that a phase of one task needs no trip to a worker.
    return this.newScheduler(count, (listener, index) =>
      index === 0 && count > 1 && this.options.takesTasks
        ? this.startBesideWorkers(listener)
        : this.startWorker(listener, lent?.shift()),
    );
  }
}
