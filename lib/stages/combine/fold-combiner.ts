// Folds records with equal keys into a state for each key, which is an object or else some cells of the table's heap.

import type { Writer } from '../../bytes/writer.js';
import type { Folding } from '../../job/folds/fold.js';
import { planTotals, type TotalsPlan } from '../../job/folds/totals-plan.js';
import { HEADER, PARTIAL } from '../../kernels/layouts.js';
import { keyEnd, recordEnd } from '../../sort/record.js';
import type { StepContext } from '../step-context.js';
import { Combiner } from './combiner.js';
import { KeyTable } from './key-table.js';

const USUAL_STATE = 96;
const CELL = 8;
const WORD = 4;

abstract class FoldCombiner extends Combiner {
  private keys = 0;
  private number = 0;
  private readonly writeState: (out: Writer) => void;
  /** The job's `combine` gives values. States of its `reduce` go on to that same fold. */
  private readonly flags: number;

  constructor(
    stepContext: StepContext,
    protected readonly folding: Folding,
    table: KeyTable,
  ) {
    const { partials } = folding;
    super(stepContext, table, partials?.anyOrder ?? false);
    this.flags = stepContext.step.combine ? 0 : PARTIAL;
    this.writeState = stepContext.step.combine
      ? (out) => stepContext.step.value.write(out, folding.finish(this.stateOf(this.number)), true)
      : (out) => partials!.write(out, this.stateOf(this.number));
  }

  /** Starts the states of the keys numbered from `first` up to `end`. A `first` of 0 follows a flush. */
  protected abstract begin(first: number, end: number): void;
  /** Folds in `count` records from `start`, and gives where they end. */
  protected abstract step(start: number, count: number): number;
  protected abstract stateOf(number: number): unknown;

  absorb(records: Buffer): number {
    const { table } = this;
    const start = table.recordsStart;
    table.heap.bytes.set(records, start);
    const count = table.number(start, start + records.length);
    this.begin(this.heldRecords === 0 ? 0 : this.keys, table.size);
    this.keys = table.size;
    const { page } = this.reader.on(table.newPage());
    const taken = this.step(start, count) - start;
    page.live = false;
    this.heldRecords += count;
    this.heldBytes += taken;
    return taken;
  }

  protected writeKey(number: number): void {
    const { table } = this;
    this.number = number;
    this.pairs.writeAfter(table.heap.bytes, table.keyStart(number), table.keyEnd(number), this.writeState, this.flags);
  }

  protected stepped(state: unknown, record: number): unknown {
    const { view } = this.table.heap;
    try {
      return this.folding.step(state, this.reader.span(keyEnd(view, record), recordEnd(view, record)));
    } catch (error) {
      throw this.failure(record + HEADER, keyEnd(view, record), error);
    }
  }
}

class ObjectCombiner extends FoldCombiner {
  private readonly states: unknown[] = [];

  constructor(stepContext: StepContext, folding: Folding) {
    super(
      stepContext,
      folding,
      new KeyTable(stepContext.budget.table, folding.partials?.weight ?? USUAL_STATE, 2 * stepContext.budget.batch),
    );
  }

  protected begin(first: number, end: number): void {
    const { states } = this;
    if (first === 0) states.length = 0;
    while (states.length < end) states.push(this.folding.init());
  }

  protected step(start: number, count: number): number {
    const { states } = this;
    const { view, words } = this.table.heap;
    let record = start;
    for (let at = this.table.numbers, end = at + count; at < end; at++, record = recordEnd(view, record)) {
      const number = words[at]!;
      states[number] = this.stepped(states[number], record);
    }
    return record;
  }

  protected stateOf(number: number): unknown {
    return this.states[number];
  }
}

class CellCombiner extends FoldCombiner {
  private readonly cells: Float64Array;
  private readonly cellsStart: number;
  /** What did not fit the cells: very long numbers, and totals that grew past a float's whole numbers. */
  private readonly excess = new Map<number, unknown>();

  constructor(
    stepContext: StepContext,
    folding: Folding,
    private readonly plan: TotalsPlan,
  ) {
    const planSize = WORD * plan.instructions.length;
    super(
      stepContext,
      folding,
      new KeyTable(stepContext.budget.table, CELL * plan.width, 2 * stepContext.budget.batch, planSize),
    );
    const { heap, statesStart } = this.table;
    heap.words.set(plan.instructions, statesStart / WORD);
    this.cellsStart = statesStart + planSize;
    this.cells = new Float64Array(heap.bytes.buffer, this.cellsStart);
  }

  protected begin(first: number, end: number): void {
    if (first === 0) this.excess.clear();
    this.cells.fill(0, first * this.plan.width, end * this.plan.width);
  }

  protected step(start: number, count: number): number {
    const { heap, numbers, statesStart } = this.table;
    const { kernels, view, words } = heap;
    const { width } = this.plan;
    const end = WORD * (numbers + count);
    for (let [record, at] = [start, WORD * numbers]; ; at += WORD, record = recordEnd(view, record)) {
      at = kernels.addTotals(record, at, end, statesStart, this.cellsStart, this.cellsStart, CELL * width);
      record = kernels.stoppedAt();
      if (at === end) return record;
      const number = words[at / WORD]!;
      this.excess.set(number, this.stepped(this.stateOf(number), record));
      this.cells.fill(0, number * width, (number + 1) * width);
    }
  }

  /** It may use up the key's excess. */
  protected stateOf(number: number): unknown {
    const state = this.plan.stateOf(this.cells, number * this.plan.width);
    return this.excess.size > 0 && this.excess.has(number)
      ? this.folding.partials!.merge(this.excess.get(number), state)
      : state;
  }

  override get isOverweight(): boolean {
    return this.excess.size * (this.folding.partials!.weight + USUAL_STATE) > this.stepContext.budget.table / 4;
  }
}

export function foldCombiner(stepContext: StepContext, folding: Folding): Combiner {
  const fromCells = folding.partials?.fromCells;
  const plan = fromCells && planTotals(stepContext.step.value, fromCells);
  return plan ? new CellCombiner(stepContext, folding, plan) : new ObjectCombiner(stepContext, folding);
}
