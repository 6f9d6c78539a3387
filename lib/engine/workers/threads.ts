import { recycle } from '../../bytes/pool.js';
import type { Job } from '../../job/job.js';
import type { JobStates } from '../../job/job-states.js';
import type { Scratch } from '../../sort/scratch.js';
import { type Message, type Task, type Thread, type ThreadSetup, weightOf } from '../tasks/messages.js';
import { TaskRunner } from '../tasks/task-runner.js';

export interface ThreadListener {
  onMessage(message: Message): void;
  /** The thread is gone. */
  onCrash(error: Error): void;
}

export function bufferOf(message: Message): ArrayBufferLike | undefined {
  return message.kind === 'output' ? message.output.bytes?.buffer : undefined;
}

export function inlineThread(
  job: Job,
  setup: ThreadSetup,
  scratch: Scratch,
  states: JobStates,
  listener: ThreadListener,
): Thread {
  const runner = new TaskRunner(job, setup, scratch, states, listener.onMessage);
  return {
    submit: (task) => runner.submit(task),
    settle(message) {
      runner.returnCredit(weightOf(message));
      const buffer = bufferOf(message);
      if (buffer) recycle(buffer);
    },
    hold() {},
    close: () => runner.close(),
  };
}

/** Lets the event loop turn before each task, so that the workers are heard and kept fed. */
export function besideWorkers(start: (listener: ThreadListener) => Thread, listener: ThreadListener): Thread {
  const unfinished: Task[] = [];
  const beginNext = (): unknown => setImmediate(inline.submit, unfinished[0]!);
  const inline = start({
    ...listener,
    onMessage(message) {
      const isLast = message.kind === 'done' || message.kind === 'failed';
      if (isLast && unfinished.shift() && unfinished.length > 0) beginNext();
      listener.onMessage(message);
    },
  });
  return { ...inline, isBesideWorkers: true, submit: (task) => unfinished.push(task) === 1 && beginNext() };
}
