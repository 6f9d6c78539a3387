import type { Worker } from 'node:worker_threads';
import { recycle } from '../../bytes/pool.js';
import type { Job } from '../../job/job.js';
import type { Scratch } from '../../sort/scratch.js';
import { codeOf, JobError, messageOf } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import { type Message, type Thread, type ThreadSetup, weightOf } from '../tasks/messages.js';
import { TaskRunner } from '../tasks/task-runner.js';
import { type FromWorker, send, unpacked, type WorkerSetup } from './wire.js';

export interface ThreadListener {
  onMessage(message: Message): void;
  /** The thread is gone. */
  onCrash(error: Error): void;
}

function bufferOf(message: Message): ArrayBufferLike | undefined {
  return message.kind === 'output' ? message.output.bytes?.buffer : undefined;
}

export function inlineThread(job: Job, setup: ThreadSetup, scratch: Scratch, listener: ThreadListener): Thread {
  const runner = new TaskRunner(job, setup, scratch, listener.onMessage);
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

function crashOf(error: unknown): JobError {
  if (codeOf(error) !== 'ERR_WORKER_OUT_OF_MEMORY')
    return new JobError(`a worker failed: ${messageOf(error)}`, { cause: error });
  return new JobError(`a worker ran out of heap; ${option('memory')} does not cover what the job's own functions keep`);
}

export function workerThread(worker: Worker, setup: WorkerSetup, listener: ThreadListener): Thread {
  worker.ref();
  worker.postMessage(setup);
  worker.on('message', ({ message, spare }: FromWorker) => {
    if (spare) recycle(spare);
    listener.onMessage(unpacked(message));
  });
  worker.on('error', (error) => listener.onCrash(crashOf(error)));
  worker.on('exit', (code) =>
    listener.onCrash(new JobError(`a worker exited with code ${code} before its work was done`)),
  );
  return {
    submit: (task) => send(worker, { task }, [task.kind === 'map' ? task.block.bytes?.buffer : undefined]),
    settle(message) {
      const [credit, spare] = [weightOf(message), bufferOf(message)];
      if (credit > 0) send(worker, { credit, spare }, [spare]);
    },
    hold: (isHeld) => (isHeld ? worker.ref() : worker.unref()),
    close: () => worker.terminate(),
  };
}
