// One run of a user's command, spoken to in Hadoop Streaming's line protocol.

import { isUtf8 } from 'node:buffer';
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { delimiter } from 'node:path';
import { pipeline, type Readable, Transform, type TransformCallback } from 'node:stream';
import split2 from 'split2';
import { CR, LF } from '../../bytes/ascii.js';
import { NEVER_LARGE } from '../../bytes/large-records.js';
import { recycle, takeRecordBuffer, viewOf } from '../../bytes/pool.js';
import { KB } from '../../bytes/size.js';
import { tooLong } from '../../formats/input/indexed-text.js';
import { codeOf, JobError, messageOf, RunError, show } from '../../support/errors.js';
import { cleanUpOnExit } from '../../support/exit-guard.js';
import { Scope } from '../../support/scope.js';
import { gathered, withoutReadAhead } from './gathering.js';

const COUNTER = /^reporter:counter:([^,]*),([^,]*),\s*([+-]?\d+)\s*$/;
const DEFAULT_PATH = '/usr/bin:/bin';
const STATUS = 'reporter:status:';
const LONGEST_LOG_LINE = 1024 * KB;

/** What writing to a child that has stopped reading fails with. */
const NOT_READING = ['EPIPE', 'ECONNRESET', 'ERR_STREAM_DESTROYED'];

export interface ChildListener {
  onCounter(name: string, amount: number): void;
  onStatus(status: string): void;
  /** Any other line of the child's stderr. */
  onLog(line: string): void;
}

export interface ChildTask {
  role: 'mapper' | 'combiner' | 'reducer';
  /** For the shell, as the user typed it. Nothing is ever added to it. */
  command: string;
  environment: Record<string, string>;
  maxRecordSize: number;
  /** Awaited before more than a megabyte of one line is read. */
  beforeLarge(): Promise<void>;
}

/** Ends every line with LF. */
function withPlainBreaks(lines: Buffer): Buffer {
  return lines.includes(CR) ? Buffer.from(lines.toString('latin1').replace(/\r\n?/g, '\n'), 'latin1') : lines;
}

/** Four bytes at a time. */
export function countLines(lines: Buffer): number {
  const [view, { length }] = [viewOf(lines), lines];
  let [count, at] = [0, 0];
  for (; at + 4 <= length; at += 4) {
    const others = view.getInt32(at, true) ^ (LF * 0x01010101);
    // The top bit of each byte that is zero.
    const marks = ~(((others & 0x7f7f7f7f) + 0x7f7f7f7f) | others) & 0x80808080;
    count += Math.imul(marks >>> 7, 0x01010101) >>> 24;
  }
  for (; at < length; at++) if (lines[at] === LF) count++;
  return count;
}

/** Gathers a line that has not ended yet in one pooled buffer, so that a large one is held only once. */
class LineStart {
  size = 0;
  private bytes: Buffer | undefined;

  constructor(private readonly longest: number) {}

  add(more: Buffer): Buffer {
    const { bytes, size } = this;
    this.size += more.length;
    if (!bytes || this.size > bytes.length) {
      this.bytes = takeRecordBuffer(this.size, this.longest);
      bytes?.copy(this.bytes, 0, 0, size);
      if (bytes) recycle(bytes.buffer);
    }
    more.copy(this.bytes!, size);
    return this.bytes!.subarray(0, this.size);
  }

  /** Gives all that it holds and then `lines`. The caller must return that to the pool. */
  endWith(lines: Buffer): Buffer {
    const all = this.add(lines);
    [this.bytes, this.size] = [undefined, 0];
    return all;
  }
}

export class Child {
  private readonly process: ChildProcessWithoutNullStreams;
  private readonly scope = new Scope();
  private readonly exited: Promise<string | undefined>;
  private readonly exit = new AbortController();
  private isRunning = true;

  constructor(
    private readonly task: ChildTask,
    listener: ChildListener,
    owner: { add(scope: Scope): void; delete(scope: Scope): void },
  ) {
    // A process group of its own lets a whole shell pipeline be stopped.
    const env = { ...process.env, ...task.environment };
    // As in Hadoop, a script in the working directory can be named alone. It hides no installed program.
    env.PATH = `${env.PATH ?? DEFAULT_PATH}${delimiter}${process.cwd()}`;
    this.process = withoutReadAhead(() => spawn(task.command, { shell: true, detached: true, env }));
    owner.add(this.scope);
    this.scope.defer(() => owner.delete(this.scope));
    cleanUpOnExit(this.scope, () => this.kill())();
    this.process.stdin.on('error', () => {});
    this.process.on('exit', () => this.exit.abort());
    const logged = this.listen(this.process.stderr, listener);
    this.exited = new Promise<string | undefined>((resolve) => {
      this.process.on('error', (error) => resolve(`could not be started: ${error.message}`));
      this.process.on('close', (code, signal) => {
        this.isRunning = false;
        resolve(code === 0 ? undefined : signal ? `was ended by ${signal}` : `exited with code ${code}`);
      });
    }).then((problem) => logged.then(() => problem));
  }

  /** Gives the child's lines, some at a time, while it is fed. A piece of either is valid until the next is asked for. */
  async *run(input: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<Buffer> {
    // Nothing may be awaited before this: Node drops the output of a child that exits while nobody listens.
    const pieces = (output: AsyncIterable<Buffer>): AsyncIterable<Buffer> => gathered(output, this.exit.signal);
    const lines = pipeline(this.process.stdout, pieces, this.wholeLines(), () => {});
    const feeding = this.feed(input).catch((error) => {
      lines.destroy(error);
      throw error;
    });
    feeding.catch(() => {});
    try {
      for await (const some of lines) {
        yield withPlainBreaks(some);
        recycle(some.buffer);
      }
      const problem = await Promise.race([this.exited, feeding.then(() => this.exited)]);
      if (problem) throw this.failure(problem);
      await feeding;
    } catch (error) {
      throw error instanceof RunError ? error : this.failure(`failed: ${messageOf(error)}`);
    } finally {
      await this.scope.close();
    }
  }

  /** Chunks in, checked lines out. */
  private wholeLines(): Transform {
    const { maxRecordSize, beforeLarge } = this.task;
    const rest = new LineStart(maxRecordSize);
    const give = (lines: Buffer, done: TransformCallback): void => {
      if (isUtf8(lines)) done(null, lines);
      else done(this.failure('wrote bytes that are not UTF-8'));
    };
    return new Transform({
      // Each buffer is passed on as it is, and few are held.
      readableObjectMode: true,
      readableHighWaterMark: 2,
      transform: (chunk: Buffer, _encoding, done) => {
        // A CR at the end of a chunk may be half of a CRLF.
        const afterLf = chunk.lastIndexOf(LF) + 1;
        const end = afterLf + chunk.subarray(afterLf, -1).lastIndexOf(CR) + 1;
        const ended = end > 0 ? chunk.subarray(0, end) : undefined;
        const whole = ended && rest.size > 0 ? rest.endWith(ended) : ended;
        if (end < chunk.length) rest.add(chunk.subarray(end));
        if (whole?.buffer !== chunk.buffer) recycle(chunk.buffer);
        if (rest.size > maxRecordSize)
          done(this.failure(`wrote a line that is too long: ${tooLong(maxRecordSize, false)}`));
        else if (whole) give(whole, done);
        else if (rest.size >= NEVER_LARGE) beforeLarge().then(() => done());
        else done();
      },
      flush: (done) => (rest.size > 0 ? give(rest.endWith(Buffer.of(LF)), done) : done()),
    });
  }

  /** A child may stop reading, as `head` does. Only its exit code says whether it failed. */
  private async feed(input: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<void> {
    const { stdin } = this.process;
    for await (const bytes of input) {
      const error = await new Promise<Error | null | undefined>((resolve) => stdin.write(bytes, resolve));
      if (error && NOT_READING.includes(codeOf(error) ?? '')) return;
      if (error) throw error;
    }
    stdin.end();
  }

  private listen(stderr: Readable, { onCounter, onStatus, onLog }: ChildListener): Promise<void> {
    const options = { maxLength: LONGEST_LOG_LINE, skipOverflow: true };
    const lines = split2(options).on('data', (line: string) => {
      const [, group, name, amount] = COUNTER.exec(line) ?? [];
      if (amount !== undefined) onCounter(`${group}.${name}`, Number(amount));
      else if (line.startsWith(STATUS)) onStatus(line.slice(STATUS.length));
      else onLog(line);
    });
    return new Promise((resolve) => pipeline(stderr, lines, () => resolve()));
  }

  private failure(problem: string): JobError {
    return new JobError(`the ${this.task.role} ${show(this.task.command)} ${problem}`);
  }

  private kill(): void {
    try {
      if (this.isRunning && this.process.pid) process.kill(-this.process.pid, 'SIGKILL');
    } catch {
      // It has just ended by itself.
    }
  }
}
