// Calls `reduce` for several groups at once, and writes what they give in the order of the groups.

import { Page } from '../../bytes/page.js';
import { viewOf } from '../../bytes/pool.js';
import { snapshot } from '../../bytes/slice.js';
import { Gate } from '../../support/gate.js';
import { CALLS_HELD } from '../map/rows-ahead.js';
import { FunctionReducer, recordFor } from './function-reducer.js';
import { GroupValues, isAsyncGenerator, isGenerator } from './values.js';

/** A generator runs this many records ahead of its turn. */
const MOST_AHEAD = 256;

interface Call {
  key: unknown;
  partition: number;
  values: GroupValues;
  /** What it has given that is not written yet. */
  records: unknown[];
  /** A generator that has more to give. */
  rest: Generator<unknown> | AsyncGenerator<unknown> | undefined;
  isYielding: boolean;
  isPending: boolean;
  failure?: { thrown: unknown };
}

export class ConcurrentReducer extends FunctionReducer {
  private readonly calls: Call[] = [];
  private readonly gate = new Gate();
  /** Calls that are at work, or are waiting with more to give. */
  private unfinished = 0;
  private heldBytes = 0;

  protected override advance(isLast: boolean): boolean | PromiseLike<unknown> {
    const { calls, stepContext } = this;
    const { concurrency } = stepContext.step;
    while (!this.buffer.isFull) {
      const [first] = calls;
      if (first && !first.isPending) this.writeFirst(first);
      else if (
        this.unfinished === concurrency ||
        calls.length >= CALLS_HELD * concurrency ||
        this.heldBytes > stepContext.budget.group
      )
        return this.gate.next();
      else if (this.gather(isLast)) this.start();
      else return isLast && first ? this.gate.next() : true;
    }
    return false;
  }

  protected override failedKey(): unknown {
    return this.calls[0]?.key;
  }

  protected override abandon(): void {
    for (const { rest } of this.calls.splice(0)) (async () => rest?.return(undefined))().catch(() => {});
  }

  /** The group gets a copy of its records, because the next batch will take their place. */
  private start(): void {
    const { first, stepContext, decoder } = this;
    stepContext.states.check();
    const bytes = Buffer.from(this.heap.bytes.subarray(first, this.record));
    const held = { page: new Page(bytes), view: viewOf(bytes), start: this.heldStart() - first, end: bytes.length };
    const values = new GroupValues(decoder, held, this.groupSize, this.spool);
    const call: Call = {
      key: decoder.key(held.page, held.view, 0),
      partition: this.tracker.partition,
      values,
      records: [],
      rest: undefined,
      isYielding: false,
      isPending: true,
    };
    this.calls.push(call);
    this.unfinished++;
    this.heldBytes += bytes.length;
    this.spool = undefined;
    this.endGroup();
    this.follow(call, async () => {
      const result = this.reduce(call.key, values, stepContext.context);
      if (!isGenerator(result) && !isAsyncGenerator(result))
        call.records.push(snapshot(recordFor(call.key, await result)));
      else await this.runAhead(Object.assign(call, { rest: result, isYielding: true }));
    });
  }

  private async runAhead(call: Call): Promise<void> {
    while (call.rest && call.records.length < MOST_AHEAD) {
      const next = await call.rest.next();
      if (next.done) call.rest = undefined;
      else call.records.push(snapshot(next.value));
    }
  }

  private follow(call: Call, work: () => Promise<void>): void {
    call.isPending = true;
    work()
      .catch((thrown) => Object.assign(call, { failure: { thrown }, rest: undefined }))
      .then(() => {
        call.isPending = false;
        if (!call.rest) this.unfinished--;
        this.gate.open();
      });
  }

  private writeFirst(call: Call): void {
    const { buffer } = this;
    buffer.aim(call.partition);
    for (const record of call.records.splice(0)) {
      if (call.isYielding) buffer.writeYielded(record);
      else buffer.write(record);
    }
    if (call.failure) throw call.failure.thrown;
    if (call.rest) this.follow(call, () => this.runAhead(call));
    else {
      this.heldBytes -= call.values.held.end;
      this.release(call.values);
      this.calls.shift();
    }
  }
}
