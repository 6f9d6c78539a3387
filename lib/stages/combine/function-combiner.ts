import { Page } from '../../bytes/page.js';
import type { Writer } from '../../bytes/writer.js';
import type { Reducing } from '../../job/job.js';
import { isThenable } from '../../job/steps.js';
import { HEADER } from '../../kernels/layouts.js';
import { keyEnd, recordEnd } from '../../sort/record.js';
import { wrongType } from '../pair-writer.js';
import { GroupValues, isGenerator, ValueDecoder } from '../reduce/values.js';
import type { StepContext } from '../step-context.js';
import { RecordCombiner } from './combiner.js';

/** Keeps records until it is flushed, and then gives those of each key to the job's own function. */
export class FunctionCombiner extends RecordCombiner {
  /** For each key, the addresses of its records. */
  private chains: number[][] = [];
  private readonly decoder: ValueDecoder;

  constructor(
    stepContext: StepContext,
    private readonly combine: Reducing,
  ) {
    const { table, batch, group } = stepContext.budget;
    // The room is doubled, because a key's records are gathered after it.
    super(stepContext, {
      size: table / 4,
      stateWeight: 64,
      recordsRoom: 2 * Math.max(2 * batch, Math.min(group, table / 8)),
      anyOrder: false,
    });
    this.decoder = new ValueDecoder(stepContext.step);
  }

  protected absorb(records: Buffer): number {
    const { heldRecords, heldBytes } = this;
    if (heldBytes + records.length > this.shape.recordsRoom / 2) return 0;
    if (heldRecords === 0) this.chains = [];
    const { bytes, view, words } = this.heap;
    const start = this.recordsStart + heldBytes;
    bytes.set(records, start);
    const count = this.number(start, start + records.length);
    let record = start;
    for (let index = 0; index < count; index++, record = recordEnd(view, record)) {
      const number = words[this.numbers + index]!;
      if (number < this.chains.length) this.chains[number]!.push(record);
      else this.chains.push([record]);
    }
    this.heldRecords += count;
    this.heldBytes += record - start;
    return record - start;
  }

  protected writeKey(number: number): void {
    const { pairs, stepContext } = this;
    const { bytes, view, kernels } = this.heap;
    const chain = this.chains[number]!;
    const start = this.recordsStart + this.heldBytes;
    let end = start;
    for (const record of chain) {
      const size = recordEnd(view, record) - record;
      kernels.copy(end, record, size);
      end += size;
    }
    const write = (writeValue: (out: Writer) => void): void =>
      pairs.writeAfter(bytes, start + HEADER, keyEnd(view, start), writeValue, 0);
    if (chain.length === 1) {
      write((out) => out.append(bytes, keyEnd(view, start), end));
      return;
    }
    const page = new Page(bytes);
    const values = new GroupValues(this.decoder, { page, view, start, end }, chain.length, undefined);
    const result = this.combine(this.decoder.key(page, view, start), values, stepContext.context);
    if (isThenable(result) || Symbol.asyncIterator in Object(result)) throw new TypeError('combine cannot be async');
    try {
      for (const value of isGenerator(result) ? result : [result])
        write((out) => stepContext.step.value.write(out, value, true));
    } catch (error) {
      throw wrongType(error, 'value');
    }
    values.expire();
    page.live = false;
  }
}
