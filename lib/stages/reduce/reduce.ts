// The three kinds of reducer: none, a fold, and a function or generator.

import type { Output } from '../../formats/output/output-buffer.js';
import type { OutputSpec } from '../../formats/output/output-spec.js';
import type { Folding } from '../../job/folds/fold.js';
import type { Reducing } from '../../job/job.js';
import { valuesPassed } from '../../job/passing.js';
import { isThenable } from '../../job/steps.js';
import { ORIGIN, PARTIAL, STARTS_GROUP, TOTALS } from '../../kernels/layouts.js';
import { keyEnd, recordEnd } from '../../sort/record.js';
import type { Batch } from '../batch.js';
import { outputBufferOf } from '../format.js';
import { grouping } from '../group.js';
import type { StageHost } from '../host.js';
import { hostedStage } from '../host.js';
import type { Stage } from '../stage.js';
import type { GroupReport } from './group-tracker.js';
import { GroupTracker } from './group-tracker.js';
import { NO_GROUP, Reducer } from './reducer.js';
import { Spool } from './spool.js';
import { GroupValues, isAsyncGenerator, isGenerator } from './values.js';

class PassingReducer extends Reducer {
  /** Undefined where the records are whole pairs. */
  private readonly mostValues = valuesPassed(this.stepContext.step.reduce);

  protected advance(isLast: boolean): boolean {
    const { buffer, decoder, page, end } = this;
    const { bytes, view } = this.heap;
    let { record } = this;
    for (; record < end && !buffer.isFull; record = recordEnd(view, record)) {
      if (bytes[record + ORIGIN]! & STARTS_GROUP) {
        if (this.first !== NO_GROUP) this.endGroup();
        record = this.skipPlainGroups(record);
        this.beginGroup(record);
      }
      this.groupSize++;
      if (this.mostValues === undefined)
        buffer.write([decoder.key(page, view, record), decoder.value(page, view, record)]);
      else if (this.groupSize <= this.mostValues) buffer.writeYielded(decoder.value(page, view, record));
    }
    this.record = record;
    if (isLast && this.first !== NO_GROUP) this.endGroup();
    return record === end;
  }
}

class FoldReducer extends Reducer {
  private state: unknown;
  private readonly readState = this.stepContext.stateReader();

  constructor(
    private readonly folding: Folding,
    ...parts: ConstructorParameters<typeof Reducer>
  ) {
    super(...parts);
  }

  protected advance(isLast: boolean): boolean {
    const { buffer, decoder, folding, readState, page, end } = this;
    const { bytes, view } = this.heap;
    let { record, state } = this;
    while (record < end) {
      if (bytes[record + ORIGIN]! & STARTS_GROUP) {
        if (this.first !== NO_GROUP) this.finish(state);
        record = this.skipPlainGroups(record);
        if (buffer.isFull) break;
        this.beginGroup(record);
      }
      const next = recordEnd(view, record);
      const value = decoder.at(page, keyEnd(view, record), next);
      const isFirst = this.groupSize++ === 0;
      const flags = bytes[record + ORIGIN]! & (PARTIAL | TOTALS);
      if (flags === 0) state = folding.step(isFirst ? folding.init() : state, value);
      else state = isFirst ? readState(flags, value) : folding.partials!.merge(state, readState(flags, value));
      record = next;
    }
    [this.record, this.state] = [record, state];
    if (isLast && this.first !== NO_GROUP) this.finish(state);
    return record === end;
  }

  private finish(state: unknown): void {
    this.buffer.write([this.groupKey(), this.folding.finish(state)]);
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
    const result = this.reduce(key, this.values, this.stepContext.context);
    if (isGenerator(result)) this.yielding = result;
    else if (isAsyncGenerator(result)) this.yieldingLater = result;
    else if (isThenable(result)) return result.then((awaited) => this.conclude(key, awaited));
    else this.conclude(key, result);
    return undefined;
  }

  private conclude(key: unknown, result: unknown): void {
    if (result === undefined)
      throw new TypeError('it returned nothing; to give no record for a key, make it a generator');
    this.buffer.write([key, result instanceof GroupValues ? [...result] : result]);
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
    this.values!.expire();
    this.yielding = undefined;
    this.yieldingLater = undefined;
    if (this.spool) {
      this.stepContext.countRun(this.spool.seal());
      this.spool.remove();
      this.spool = undefined;
    }
    this.endGroup();
  }
}

function reducerOf(...parts: ConstructorParameters<typeof Reducer>): Reducer {
  const [stepContext] = parts;
  const { reduce } = stepContext.step;
  const folding = stepContext.folding(reduce);
  if (folding) return new FoldReducer(folding, ...parts);
  return reduce && valuesPassed(reduce) === undefined
    ? new FunctionReducer(reduce as Reducing, ...parts)
    : new PassingReducer(...parts);
}

export interface ReduceOptions {
  /** How records are written. With none, they stay objects. */
  spec?: OutputSpec | undefined;
  /** A total order's split points. */
  points?: readonly Buffer[] | undefined;
  onGroups?(report: GroupReport): void;
}

/** Sorted batches in, output out. Batches that are not grouped yet are grouped first. */
export function reduceStage(host: StageHost, { spec, points, onGroups }: ReduceOptions = {}): Stage {
  return hostedStage<Batch, Output>(host, async function* (stepContext, batches) {
    const tracker = new GroupTracker(stepContext, points);
    yield* reducerOf(stepContext, outputBufferOf(stepContext, spec), tracker).run(grouping(stepContext, batches));
    const report = tracker.finish();
    onGroups?.(report);
  });
}
