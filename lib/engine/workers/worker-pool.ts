// The threads of a run, and the memory that they share.

import type { Worker } from 'node:worker_threads';
import { KB, MB } from '../../bytes/size.js';
import type { Block } from '../../formats/input/block.js';
import { ownFile } from '../../loader/own-files.js';
import { clearRegion, leaseSharedMemory, type Region, RunStore, releaseSharedMemory } from '../../sort/run-store.js';
import { StepContext } from '../../stages/step-context.js';
import type { ScratchSpace } from '../../storage/scratch-space.js';
import { RunError } from '../../support/errors.js';
import { optionNames } from '../../support/option-names.js';
import type { Scope } from '../../support/scope.js';
import type { Plan } from '../plan.js';
import { readAhead } from '../read-ahead.js';
import type { ThreadSetup } from '../tasks/messages.js';
import { Scheduler } from './scheduler.js';
import { startWorker } from './start-worker.js';
import { inlineThread, workerThread } from './threads.js';

/** Up to this size an input is done before workers could start, unless the job is slow: its user then asks for them. */
const SMALL_INPUT = 4 * MB;
const SMALL_WHEN_ASKED = 32 * KB;
const BLOCKS_PER_WORKER = 8;

export interface WorkerPoolOptions {
  /** Runs that are to outlive the process cannot stay in memory. */
  keepsRunsOnDisk?: boolean | undefined;
  newWorker?: (() => Worker) | undefined;
}

/** A small input is cut finer, so that every worker gets some. */
export function blockSizeFor({ workers }: Plan, size: number | undefined, largest: number): number {
  if (size === undefined || workers < 2) return largest;
  return Math.min(2 ** Math.floor(Math.log2(Math.max(size / workers / BLOCKS_PER_WORKER, SMALL_WHEN_ASKED))), largest);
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

export class WorkerPool {
  readonly regions: (Region | undefined)[];
  private readonly memory: SharedArrayBuffer | undefined;
  private scheduler: Scheduler | undefined;

  constructor(
    private readonly plan: Plan,
    private readonly space: ScratchSpace,
    private readonly scope: Scope,
    private readonly options: WorkerPoolOptions = {},
  ) {
    this.memory = options.keepsRunsOnDisk ? undefined : leaseSharedMemory(plan.budget.runs);
    this.regions = this.memory ? regionsOf(this.memory, plan.budget.runs, plan) : [];
  }

  /** Starts workers if the input is worth them, which for one of unknown size takes a look at its first blocks. */
  async start(
    blocks: AsyncIterable<Block> | undefined,
    size: number | undefined,
  ): Promise<{ scheduler: Scheduler; blocks: AsyncIterable<Block> }> {
    const { workers, settings, budget } = this.plan;
    const small = Math.min(settings.workers === undefined ? SMALL_INPUT : SMALL_WHEN_ASKED, 4 * budget.block * workers);
    const given = blocks ?? (async function* () {})();
    const seen =
      workers > 0 && size === undefined
        ? await readAhead(given, small)
        : { isLarge: (size ?? 0) > small, blocks: given };
    this.scope.check();
    this.scheduler = workers > 0 && seen.isLarge ? this.startWorkers() : this.startInline();
    this.scope.defer(() => this.scheduler!.close(new RunError('the run has ended')));
    return { scheduler: this.scheduler, blocks: seen.blocks };
  }

  /** For planning or running a step's work in this thread. */
  stepContext(step: number): StepContext {
    const { job, steps, settings } = this.plan;
    return new StepContext(
      job.steps[step]!,
      steps[step]!,
      new RunStore(this.space.scratch, this.regions[step], settings.compressSpills),
    );
  }

  /** Only after a run that succeeded: in another, some task may yet write to the shared memory. */
  async close(): Promise<void> {
    await this.scheduler?.close(new RunError('the run has ended'));
    if (this.memory) releaseSharedMemory(this.memory);
  }

  private get setup(): ThreadSetup {
    const { steps, settings } = this.plan;
    return { steps, regions: this.regions, scratch: this.space.place, compressSpills: settings.compressSpills };
  }

  private startInline(): Scheduler {
    return new Scheduler(1, (listener) => inlineThread(this.plan.job, this.setup, this.space.scratch, listener));
  }

  private startWorkers(): Scheduler {
    this.space.share();
    const { newWorker = () => startWorker(ownFile('worker.js')) } = this.options;

    const setup = { ...this.setup, source: this.plan.source!, optionNames: optionNames() };
    return new Scheduler(this.plan.workers, (listener) => workerThread(newWorker(), setup, listener));
  }
}
