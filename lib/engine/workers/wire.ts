// Tasks and messages on their way between threads. Buffers move without a copy, and then move back to be used again.

import type { MessagePort, Worker } from 'node:worker_threads';
import type { JobSource } from '../../loader/job-source.js';
import type { OptionNames } from '../../support/option-names.js';
import { fromPortable, type PortableError, toPortable } from '../../support/portable-error.js';
import type { Message, Task, ThreadSetup } from '../tasks/messages.js';

export interface WorkerSetup extends ThreadSetup {
  source: JobSource;
  optionNames: OptionNames | undefined;
  /** Whether other runs may be using the same worker. */
  isShared: boolean;
}

/** A worker of a pool serves several runs at once, so each envelope has the number of its run. */
export type ToWorker = { run: number } & (
  | { setup: WorkerSetup }
  | { task: Task }
  | { credit: number; spare: ArrayBufferLike | undefined }
  | { close: true }
);
export type FromWorker = { run: number } & (
  | { messages: Message[]; spare: ArrayBufferLike | undefined }
  /** The job has failed outside its tasks. */
  | { crash: PortableError }
  /** The answers to `close`: at once, and when the job has been cleaned up. */
  | { closing: true }
  | { closed: true; failure: PortableError | undefined }
);

export function send(
  port: MessagePort | Worker,
  envelope: ToWorker | FromWorker,
  moved: (ArrayBufferLike | undefined)[] = [],
): void {
  port.postMessage(envelope, moved.filter(Boolean) as ArrayBuffer[]);
}

let areMovesExpected = false;

/** V8 discards a thread's optimised code when the first buffer moves out of it. That costs least before the work begins. */
export function expectMoves(): void {
  if (areMovesExpected) return;
  areMovesExpected = true;
  const buffer = new ArrayBuffer(0);
  structuredClone(buffer, { transfer: [buffer] });
}

/** The message with any error in it changed by `convert`. */
function withErrors(message: Message, convert: (error: never) => unknown): Message {
  if (message.kind === 'failed') return { ...message, error: convert(message.error as never) };
  if (message.kind !== 'report' || !message.report.failure) return message;
  const { report } = message;
  return {
    ...message,
    report: { ...report, failure: { ...report.failure!, thrown: convert(report.failure!.thrown as never) } },
  };
}

export function packed(message: Message): Message {
  return withErrors(message, (error: unknown) => toPortable(error));
}

export function unpacked(message: Message): Message {
  return withErrors(message, (error: PortableError) => fromPortable(error));
}
