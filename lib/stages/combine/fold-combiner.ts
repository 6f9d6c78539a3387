import type { Reader } from '../../bytes/reader.js';
import type { Writer } from '../../bytes/writer.js';
import type { Folding } from '../../job/folds/fold.js';
import { HEADER, PARTIAL } from '../../kernels/layouts.js';
import { keyEnd, recordEnd } from '../../sort/record.js';
import type { StepContext } from '../step-context.js';
import { combineFailure, RecordCombiner } from './combiner.js';

const USUAL_STATE = 96;

/** Whether a fold keeps one of the values, and which one depends on their order. */
export function isChoice({ partials }: Folding): boolean {
  return partials?.challenge !== undefined && !partials.anyOrder;
}

/** Folds the records of each key into a state, which is an object. */
export class FoldCombiner extends RecordCombiner {
  protected readonly states: unknown[] = [];
  private state: unknown;
  private readonly writeState: (out: Writer) => void;
  /** The job's `combine` gives values. States of its `reduce` go on to that same fold. */
  private readonly flags: number;

  /** `size` is the memory that it may take. */
  constructor(
    stepContext: StepContext,
    protected readonly folding: Folding,
    size: number,
  ) {
    const { partials } = folding;
    const { step, budget } = stepContext;
    super(stepContext, {
      size,
      stateWeight: partials?.weight ?? USUAL_STATE,
      recordsRoom: 2 * budget.batch,
      anyOrder: partials?.anyOrder ?? false,
      tracksBlocks: isChoice(folding),
    });
    this.flags = step.combine ? 0 : PARTIAL;
    this.writeState = step.combine
      ? (out) => step.value.write(out, folding.finish(this.state), true)
      : (out) => partials!.write(out, this.state);
  }

  protected absorb(records: Buffer): number {
    const { states, folding, reader, recordsStart: start } = this;
    const { bytes, view, words } = this.heap;
    if (this.heldRecords === 0) states.length = 0;
    bytes.set(records, start);
    const count = this.number(start, start + records.length);
    while (states.length < this.keys) states.push(folding.init());
    const { page } = reader.on(this.newPage());
    let record = start;
    try {
      for (let at = this.numbers, end = at + count; at < end; at++, record = recordEnd(view, record))
        this.step(words[at]!, reader.span(keyEnd(view, record), recordEnd(view, record)));
    } catch (error) {
      throw combineFailure(this.stepContext.step, reader.span(record + HEADER, keyEnd(view, record)), error);
    }
    page.live = false;
    this.heldRecords += count;
    // A choice counts only the values that it keeps.
    if (!this.shape.tracksBlocks) this.heldBytes += record - start;
    return record - start;
  }

  /** Adds a value to the state of the key with this number. */
  protected step(number: number, value: Reader): void {
    this.states[number] = this.folding.step(this.states[number], value);
  }

  protected writeKey(number: number, start: number, end: number): void {
    this.state = this.states[number];
    this.pairs.writeAfter(this.heap.bytes, start, end, this.writeState, this.flags);
  }
}
