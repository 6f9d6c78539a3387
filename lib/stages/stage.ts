// Every stage is an async generator, run as a Transform. Written as a plain transform function, a stage could not
// stop for backpressure halfway through a chunk, and one chunk may give a million records.

import { addAbortSignal, Transform, type TransformCallback } from 'node:stream';
import { weigh } from '../bytes/size.js';
import { show, UsageError } from '../support/errors.js';
import { Gate, isBusyTooLong, yieldToEventLoop } from '../support/gate.js';
import { Loan } from '../support/loan.js';
import { Scope } from '../support/scope.js';
import { Batch } from './batch.js';

/** It may yield undefined, which only gives other work a turn. An input is valid until the next is asked for. */
export type Work<In, Out> = (input: AsyncIterable<In>, scope: Scope) => AsyncIterable<Out | undefined>;

export interface StageShape {
  /** `chunks` are large objects, such as blocks and batches, which go one at a time. The work gets `objects` in arrays, and gives `records` in arrays. */
  takes?: 'chunks' | 'bytes' | 'objects';
  gives?: 'chunks' | 'bytes' | 'records';
  /** About how much memory an array of objects may hold. */
  gather?: number;
  /** What to tell a user who writes objects in place of bytes. */
  adviceForObjects?: string;
  /** Whether the work begins before there is any input. */
  startsAtOnce?: boolean;
  /** Whether nothing is written to it, and the work begins when it is first read. */
  isSource?: boolean;
  signal?: AbortSignal | undefined;
}

type Written = (error: Error | null | undefined) => void;

export class Stage<In = unknown, Out = unknown> extends Transform {
  private readonly gate = new Gate();
  private readonly scope = new Scope();
  private inbox: unknown[] = [];
  private inboxWeight = 0;
  private isInboxReady = false;
  /** Lets the writer go on. */
  private accept: TransformCallback | undefined;
  /** The same, for the input that the work has in hand. */
  private acceptLater: TransformCallback | undefined;
  private isInputOver = false;
  private hasEnded = false;
  private outbox: unknown[] = [];
  private pushed = 0;
  private isOutputWanted = true;
  private isPushing = false;
  private pumping: Promise<void> | undefined;

  constructor(
    private readonly work: Work<In, Out>,
    private readonly shape: StageShape = {},
  ) {
    const { takes = 'chunks', gives = 'chunks', signal } = shape;
    super({
      writableObjectMode: takes !== 'bytes',
      readableObjectMode: gives !== 'bytes',
      ...(takes === 'chunks' && { writableHighWaterMark: 1 }),
      ...(gives === 'chunks' && { readableHighWaterMark: 1 }),
    });
    // Not an option of `super`, where a signal that has aborted already would destroy a stage that is half made.
    if (signal) addAbortSignal(signal, this);
    if (shape.startsAtOnce) this.pumping = this.pump();
  }

  /** Node would throw from inside the source's own event, where no pipeline can catch it. */
  override write(chunk: unknown, encoding?: BufferEncoding | Written, done?: Written): boolean {
    if (encoding === undefined && done === undefined && this.gathersAtOnce(chunk)) return true;
    if (this.writableObjectMode || typeof chunk === 'string' || ArrayBuffer.isView(chunk))
      return super.write(chunk, encoding as BufferEncoding, done);
    this.destroy(new UsageError(`expected bytes, got ${show(chunk)}; ${this.shape.adviceForObjects}`));
    return false;
  }

  /** Drops all further input and output, so that a pipeline that needs no more can finish. The work may be stuck. */
  endEarly(): void {
    const waiting = [this.accept, this.acceptLater];
    [this.hasEnded, this.accept, this.acceptLater, this.outbox] = [true, undefined, undefined, []];
    for (const accept of waiting) accept?.();
    this.gate.open();
  }

  override _transform(chunk: unknown, _encoding: string, accept: TransformCallback): void {
    if (this.hasEnded) {
      accept();
      return;
    }
    this.pumping ??= this.pump();
    this.inbox.push(chunk);
    if (this.shape.takes === 'objects') {
      this.inboxWeight += weigh(chunk);
      if (this.inboxWeight < (this.shape.gather ?? 0)) {
        // A slow source must not keep its objects waiting for a full array.
        if (this.inbox.length === 1) setImmediate(() => this.offerInbox());
        accept();
        return;
      }
    }
    this.accept = accept;
    this.offerInbox();
  }

  override _flush(done: TransformCallback): void {
    this.pumping ??= this.pump();
    this.isInputOver = true;
    this.offerInbox();
    this.gate.until(() => this.hasEnded || this.destroyed).then(() => this.destroyed || done());
  }

  override _read(size: number): void {
    if (this.shape.isSource && !this.writableEnded) this.end();
    this.isOutputWanted = true;
    this.pushWanted();
    if (this.isOutputWanted) this.gate.open();
    super._read(size);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.gate.open();
    this.scope.close().then(
      () => done(error),
      (failure) => done(error ?? failure),
    );
  }

  /** Adds an object to an array that has begun and has room. Node's own way for a write costs more than sorting it. */
  private gathersAtOnce(object: unknown): boolean {
    if (this.shape.takes !== 'objects' || this.inbox.length === 0 || object === null || this.hasEnded) return false;
    if (this.writableLength > 0 || this.writableCorked > 0 || !this.writable) return false;
    const weight = this.inboxWeight + weigh(object);
    if (weight >= (this.shape.gather ?? 0)) return false;
    this.inbox.push(object);
    this.inboxWeight = weight;
    return true;
  }

  /** Without a promise for each record. A push may lead straight to another `_read`, which then only sets the flag. */
  private pushWanted(): void {
    if (this.isPushing) return;
    this.isPushing = true;
    try {
      while (this.isOutputWanted && this.pushed < this.outbox.length && !this.destroyed) {
        this.isOutputWanted = false;
        const item = this.outbox[this.pushed];
        // If the array has grown old, it would take all its records along into the old generation.
        this.outbox[this.pushed++] = undefined;
        if (this.push(item)) this.isOutputWanted = true;
      }
    } finally {
      this.isPushing = false;
    }
  }

  private offerInbox(): void {
    this.isInboxReady = this.inbox.length > 0;
    this.gate.open();
  }

  private async *input(): AsyncGenerator<In> {
    while (true) {
      while (!this.isInboxReady && !this.isInputOver && !this.destroyed) await this.gate.next();
      this.scope.check();
      if (!this.isInboxReady) return;
      const { inbox } = this;
      this.inbox = [];
      this.inboxWeight = 0;
      this.isInboxReady = false;
      [this.acceptLater, this.accept] = [this.accept, undefined];
      yield (this.shape.takes === 'objects' ? inbox : inbox[0]) as In;
      if (isBusyTooLong()) await yieldToEventLoop();
      const accept = this.acceptLater;
      this.acceptLater = undefined;
      accept?.();
    }
  }

  /** In a pipeline that has failed, no loan comes back. Work that waited for it would never close its files. */
  private async awaitReturn(loan: Loan<unknown>): Promise<void> {
    let isReturned = false;
    void loan.returned.then(() => {
      isReturned = true;
      this.gate.open();
    });
    await this.gate.until(() => isReturned || this.destroyed);
  }

  private async pump(): Promise<void> {
    try {
      for await (const result of this.work(this.input(), this.scope)) {
        if (this.hasEnded) return;
        this.outbox = result === undefined ? [] : this.shape.gives === 'records' ? (result as unknown[]) : [result];
        this.pushed = 0;
        this.pushWanted();
        while (!this.isOutputWanted && !this.destroyed) await this.gate.next();
        const loan = result instanceof Batch ? result.loan : result;
        if (loan instanceof Loan) await this.awaitReturn(loan);
        if (isBusyTooLong()) await yieldToEventLoop();
        if (this.destroyed) return;
      }
      await this.scope.close();
      this.endEarly();
    } catch (error) {
      if (!this.hasEnded) this.destroy(error as Error);
    }
  }
}
