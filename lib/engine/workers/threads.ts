import { recycle } from '../../bytes/pool.js';
import type { Job } from '../../job/job.js';
import type { JobStates } from '../../job/job-states.js';
import type { Scratch } from '../../sort/scratch.js';
import { type Message, type Thread, type ThreadSetup, weightOf } from '../tasks/messages.js';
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
export function besideWorkers(inline: Thread): Thread {
  return { ...inline, isBesideWorkers: true, submit: (task) => void setImmediate(inline.submit, task) };
}
