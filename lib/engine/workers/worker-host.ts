import type { Worker } from 'node:worker_threads';
import { recycle } from '../../bytes/pool.js';
import { codeOf, JobError, messageOf, RunError } from '../../support/errors.js';
import { Gate, orLate } from '../../support/gate.js';
import { option } from '../../support/option-names.js';
import { fromPortable } from '../../support/portable-error.js';
import type { Thread } from '../tasks/messages.js';
import { weightOf } from '../tasks/messages.js';
import type { ThreadListener } from './threads.js';
import { bufferOf } from './threads.js';
import type { FromWorker, WorkerSetup } from './wire.js';
import { send, unpacked } from './wire.js';

/** A worker that does not answer a request to close within this time is stuck in the job's code. */
const LONGEST_SILENCE_MS = 5000;

let lastRun = 0;

function crashOf(error: unknown): JobError {
  if (codeOf(error) !== 'ERR_WORKER_OUT_OF_MEMORY')
    return new JobError(`a worker failed: ${messageOf(error)}`, { cause: error });
  return new JobError(`a worker ran out of heap; ${option('memory')} does not cover what the job's own functions keep`);
}

interface HostedRun {
  listener: ThreadListener;
  closing?: 'asked' | 'begun' | { failure: unknown };
}

/** This thread's end of a worker, which may serve several runs. */
export class WorkerHost {
  private readonly runs = new Map<number, HostedRun>();
  private readonly holders = new Set<number>();
  private readonly gate = new Gate();
  private death: Error | undefined;

  constructor(private readonly worker: Worker) {
    worker.on('message', (envelope: FromWorker) => this.receive(envelope));
    worker.on('error', (error) => this.die(crashOf(error)));
    worker.on('exit', (code) => this.die(new JobError(`a worker exited with code ${code} before its work was done`)));
    worker.unref();
  }

  get isAlive(): boolean {
    return !this.death;
  }

  get load(): number {
    return this.runs.size;
  }

  /** A worker that is not shared ends with the run. */
  open(setup: WorkerSetup, listener: ThreadListener): Thread {
    const { worker } = this;
    const run = ++lastRun;
    let closing: Promise<void> | undefined;
    send(worker, { run, setup });
    this.runs.set(run, { listener });
    this.hold(run, true);
    return {
      submit: (task) => send(worker, { run, task }, [task.kind === 'map' ? task.block.bytes?.buffer : undefined]),
      settle(message) {
        const [credit, spare] = [weightOf(message), bufferOf(message)];
        if (credit > 0) send(worker, { run, credit, spare }, [spare]);
      },
      hold: (isHeld) => closing || this.hold(run, isHeld),
      close: () => {
        closing ??= this.close(run, setup);
        return closing;
      },
    };
  }

  /** Ends the worker once it serves no run. */
  async retire(): Promise<void> {
    await this.gate.until(() => this.runs.size === 0);
    await this.terminate(new RunError('the pool has been closed'));
  }

  private async terminate(reason: Error): Promise<void> {
    this.die(reason);
    this.worker.ref();
    await this.worker.terminate();
  }

  private async close(run: number, { ended, isShared }: WorkerSetup): Promise<void> {
    const hosted = this.runs.get(run)!;
    this.hold(run, true);
    if (ended) {
      hosted.closing = 'asked';
      send(this.worker, { run, close: true });
      const answer = this.gate.until(() => !!this.death || hosted.closing !== 'asked').then(() => true);
      if (!(await orLate(answer, LONGEST_SILENCE_MS)))
        await this.terminate(new JobError('a worker was stuck in a job that had ended, and was stopped'));
      await this.gate.until(() => !!this.death || typeof hosted.closing === 'object');
    }
    const failure = typeof hosted.closing === 'object' ? hosted.closing.failure : ended && this.death;
    this.runs.delete(run);
    if (!isShared) await this.terminate(new RunError('the run has ended'));
    this.hold(run, false);
    this.gate.open();
    if (failure) throw failure;
  }

  private hold(run: number, isHeld: boolean): void {
    if (isHeld) this.holders.add(run);
    else this.holders.delete(run);
    if (this.holders.size > 0) this.worker.ref();
    else if (!this.death) this.worker.unref();
  }

  private receive(envelope: FromWorker): void {
    const hosted = this.runs.get(envelope.run);
    if (!hosted) return;
    if ('messages' in envelope) {
      if (envelope.spare) recycle(envelope.spare);
      for (const message of envelope.messages) hosted.listener.onMessage(unpacked(message));
    } else if ('crash' in envelope) hosted.listener.onCrash(crashOf(fromPortable(envelope.crash)));
    else {
      hosted.closing = 'closed' in envelope ? { failure: envelope.failure && fromPortable(envelope.failure) } : 'begun';
      this.gate.open();
    }
  }

  private die(reason: Error): void {
    this.death ??= reason;
    for (const { listener } of this.runs.values()) listener.onCrash(this.death);
    this.gate.open();
  }
}
