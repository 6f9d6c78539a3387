import { parentPort } from 'node:worker_threads';
import { recycle, takeBuffer } from '../../bytes/pool.js';
import { importJob } from '../../loader/job-source.js';
import { Scratch } from '../../sort/scratch.js';
import { useOptionNames } from '../../support/option-names.js';
import { type Message, stuckJob } from '../tasks/messages.js';
import { TaskRunner } from '../tasks/task-runner.js';
import { packed, send, type ToWorker, type WorkerSetup } from './wire.js';

/** What a worker thread does. */
export async function serve(): Promise<void> {
  const port = parentPort!;
  // Tasks may follow the setup at once, and wait here while the job is imported.
  const early: ToWorker[] = [];
  const setup = await new Promise<WorkerSetup>((resolve) =>
    port.once('message', (given) => {
      port.on('message', (envelope) => early.push(envelope)).unref();
      resolve(given);
    }),
  );
  useOptionNames(setup.optionNames);
  /** For each task in hand, the size of the buffer that came with it. */
  const borrowed: number[] = [];

  function post(message: Message): void {
    const owed = message.kind === 'done' || message.kind === 'failed' ? borrowed.shift() : 0;
    const spare = owed ? takeBuffer(owed).buffer : undefined;
    send(port, { message: packed(message), spare }, [
      spare,
      message.kind === 'output' ? message.output.bytes?.buffer : undefined,
    ]);
  }

  const runner = new TaskRunner(await importJob(setup.source), setup, new Scratch(setup.scratch), post);

  // The port would keep the thread waiting for ever on a job that is stuck. Without it, Node says when nothing is left.
  process.on('beforeExit', () => {
    port.ref();
    if (borrowed.length > 0 && !runner.awaitsCredit) post({ kind: 'failed', error: stuckJob() });
  });

  const take = (envelope: ToWorker): void => {
    port.unref();
    if ('task' in envelope) {
      const { task } = envelope;
      borrowed.push(task.kind === 'map' ? (task.block.bytes?.buffer.byteLength ?? 0) : 0);
      runner.submit(task);
    } else {
      if (envelope.spare) recycle(envelope.spare);
      runner.returnCredit(envelope.credit);
    }
  };
  port.removeAllListeners('message').on('message', take).ref();
  for (const envelope of early) take(envelope);
}
