// The three kinds of reducer: none, a fold, and a function or generator.

import type { Output, Sink } from '../formats/sinks.js';
import type { Folding } from '../job/folds/fold.js';
import type { Reducing } from '../job/job.js';
import { isThenable } from '../job/steps.js';
import { keyEnd, ORIGIN, PARTIAL, recordEnd, STARTS_GROUP } from '../sort/record.js';
import type { Batch } from './batch.js';
import type { GroupTracker } from './group-tracker.js';
import type { StepKit } from './kit.js';
import { NO_GROUP, Reducer } from './reducer.js';
import { Spool } from './spool.js';
import { GroupValues, isAsyncGenerator, isGenerator } from './values.js';

class PassingReducer extends Reducer {
  protected advance(isLast: boolean): boolean {
    const { sink, decoder, page, end } = this;
    const { bytes, view } = this.heap;
    let { record } = this;
    for (; record < end && !sink.isFull; record = recordEnd(view, record)) {
      if (bytes[record + ORIGIN]! & STARTS_GROUP) {
        if (this.first !== NO_GROUP) this.endGroup();
        this.beginGroup(record);
      }
      this.groupSize++;
      sink.write([decoder.key(page, view, record), decoder.value(page, view, record)]);
    }
    this.record = record;
    if (isLast && this.first !== NO_GROUP) this.endGroup();
    return record === end;
  }
}

class FoldReducer extends Reducer {
  private state: unknown;

  constructor(
    private readonly folding: Folding,
    ...parts: ConstructorParameters<typeof Reducer>
  ) {
    super(...parts);
  }

  protected advance(isLast: boolean): boolean {
    const { sink, decoder, folding, page, end } = this;
    const { bytes, view } = this.heap;
    let { record, state } = this;
    while (record < end) {
      const flags = bytes[record + ORIGIN]!;
      if (flags & STARTS_GROUP) {
        if (this.first !== NO_GROUP) this.finish(state);
        if (sink.isFull) break;
        this.beginGroup(record);
      }
      const next = recordEnd(view, record);
      const value = decoder.at(page, keyEnd(view, record), next);
      const isFirst = this.groupSize++ === 0;
      if (!(flags & PARTIAL)) state = folding.step(isFirst ? folding.init() : state, value);
      else
        state = isFirst ? folding.partials!.read(value) : folding.partials!.merge(state, folding.partials!.read(value));
      record = next;
    }
    [this.record, this.state] = [record, state];
    if (isLast && this.first !== NO_GROUP) this.finish(state);
    return record === end;
  }

  private finish(state: unknown): void {
    this.sink.write([this.groupKey(), this.folding.finish(state)]);
    this.endGroup();
  }
}

class FunctionReducer extends Reducer {
  private spool: Spool | undefined = undefined;
  /** While `reduce` is at work on a group. */
  private values: GroupValues | undefined = undefined;
  private yielding: Generator<unknown> | undefined = undefined;
  private yieldingLater: AsyncGenerator<unknown> | undefined = undefined;

  constructor(
    private readonly reduce: Reducing,
    ...parts: ConstructorParameters<typeof Reducer>
  ) {
    super(...parts);
  }

  protected advance(isLast: boolean): boolean | PromiseLike<unknown> {
    while (!this.sink.isFull) {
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
    if (this.end - this.first <= this.kit.budget.group) return this.end;
    const start = this.heldStart();
    this.spool ??= new Spool(this.kit.diskTools);
    this.spool.add({ heap: this.heap, start, end: this.end });
    return super.keptEnd();
  }

  /** Lets a generator run its own `finally`. The run has failed already, so what that throws is of no interest. */
  protected override abandon(): void {
    (async () => (this.yielding ?? this.yieldingLater)?.return(undefined))().catch(() => {});
  }

  private heldStart(): number {
    return this.spool ? recordEnd(this.heap.view, this.first) : this.first;
  }

  /** Moves to the end of the next group, and says whether all of it is in hand. */
  private gather(isLast: boolean): boolean {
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
    const result = this.reduce(key, this.values, this.kit.context);
    if (isGenerator(result)) this.yielding = result;
    else if (isAsyncGenerator(result)) this.yieldingLater = result;
    else if (isThenable(result)) return result.then((awaited) => this.conclude(key, awaited));
    else this.conclude(key, result);
    return undefined;
  }

  private conclude(key: unknown, result: unknown): void {
    if (result === undefined)
      throw new TypeError('it returned nothing; to give no record for a key, make it a generator');
    this.sink.write([key, result instanceof GroupValues ? [...result] : result]);
    this.finish();
  }

  private pull(generator: Generator<unknown>): void {
    const { sink } = this;
    do {
      const next = generator.next();
      if (next.done) {
        this.finish();
        return;
      }
      sink.write(next.value);
    } while (!sink.isFull);
  }

  private async pullLater(generator: AsyncGenerator<unknown>): Promise<void> {
    const next = await generator.next();
    if (next.done) this.finish();
    else this.sink.write(next.value);
  }

  private finish(): void {
    this.values!.expire();
    this.yielding = undefined;
    this.yieldingLater = undefined;
    if (this.spool) {
      this.kit.countRun(this.spool.seal());
      this.spool.remove();
      this.spool = undefined;
    }
    this.endGroup();
  }
}

/** The batches must have been grouped. */
export function reducing(
  kit: StepKit,
  batches: AsyncIterable<Batch>,
  sink: Sink,
  tracker: GroupTracker,
): AsyncGenerator<Output> {
  const { reduce } = kit.step;
  const folding = kit.folding(reduce);
  if (folding) return new FoldReducer(folding, kit, sink, tracker).run(batches);
  const reducer = reduce
    ? new FunctionReducer(reduce as Reducing, kit, sink, tracker)
    : new PassingReducer(kit, sink, tracker);
  return reducer.run(batches);
}
