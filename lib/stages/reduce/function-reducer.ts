import type { Reducing } from '../../job/job.js';
import { isThenable } from '../../job/steps.js';
import { ORIGIN, STARTS_GROUP } from '../../kernels/layouts.js';
import { recordEnd } from '../../sort/record.js';
import { NO_GROUP, Reducer } from './reducer.js';
import { Spool } from './spool.js';
import { ValueSequence } from './value-sequence.js';
import { GroupValues, isAsyncGenerator, isGenerator } from './values.js';

/** The record for what a `reduce` that is no generator has returned. */
export function recordFor(key: unknown, result: unknown): unknown[] {
  if (result === undefined)
    throw new TypeError('it returned nothing; to give no record for a key, make it a generator');
  return [key, result instanceof ValueSequence ? result.toArray() : result];
}

export class FunctionReducer extends Reducer {
  protected spool: Spool | undefined = undefined;
  /** While `reduce` is at work on a group. */
  private values: GroupValues | undefined = undefined;
  private yielding: Generator<unknown> | undefined = undefined;
  private yieldingLater: AsyncGenerator<unknown> | undefined = undefined;

  constructor(
    protected readonly reduce: Reducing,
    ...parts: ConstructorParameters<typeof Reducer>
  ) {
    super(...parts);
  }

  protected advance(isLast: boolean): boolean | PromiseLike<unknown> {
    while (!this.buffer.isFull) {
      if (this.yielding) this.pull(this.yielding);
      else if (this.yieldingLater) return this.pullLater(this.yieldingLater);
      else if (!this.gather(isLast)) return true;
      else {
        const pending = this.call();
        if (pending) return pending;
      }
    }
    return false;
  }

  /** Past the budget only the first record stays, for its key. The spool has that one too. */
  protected override keptEnd(): number {
    if (this.end - this.first <= this.stepContext.budget.group) return this.end;
    const start = this.heldStart();
    this.spool ??= new Spool(this.stepContext.diskTools);
    this.spool.add({ heap: this.heap, start, end: this.end });
    return super.keptEnd();
  }

  /** Lets a generator run its own `finally`. The run has failed already, so what that throws is of no interest. */
  protected override abandon(): void {
    (async () => (this.yielding ?? this.yieldingLater)?.return(undefined))().catch(() => {});
  }

  protected heldStart(): number {
    return this.spool ? recordEnd(this.heap.view, this.first) : this.first;
  }

  /** Moves to the end of the next group, and says whether all of it is in hand. */
  protected gather(isLast: boolean): boolean {
    const { end } = this;
    const { bytes, view } = this.heap;
    let { record } = this;
    if (this.first === NO_GROUP) {
      if (record === end) return false;
      this.beginGroup(record);
    }
    let size = this.groupSize;
    for (; record < end && (size === 0 || !(bytes[record + ORIGIN]! & STARTS_GROUP)); size++)
      record = recordEnd(view, record);
    this.record = record;
    this.groupSize = size;
    return record < end || isLast;
  }

  private call(): PromiseLike<unknown> | undefined {
    const held = { page: this.page, view: this.heap.view, start: this.heldStart(), end: this.record };
    this.values = new GroupValues(this.decoder, held, this.groupSize, this.spool);
    const key = this.groupKey();
    this.stepContext.states.check();
    const result = this.reduce(key, this.values, this.stepContext.context);
    if (isGenerator(result)) this.yielding = result;
    else if (isAsyncGenerator(result)) this.yieldingLater = result;
    else if (isThenable(result)) return result.then((awaited) => this.conclude(key, awaited));
    else this.conclude(key, result);
    return undefined;
  }

  private conclude(key: unknown, result: unknown): void {
    this.buffer.write(recordFor(key, result));
    this.finish();
  }

  private pull(generator: Generator<unknown>): void {
    const { buffer } = this;
    do {
      const next = generator.next();
      if (next.done) {
        this.finish();
        return;
      }
      buffer.writeYielded(next.value);
    } while (!buffer.isFull);
  }

  private async pullLater(generator: AsyncGenerator<unknown>): Promise<void> {
    const next = await generator.next();
    if (next.done) this.finish();
    else this.buffer.writeYielded(next.value);
  }

  private finish(): void {
    this.release(this.values!);
    this.yielding = undefined;
    this.yieldingLater = undefined;
    this.spool = undefined;
    this.endGroup();
  }

  protected release(values: GroupValues): void {
    values.expire();
    if (!values.spool) return;
    this.stepContext.countRun(values.spool.seal());
    values.spool.remove();
  }
}
