// The two ways to combine records with equal keys: into a fold's state, or by the job's own function.

import { Page } from '../bytes/page.js';
import { Reader } from '../bytes/reader.js';
import { detach } from '../bytes/slice.js';
import type { Writer } from '../bytes/writer.js';
import { jobFailure, show } from '../errors.js';
import type { Folding } from '../job/folds/fold.js';
import type { Reducing } from '../job/job.js';
import { isThenable } from '../job/steps.js';
import { HEADER, keyEnd, PARTIAL, recordEnd, VALUE_LENGTH } from '../sort/record.js';
import type { Batch } from './batch.js';
import { KeyTable } from './key-table.js';
import type { StepKit } from './kit.js';
import { PairWriter, wrongType } from './pair-writer.js';
import { GroupValues, isGenerator, ValueDecoder } from './values.js';

export abstract class Combiner {
  /** How many records, and bytes of them, the table stands for. */
  heldRecords = 0;
  heldBytes = 0;
  protected readonly pairs: PairWriter;
  protected readonly reader = new Reader();

  /** With `anyOrder`, the table may gather from all over the input, and for any length of time. */
  constructor(
    protected readonly kit: StepKit,
    readonly table: KeyTable,
    readonly anyOrder: boolean,
  ) {
    this.pairs = new PairWriter(kit.step.key, kit.step.value, kit.budget.batch);
  }

  /** Takes records from the start until the table is full, and gives how many bytes that was. They fit its room. */
  abstract absorb(records: Buffer): number;
  protected abstract writeKey(number: number): void;

  /** Empties the table into batches that count as coming from `block`. */
  *flush(block: number): Generator<Batch> {
    const { pairs, table } = this;
    pairs.block = block;
    const page = table.newPage();
    this.reader.on(page);
    for (let number = 0, keys = table.size; number < keys; number++) {
      try {
        this.writeKey(number);
      } catch (error) {
        throw this.failure(table.keyStart(number), table.keyEnd(number), error);
      }
      if (pairs.isFull || number === keys - 1) {
        this.kit.context.record('combineOutputRecords', pairs.count);
        yield* pairs.take();
      }
    }
    page.live = false;
    this.kit.context.record('combineInputRecords', this.heldRecords);
    [this.heldRecords, this.heldBytes] = [0, 0];
    table.clear();
  }

  protected failure(keyStart: number, afterKey: number, error: unknown): Error {
    const key = detach(this.kit.step.key.read(this.reader.span(keyStart, afterKey), true));
    return jobFailure(`${this.kit.step.combine ? 'combine' : 'reduce'} failed on key ${show(key)}`, error);
  }
}

export class FoldCombiner extends Combiner {
  private readonly states: unknown[] = [];
  private state: unknown;
  private readonly writeState: (out: Writer) => void;

  /** With `givesValues` the fold's results go on as values, and otherwise its states go on to the same fold. */
  constructor(
    kit: StepKit,
    private readonly folding: Folding,
    private readonly givesValues: boolean,
  ) {
    const { partials } = folding;
    super(
      kit,
      new KeyTable(kit.budget.table, partials?.weight ?? 96, 2 * kit.budget.batch),
      partials?.anyOrder ?? false,
    );
    this.writeState = givesValues
      ? (out) => kit.step.value.write(out, folding.finish(this.state), true)
      : (out) => partials!.write(out, this.state);
  }

  absorb(records: Buffer): number {
    const { table, states } = this;
    const start = table.recordsStart;
    table.heap.bytes.set(records, start);
    const count = table.number(start, start + records.length);
    if (this.heldRecords === 0) states.length = 0;
    for (const keys = table.size; states.length < keys; ) states.push(this.folding.init());
    const page = table.newPage();
    const taken = this.step(page, start, count) - start;
    page.live = false;
    this.heldRecords += count;
    this.heldBytes += taken;
    return taken;
  }

  protected writeKey(number: number): void {
    const { table } = this;
    this.state = this.states[number];
    this.pairs.writeAfter(
      table.heap.bytes,
      table.keyStart(number),
      table.keyEnd(number),
      this.writeState,
      this.givesValues ? 0 : PARTIAL,
    );
  }

  private step(page: Page, start: number, count: number): number {
    const { states, folding } = this;
    const { view, words } = this.table.heap;
    const reader = this.reader.on(page);
    let record = start;
    try {
      for (let at = this.table.numbers, end = at + count; at < end; at++) {
        const value = keyEnd(view, record);
        const next = value + view.getInt32(record + VALUE_LENGTH, true);
        const number = words[at]!;
        states[number] = folding.step(states[number], reader.span(value, next));
        record = next;
      }
    } catch (error) {
      throw this.failure(record + HEADER, keyEnd(view, record), error);
    }
    return record;
  }
}

export class FunctionCombiner extends Combiner {
  /** For each key, the addresses of its records. */
  private chains: number[][] = [];
  private readonly decoder: ValueDecoder;

  constructor(
    kit: StepKit,
    private readonly combine: Reducing,
  ) {
    const { table, batch, group } = kit.budget;
    // The room is doubled, because a key's records are gathered after it.
    super(kit, new KeyTable(table / 4, 64, 2 * Math.max(2 * batch, Math.min(group, table / 8))), false);
    this.decoder = new ValueDecoder(kit.step);
  }

  absorb(records: Buffer): number {
    const { table, heldRecords, heldBytes } = this;
    if (heldBytes + records.length > table.recordsRoom / 2) return 0;
    if (heldRecords === 0) this.chains = [];
    const { bytes, view, words } = table.heap;
    const start = table.recordsStart + heldBytes;
    bytes.set(records, start);
    const count = table.number(start, start + records.length);
    let record = start;
    for (let index = 0; index < count; index++, record = recordEnd(view, record)) {
      const number = words[table.numbers + index]!;
      if (number < this.chains.length) this.chains[number]!.push(record);
      else this.chains.push([record]);
    }
    this.heldRecords += count;
    this.heldBytes += record - start;
    return record - start;
  }

  protected writeKey(number: number): void {
    const { table, pairs, kit } = this;
    const { bytes, view, kernels } = table.heap;
    const chain = this.chains[number]!;
    const start = table.recordsStart + this.heldBytes;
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
    const result = this.combine(this.decoder.key(page, view, start), values, kit.context);
    if (isThenable(result) || Symbol.asyncIterator in Object(result)) throw new TypeError('combine cannot be async');
    try {
      for (const value of isGenerator(result) ? result : [result])
        write((out) => kit.step.value.write(out, value, true));
    } catch (error) {
      throw wrongType(error, 'value');
    }
    values.expire();
    page.live = false;
  }
}
