// The three kinds of reducer: none, a fold, and a function or generator.

import type { Output } from '../../formats/output/output-buffer.js';
import type { OutputSpec } from '../../formats/output/output-spec.js';
import type { Folding } from '../../job/folds/fold.js';
import type { Reducing } from '../../job/job.js';
import { valuesPassed } from '../../job/passing.js';
import { ORIGIN, PACK, PARTIAL, REPEAT_COUNT, REPEATED, STARTS_GROUP, TOTALS } from '../../kernels/layouts.js';
import { keyEnd, recordEnd } from '../../sort/record.js';
import type { Batch } from '../batch.js';
import { outputBufferOf } from '../format.js';
import { grouping } from '../group.js';
import type { StageHost } from '../host.js';
import { hostedStage } from '../host.js';
import type { Stage } from '../stage.js';
import { ConcurrentReducer } from './concurrent-reducer.js';
import { FunctionReducer } from './function-reducer.js';
import type { GroupReport } from './group-tracker.js';
import { GroupTracker } from './group-tracker.js';
import { NO_GROUP, Reducer } from './reducer.js';

class PassingReducer extends Reducer {
  /** Undefined where the records are whole pairs. */
  private readonly mostValues = valuesPassed(this.stepContext.step.reduce);

  protected advance(isLast: boolean): boolean {
    const { buffer, decoder, page, end } = this;
    const { bytes, view } = this.heap;
    let { record } = this;
    while (record < end && !buffer.isFull) {
      if (bytes[record + ORIGIN]! & STARTS_GROUP) {
        if (this.first !== NO_GROUP) this.endGroup();
        record = this.skipPlainGroups(record);
        if (buffer.isFull) break;
        this.beginGroup(record);
      }
      if (bytes[record + ORIGIN]! & REPEATED) record = this.spellOut(record);
      else {
        this.groupSize++;
        if (this.mostValues === undefined)
          buffer.write([decoder.key(page, view, record), decoder.value(page, view, record)]);
        else if (this.groupSize <= this.mostValues) buffer.writeYielded(decoder.value(page, view, record));
        record = recordEnd(view, record);
      }
      if (record < end && !buffer.isFull && !(bytes[record + ORIGIN]! & STARTS_GROUP))
        record = this.skipPlainRecords(record);
    }
    this.record = record;
    if (isLast && this.first !== NO_GROUP) this.endGroup();
    return record === end;
  }

  /** It may stand for thousands of lines, so the kernel is asked first. Gives the first record left. */
  private spellOut(record: number): number {
    const next = this.skipPlainRecords(record);
    if (next > record) return next;
    const { decoder, page } = this;
    const { view } = this.heap;
    const valueEnd = recordEnd(view, record) - REPEAT_COUNT;
    const value = this.stepContext.step.value.read(decoder.at(page, keyEnd(view, record), valueEnd), true);
    const pair = [decoder.key(page, view, record), value];
    const repeats = view.getUint16(valueEnd, true);
    for (let written = 0; written < repeats; written++) this.buffer.write(pair);
    this.groupSize += repeats;
    return valueEnd + REPEAT_COUNT;
  }
}

class FoldReducer extends Reducer {
  private state: unknown;
  private readonly readState = this.stepContext.stateReader();
  private readonly packStep = this.stepContext.packStep();

  constructor(
    private readonly folding: Folding,
    ...parts: ConstructorParameters<typeof Reducer>
  ) {
    super(...parts);
  }

  protected advance(isLast: boolean): boolean {
    const { buffer, decoder, folding, readState, packStep, page, end } = this;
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
      else if (flags === PACK) state = packStep!(isFirst ? folding.init() : state, view, value.at, next);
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

function reducerOf(...parts: ConstructorParameters<typeof Reducer>): Reducer {
  const [stepContext] = parts;
  const { reduce } = stepContext.step;
  const folding = stepContext.folding(reduce);
  if (folding) return new FoldReducer(folding, ...parts);
  if (!reduce || valuesPassed(reduce) !== undefined) return new PassingReducer(...parts);
  return new (stepContext.step.concurrency > 1 ? ConcurrentReducer : FunctionReducer)(reduce as Reducing, ...parts);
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
