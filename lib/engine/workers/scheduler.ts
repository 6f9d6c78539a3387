// Deals tasks to threads, and gives their messages back in the order of the tasks, so that what a run writes and which
// error ends it do not depend on timing.

import type { Run } from '../../sort/run-store.js';
import { clock } from '../../support/clock.js';
import { Gate, yieldToEventLoop } from '../../support/gate.js';
import type { Message, Task, Thread } from '../tasks/messages.js';
import { roomFor, workersLead } from './queue-depth.js';
import type { ThreadListener } from './threads.js';

const MOST_UNREAD_PER_THREAD = 16;

export interface Assignment {
  task: Task;
  /** The thread that has to run it. */
  thread?: number;
  /** How much input is to be mapped after it, where that is known. */
  bytesLeft?: number;
  /** Called once all its messages, and those of all earlier assignments, have been dealt with. */
  onDone?: (runs: Run[]) => void;
}

interface PendingTask {
  assignment: Assignment;
  thread: Thread;
  messages: Message[];
}

interface ThreadQueue {
  thread: Thread;
  unfinished: PendingTask[];
  /** The mean time that its tasks have taken, with any waiting. */
  taskMs: number;
}

export class Scheduler {
  private queues: ThreadQueue[];
  private readonly dismissed: Thread[] = [];
  private readonly gate = new Gate();
  private crash: Error | undefined;
  private isHolding = true;

  constructor(threads: number, start: (listener: ThreadListener, index: number) => Thread) {
    this.queues = Array.from({ length: threads }, (_, index) => this.newQueue((listener) => start(listener, index)));
  }

  /** Another thread, for the tasks that have not been dealt yet. */
  add(start: (listener: ThreadListener) => Thread): void {
    try {
      const queue = this.newQueue(start);
      queue.thread.hold(this.isHolding);
      this.queues.push(queue);
      this.gate.open();
    } catch (error) {
      this.stop(error as Error);
    }
  }

  /** Between two runs of tasks. If this thread takes tasks, it does all the rest, while the workers are shut down. */
  goOnAlone(): void {
    const [own, ...others] = this.queues;
    if (!own!.thread.isBesideWorkers) return;
    this.queues = [own!];
    for (const { thread } of others) {
      this.dismissed.push(thread);
      // `close` reports a failure.
      Promise.resolve(thread.close()).catch(() => {});
    }
  }

  get threads(): number {
    return this.queues.length;
  }

  /** A message is valid until the next is asked for. */
  async *run(assignments: AsyncIterable<Assignment> | Iterable<Assignment>): AsyncGenerator<Message> {
    const pending: PendingTask[] = [];
    let dealt: { failures: unknown[] } | undefined;
    const finish = (...failures: unknown[]): void => {
      dealt = { failures };
      this.gate.open();
    };
    this.deal(assignments, pending).then(() => finish(), finish);
    while (true) {
      await this.gate.until(() => {
        if (this.crash) return true;
        this.hold(pending[0]?.messages.length === 0);
        return pending[0] ? pending[0].messages.length > 0 : !!dealt;
      });
      if (this.crash) throw this.crash;
      if (!pending[0]) break;
      const { assignment, thread, messages } = pending[0];
      const message = messages.shift()!;
      if (message.kind === 'failed') throw message.error;
      yield message;
      thread.settle(message);
      if (message.kind !== 'done') continue;
      assignment.onDone?.(message.runs);
      pending.shift();
      this.gate.open();
    }
    if (dealt!.failures.length > 0) throw dealt!.failures[0];
  }

  async close(reason: Error): Promise<void> {
    this.stop(reason);
    const closings = [...this.queues.map(({ thread }) => thread), ...this.dismissed].map((thread) => thread.close());
    await Promise.allSettled(closings);
    await Promise.all(closings);
  }

  private newQueue(start: (listener: ThreadListener) => Thread): ThreadQueue {
    const unfinished: PendingTask[] = [];
    const started = clock();
    let finished = 0;
    const thread = start({
      onMessage: (message) => {
        if (message.kind === 'claim') return this.trade(unfinished, message.block);
        unfinished[0]!.messages.push(message);
        // A task that has failed stays, so that its thread's later failures are not put down to other tasks.
        if (message.kind === 'done') {
          unfinished.shift();
          queue.taskMs = (clock() - started) / ++finished;
        }
        this.gate.open();
      },
      onCrash: (error) => this.stop(error),
    });
    const queue = { thread, unfinished, taskMs: Infinity };
    return queue;
  }

  /** Threads keep the process alive only while they are waited for, so that an abandoned stream does not. */
  private hold(isHolding: boolean): void {
    if (isHolding !== this.isHolding) for (const { thread } of this.queues) thread.hold(isHolding);
    this.isHolding = isHolding;
  }

  /** A thread gets the task of the block that it has claimed. Its own goes to the thread that was dealt that one. */
  private trade(own: PendingTask[], block: number): void {
    const isClaimed = ({ assignment: { task } }: PendingTask): boolean =>
      task.kind === 'map' && task.block.number === block;
    const other = this.queues.find(({ unfinished }) => unfinished.some(isClaimed))!.unfinished;
    const at = other.findIndex(isClaimed);
    const [given, taken] = [own[0]!, other[at]!];
    [own[0], other[at]] = [taken, given];
    [given.thread, taken.thread] = [taken.thread, given.thread];
  }

  private stop(reason: Error): void {
    this.crash ??= reason;
    this.gate.open();
  }

  private async deal(
    assignments: AsyncIterable<Assignment> | Iterable<Assignment>,
    pending: PendingTask[],
  ): Promise<void> {
    for await (const assignment of assignments) {
      const hasRoom = (): boolean =>
        pending.length < MOST_UNREAD_PER_THREAD * this.threads && !!this.queueFor(assignment);
      await this.gate.until(() => !!this.crash || hasRoom());
      if (this.crash) return;
      const { thread, unfinished } = this.queueFor(assignment)!;
      const pendingTask = { assignment, thread, messages: [] };
      thread.submit(assignment.task);
      unfinished.push(pendingTask);
      pending.push(pendingTask);
      this.gate.open();
      await yieldToEventLoop();
    }
  }

  /** Undefined while none has room. */
  private queueFor({ task, thread, bytesLeft = 0 }: Assignment): ThreadQueue | undefined {
    const loadOf = ({ thread, unfinished }: ThreadQueue): number =>
      unfinished.length + (thread.isBesideWorkers ? workersLead(task) : 0);
    const able = thread === undefined ? this.queues : [this.queues[thread]!];
    const best = able.reduce((best, queue) => (loadOf(queue) < loadOf(best) ? queue : best));
    // Tasks are kept back for the workers that may yet come.
    const isAlone = this.threads === 1 && best.thread.isBesideWorkers;
    const room = roomFor(task, { bytesLeft: bytesLeft / this.threads, taskMs: best.taskMs });
    return (isAlone ? best.unfinished.length === 0 : loadOf(best) < room) ? best : undefined;
  }
}
