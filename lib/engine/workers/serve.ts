import { AsyncLocalStorage } from 'node:async_hooks';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { recycle, takeBuffer } from '../../bytes/pool.js';
import { JobStates } from '../../job/job-states.js';
import { importJob } from '../../loader/job-source.js';
import { Scratch } from '../../sort/scratch.js';
import { useOptionNames } from '../../support/option-names.js';
import { toPortable } from '../../support/portable-error.js';
import type { Message, Task } from '../tasks/messages.js';
import { stuckJob, weightOf } from '../tasks/messages.js';
import { TaskRunner } from '../tasks/task-runner.js';
import { QUEUED } from './queue-depth.js';
import type { ToWorker, WorkerSetup } from './wire.js';
import { expectMoves, packed, send } from './wire.js';

/** Until one does, V8 need not check at each use of a vector that its buffer is still there. */
function movesBuffers(task: Task): boolean {
  return task.kind === 'reduce' || (task.kind === 'map' && !!(task.spec ?? task.block.bytes));
}

/** Whether nothing waits for it, so that it can share the envelope of its task's next message. */
function mayWait(message: Message): boolean {
  if (message.kind !== 'report') return message.kind === 'claim';
  return weightOf(message) === 0 && !message.report.failure && !message.report.fault;
}

/** One run's work in this thread. */
class ServedRun {
  private readonly states: JobStates;
  /** Tasks may follow the setup at once, and wait for the job to be imported. */
  private readonly ready: Promise<TaskRunner | undefined>;
  private runner: TaskRunner | undefined;
  /** For each task in hand, the size of the buffer that came with it. */
  private readonly borrowed: number[] = [];
  /** Undefined until the first message, which goes at once to show that the thread has started. */
  private unsent: Message[] | undefined;
  private isClosing = false;

  constructor(
    private readonly port: MessagePort,
    private readonly run: number,
    readonly setup: WorkerSetup,
    private readonly host: { onSent(): void; onClosed(): void },
  ) {
    useOptionNames(setup.optionNames);
    this.states = new JobStates(setup.ended);
    this.ready = importJob(setup.source).then(
      (job) => {
        this.runner = new TaskRunner(job, setup, new Scratch(setup.scratch), this.states, this.post);
        return this.runner;
      },
      (error) => void this.crash(error),
    );
  }

  take(envelope: ToWorker): void {
    if ('task' in envelope) {
      const { task } = envelope;
      if (movesBuffers(task)) expectMoves();
      this.borrowed.push(task.kind === 'map' ? (task.block.bytes?.buffer.byteLength ?? 0) : 0);
      this.ready.then((runner) => this.isClosing || runner?.submit(task));
    } else if ('credit' in envelope) {
      if (envelope.spare) recycle(envelope.spare);
      this.runner!.returnCredit(envelope.credit);
    } else if ('close' in envelope) this.close();
  }

  crash(error: unknown): void {
    send(this.port, { run: this.run, crash: toPortable(error) });
  }

  /** Whether it has work that needs no further message. */
  get isAtWork(): boolean {
    return this.isClosing || (this.borrowed.length > 0 && !this.runner?.awaitsCredit);
  }

  /** It is at work, but nothing is left in this thread that could settle a promise. */
  onStuck(): void {
    if (this.isClosing) this.sayClosed(stuckJob());
    else if (this.runner) this.post({ kind: 'failed', error: stuckJob() });
    else this.crash(stuckJob());
  }

  private close(): void {
    this.isClosing = true;
    send(this.port, { run: this.run, closing: true });
    this.runner?.close();
    this.states.close().then(
      () => this.sayClosed(undefined),
      (failure) => this.sayClosed(failure),
    );
  }

  private sayClosed(failure: unknown): void {
    send(this.port, { run: this.run, closed: true, failure: failure === undefined ? undefined : toPortable(failure) });
    this.host.onClosed();
  }

  private readonly post = (message: Message): void => {
    if (this.isClosing) return;
    const messages = this.unsent ?? [];
    messages.push(packed(message));
    if (this.unsent && mayWait(message)) return;
    const owed = message.kind === 'done' || message.kind === 'failed' ? this.borrowed.shift() : 0;
    // With this much still in hand, the thread is in no hurry to be dealt more.
    if (this.unsent && message.kind === 'done' && !owed && this.borrowed.length >= QUEUED.map) return;
    this.unsent = [];
    const spare = owed ? takeBuffer(owed).buffer : undefined;
    send(this.port, { run: this.run, messages, spare }, [
      spare,
      message.kind === 'output' ? message.output.bytes?.buffer : undefined,
    ]);
    this.host.onSent();
  };
}

/** What a worker thread does. */
export function serve(): void {
  const port = parentPort!;
  const runs = new Map<number, ServedRun>();
  // Following it costs something, so only runs that share a worker do.
  const culprit = new AsyncLocalStorage<number>();
  // Without the port, Node says when a job is stuck. But Node can deadlock with V8's compiler whenever a thread has
  // nothing to wait for, so the port is let go of only during work.
  const holdWhileIdle = (): void => ([...runs.values()].some((run) => run.isAtWork) ? port.unref() : port.ref());
  port.on('message', (envelope: ToWorker) => {
    const { run } = envelope;
    const onClosed = (): void => {
      runs.delete(run);
      holdWhileIdle();
    };
    const take = (): unknown =>
      'setup' in envelope
        ? runs.set(run, new ServedRun(port, run, envelope.setup, { onSent: holdWhileIdle, onClosed }))
        : runs.get(run)?.take(envelope);
    if (('setup' in envelope ? envelope : runs.get(run))?.setup.isShared) culprit.run(run, take);
    else take();
    holdWhileIdle();
  });
  process.on('beforeExit', () => {
    for (const run of runs.values()) if (run.isAtWork) run.onStuck();
    port.ref();
  });
  process.on('uncaughtException', (error) => {
    const run = culprit.getStore();
    for (const each of run === undefined ? runs.values() : [runs.get(run)]) each?.crash(error);
  });
}
