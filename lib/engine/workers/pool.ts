import type { JobCache } from '../../loader/load-job.js';
import { ownFile } from '../../loader/own-files.js';
import { checkWhole } from '../../support/checks.js';
import { usableCores } from '../../support/cores.js';
import { UsageError } from '../../support/errors.js';
import { MAX_WORKERS, startWorker } from './start-worker.js';
import { WorkerHost } from './worker-host.js';

export interface PoolOptions {
  /** By default, one for each core. */
  workers?: number | undefined;
}

/** Warm workers that many runs share. Each worker takes turns among the runs that it serves. */
export class Pool {
  /** @internal */
  readonly jobCache: JobCache = new Map();
  private hosts: WorkerHost[] = [];
  private isClosed = false;

  /** @internal */
  constructor(readonly workers: number) {
    this.fill();
  }

  /** @internal Those with the fewest runs. */
  lend(count: number): WorkerHost[] {
    this.check();
    this.fill();
    return this.hosts.toSorted((a, b) => a.load - b.load).slice(0, count);
  }

  /** @internal */
  check(): void {
    if (this.isClosed) throw new UsageError('pool: it has been closed');
  }

  /** Ends the workers, once the runs that are using them have ended. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.hosts.map((host) => host.retire()));
  }

  /** Replaces any worker that a job has killed. */
  private fill(): void {
    this.hosts = this.hosts.filter((host) => host.isAlive);
    while (this.hosts.length < this.workers) this.hosts.push(new WorkerHost(startWorker(ownFile('worker.js'))));
  }
}

/** An idle pool does not keep the process alive. */
export function createPool({ workers }: PoolOptions = {}): Pool {
  return new Pool(checkWhole(workers, 1, MAX_WORKERS, 'workers') ?? Math.min(usableCores(), MAX_WORKERS));
}
