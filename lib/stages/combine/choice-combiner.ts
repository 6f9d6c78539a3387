import type { Reader } from '../../bytes/reader.js';
import { FoldCombiner } from './fold-combiner.js';

/**
 * For a fold that keeps one value, such as `first` or `maxBy`. Each value goes on as a record of the block that it came
 * from, so the merge puts it in its place among those that other threads have kept.
 */
export class ChoiceCombiner extends FoldCombiner {
  /** For each key: the block of its value, and the bytes of that. */
  private readonly blocks: number[] = [];
  private readonly sizes: number[] = [];

  protected override absorb(records: Buffer): number {
    if (this.heldRecords === 0) this.blocks.length = this.sizes.length = 0;
    return super.absorb(records);
  }

  protected override step(number: number, value: Reader): void {
    const size = value.end - value.at;
    const winner = this.folding.partials!.challenge!(this.states[number], value);
    // A key with only nulls needs a block too.
    if (winner === null && number < this.blocks.length) return;
    this.heldBytes += size - (this.sizes[number] ?? 0);
    this.states[number] = winner;
    this.blocks[number] = this.block;
    this.sizes[number] = size;
  }

  protected override writeKey(number: number, start: number, end: number): void {
    this.pairs.block = this.blocks[number]!;
    super.writeKey(number, start, end);
    this.pairs.block = this.block;
  }
}
