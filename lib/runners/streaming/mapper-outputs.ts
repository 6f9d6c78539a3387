// Deals splits to mappers, and makes sources for the engine of what those write.

import { fromChunks } from '../../formats/input/byte-source.js';
import type { Scratch } from '../../sort/scratch.js';
import type { Source, SplitOptions } from '../../stages/split.js';
import type { Scope } from '../../support/scope.js';
import { sideBySide, type Task } from './backlog.js';
import { evenSize, type InputSplit, splitsOf } from './input-splits.js';

/** What a mapper, and any combiner after it, is told of its input. */
export interface MapperInput extends InputSplit {
  /** The input that it is a split of. */
  whole: Source;
  /** Among all the splits. */
  number: number;
}

/** A split may be this many times a worker's even share of the input. */
const MOST_OVER_SHARE = 1.2;

function outputOf({ file }: Source, written: () => AsyncIterable<Buffer>): Source {
  return { input: 0, file: `the mapper's output for ${file ?? 'stdin'}`, open: async () => fromChunks(written()) };
}

export class MapperOutputs {
  constructor(
    private readonly inputs: readonly Source[],
    private readonly splitSize: number,
    private readonly options: SplitOptions,
    private readonly mapped: (input: MapperInput) => AsyncIterable<Buffer>,
  ) {}

  /** Whether no split is so large that its worker would be left to work alone. */
  canFeed(lanes: number): boolean {
    const sizes = this.inputs.map(({ seekable }) => seekable?.end ?? 0);
    const share = sizes.reduce((total, size) => total + size, 0) / lanes;
    return sizes.every((size) => evenSize(size, this.splitSize) <= MOST_OVER_SHARE * share);
  }

  /** Each mapper starts when its output is opened. */
  async *bySplit(): AsyncGenerator<Source> {
    try {
      for await (const input of this.splits()) yield outputOf(input.whole, () => this.mapped(input));
    } catch (error) {
      // An input that cannot be split fails in its turn, after any earlier mapper.
      yield { input: 0, file: undefined, open: () => Promise.reject(error) };
    }
  }

  /** As if one mapper had written each. What mappers write ahead of their turn waits for it. */
  byInput(width: number, scratch: Scratch, scope: Scope): Source[] {
    const outputs = sideBySide(this.tasks(), width, scratch);
    scope.defer(() => void outputs.return(undefined));
    async function* ofOneInput(): AsyncGenerator<Buffer> {
      for (let isLast = false; !isLast; ) {
        const { label, bytes } = (await outputs.next()).value as { label: boolean; bytes: AsyncIterable<Buffer> };
        yield* bytes;
        isLast = label;
      }
    }
    return this.inputs.map((source) => outputOf(source, ofOneInput));
  }

  private async *splits(): AsyncGenerator<MapperInput> {
    let number = 0;
    for (const whole of this.inputs)
      for await (const split of splitsOf(whole, this.splitSize, this.options))
        yield { ...split, whole, number: number++ };
  }

  /** Each is labelled with whether it is the last of its input. */
  private async *tasks(): AsyncGenerator<Task<boolean>> {
    for await (const input of this.splits())
      yield { label: input.end === input.whole.seekable?.end, run: () => this.mapped(input) };
  }
}
