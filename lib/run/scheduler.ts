// Deals tasks to threads, and gives their messages back in the order of the tasks, so that what a run writes and which
// error ends it do not depend on timing.

import type { Run } from '../sort/run-store.js';
import { breathe, Gate } from '../stages/gate.js';
import type { Message, Task, Thread } from './tasks.js';
import type { ThreadListener } from './threads.js';

/** A thread has its next task in hand while it works, because the scheduler's own thread may be busy. */
const QUEUED: Record<Task['kind'], number> = { map: 3, reduce: 2, merge: 1, endMap: Infinity };
const MOST_UNREAD_PER_THREAD = 16;

export interface Errand {
  task: Task;
  /** The thread that has to run it. */
  thread?: number;
  /** Called once all its messages, and those of all earlier errands, have been dealt with. */
  onDone?: (runs: Run[]) => void;
}

interface Ticket {
  errand: Errand;
  thread: Thread;
  messages: Message[];
}

interface Lane {
  thread: Thread;
  unfinished: Ticket[];
}

export class Scheduler {
  private readonly lanes: Lane[];
  private readonly gate = new Gate();
  private crash: Error | undefined;
  private isHolding = true;

  constructor(threads: number, start: (listener: ThreadListener) => Thread) {
    this.lanes = Array.from({ length: threads }, () => {
      const unfinished: Ticket[] = [];
      const thread = start({
        onMessage: (message) => {
          unfinished[0]!.messages.push(message);
          if (message.kind === 'done' || message.kind === 'failed') unfinished.shift();
          this.gate.open();
        },
        onCrash: (error) => this.stop(error),
      });
      return { thread, unfinished };
    });
  }

  get threads(): number {
    return this.lanes.length;
  }

  /** A message is valid until the next is asked for. */
  async *run(errands: AsyncIterable<Errand> | Iterable<Errand>): AsyncGenerator<Message> {
    const tickets: Ticket[] = [];
    let dealt: { failures: unknown[] } | undefined;
    const finish = (...failures: unknown[]): void => {
      dealt = { failures };
      this.gate.open();
    };
    this.deal(errands, tickets).then(() => finish(), finish);
    while (true) {
      await this.gate.until(() => {
        if (this.crash) return true;
        this.hold(tickets[0]?.messages.length === 0);
        return tickets[0] ? tickets[0].messages.length > 0 : !!dealt;
      });
      if (this.crash) throw this.crash;
      if (!tickets[0]) break;
      const { errand, thread, messages } = tickets[0];
      const message = messages.shift()!;
      if (message.kind === 'failed') throw message.error;
      yield message;
      thread.settle(message);
      if (message.kind !== 'done') continue;
      errand.onDone?.(message.runs);
      tickets.shift();
      this.gate.open();
    }
    if (dealt!.failures.length > 0) throw dealt!.failures[0];
  }

  async close(reason: Error): Promise<void> {
    this.stop(reason);
    await Promise.all(this.lanes.map(({ thread }) => thread.close()));
  }

  /** Threads keep the process alive only while they are waited for, so that an abandoned stream does not. */
  private hold(isHolding: boolean): void {
    if (isHolding !== this.isHolding) for (const { thread } of this.lanes) thread.hold(isHolding);
    this.isHolding = isHolding;
  }

  private stop(reason: Error): void {
    this.crash ??= reason;
    this.gate.open();
  }

  private async deal(errands: AsyncIterable<Errand> | Iterable<Errand>, tickets: Ticket[]): Promise<void> {
    for await (const errand of errands) {
      const hasRoom = (): boolean =>
        tickets.length < MOST_UNREAD_PER_THREAD * this.threads &&
        this.laneFor(errand).unfinished.length < QUEUED[errand.task.kind];
      await this.gate.until(() => !!this.crash || hasRoom());
      if (this.crash) return;
      const { thread, unfinished } = this.laneFor(errand);
      const ticket = { errand, thread, messages: [] };
      thread.submit(errand.task);
      unfinished.push(ticket);
      tickets.push(ticket);
      this.gate.open();
      await breathe();
    }
  }

  private laneFor({ thread }: Errand): Lane {
    if (thread !== undefined) return this.lanes[thread]!;
    return this.lanes.reduce((best, lane) => (lane.unfinished.length < best.unfinished.length ? lane : best));
  }
}
