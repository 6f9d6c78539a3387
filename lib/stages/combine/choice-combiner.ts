import type { Reader } from '../../bytes/reader.js';
import { detach } from '../../bytes/slice.js';
import { FoldCombiner } from './fold-combiner.js';

/**
 * For a fold that keeps one value, such as `first` or `maxBy`. Each value goes on as a record of the block that it came
 * from, so the merge puts it in its place among those that other threads have kept.
 */
export class ChoiceCombiner extends FoldCombiner {
  /** For each key: the block of its value, and the bytes of that. */
  private readonly blocks: number[] = [];
  private readonly sizes: number[] = [];
  /** The job's `combine` has to give a value. Where `maxBy` finds none with its field, a key's first stands for them. */
  private readonly standIns = new Map<number, unknown>();

  protected override absorb(records: Buffer): number {
    if (this.heldRecords === 0) {
      this.blocks.length = this.sizes.length = 0;
      this.standIns.clear();
    }
    return super.absorb(records);
  }

  protected override step(number: number, value: Reader): void {
    const { at, end } = value;
    const size = end - at;
    const winner = this.folding.partials!.challenge!(this.states[number], value);
    // A key with only nulls needs a block too.
    if (winner === null && number < this.blocks.length) return;
    const { combine, value: type } = this.stepContext.step;
    if (winner === null && combine && this.folding.partials!.givesValue)
      this.standIns.set(number, detach(type.read(value.span(at, end), true)));
    else if (this.standIns.size > 0) this.standIns.delete(number);
    this.heldBytes += size - (this.sizes[number] ?? 0);
    this.states[number] = winner;
    this.blocks[number] = this.block;
    this.sizes[number] = size;
  }

  protected override writeKey(number: number, start: number, end: number): void {
    this.states[number] ??= this.standIns.get(number) ?? null;
    this.pairs.block = this.blocks[number]!;
    super.writeKey(number, start, end);
    this.pairs.block = this.block;
  }
}
