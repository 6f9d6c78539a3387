import type { Page } from '../../bytes/page.js';
import { Reader } from '../../bytes/reader.js';
import type { Values } from '../../job/definition.js';
import type { Step } from '../../job/job.js';
import { HEADER } from '../../kernels/layouts.js';
import { keyEnd, recordEnd } from '../../sort/record.js';
import type { AnyType } from '../../types/type.js';
import type { RecordSpan, Spool } from './spool.js';
import { ValueSequence } from './value-sequence.js';

export function isGenerator(value: unknown): value is Generator<unknown> {
  return (value as Generator | undefined)?.[Symbol.toStringTag as never] === 'Generator';
}

export function isAsyncGenerator(value: unknown): value is AsyncGenerator<unknown> {
  return (value as Generator | undefined)?.[Symbol.toStringTag as never] === 'AsyncGenerator';
}

/** Reads the two halves of a step's records. */
export class ValueDecoder {
  private readonly reader = new Reader();
  private readonly keyType: AnyType;
  private readonly valueType: AnyType;

  constructor(step: Step) {
    this.keyType = step.key;
    this.valueType = step.value;
  }

  key(page: Page, view: DataView, record: number): unknown {
    return this.keyType.read(this.at(page, record + HEADER, keyEnd(view, record)), true);
  }

  value(page: Page, view: DataView, record: number): unknown {
    return this.valueType.read(this.at(page, keyEnd(view, record), recordEnd(view, record)), true);
  }

  at(page: Page, start: number, end: number): Reader {
    const { reader } = this;
    if (reader.page !== page) reader.on(page);
    return reader.span(start, end);
  }
}

/** Written out, because a generator is three times slower. */
class GroupIterator implements IterableIterator<unknown> {
  private span: RecordSpan;
  private record: number;
  private frames: Iterator<RecordSpan> | undefined;

  constructor(
    private readonly group: GroupValues,
    private readonly givesKeys: boolean,
  ) {
    this.frames = group.spool?.frames();
    this.span = group.held;
    this.record = this.frames ? group.held.end : group.held.start;
  }

  next(): IteratorResult<unknown> {
    const { group } = this;
    if (group.isExpired) throw new TypeError('the values of a group were read after its reduce call had ended');
    let value: unknown;
    const done = this.record === this.span.end && (this.frames === undefined || !this.nextSpan(this.frames));
    if (!done) {
      const { record } = this;
      const { page, view } = this.span;
      this.record = recordEnd(view, record);
      value = group.decoder.value(page, view, record);
      if (this.givesKeys) value = [group.decoder.key(page, view, record), value];
    }
    // One literal for both outcomes lets V8 do without the object.
    return { done, value } as IteratorResult<unknown>;
  }

  [Symbol.iterator](): this {
    return this;
  }

  private nextSpan(frames: Iterator<RecordSpan>): boolean {
    const frame = frames.next();
    if (frame.done) this.frames = undefined;
    this.span = frame.done ? this.group.held : frame.value;
    this.record = this.span.start;
    return this.record < this.span.end;
  }
}

/** A group's records: those in the spool, if there is one, and then those held in memory. */
export class GroupValues extends ValueSequence implements Values<unknown> {
  isExpired = false;

  constructor(
    readonly decoder: ValueDecoder,
    readonly held: RecordSpan,
    readonly length: number,
    readonly spool: Spool | undefined,
  ) {
    super();
  }

  [Symbol.iterator](): IterableIterator<unknown> {
    return new GroupIterator(this, false);
  }

  entries(): IterableIterator<[unknown, unknown]> {
    return new GroupIterator(this, true) as IterableIterator<[unknown, unknown]>;
  }

  first(): unknown {
    return new GroupIterator(this, false).next().value;
  }

  expire(): void {
    this.isExpired = true;
  }
}
