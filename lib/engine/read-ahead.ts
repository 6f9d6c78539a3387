// Finds out whether an input of unknown size is worth starting workers for.

import { KB } from '../bytes/size.js';
import { type Block, lengthOf } from '../formats/input/block.js';
import { orLate } from '../support/gate.js';

/** What a block counts as at least, and what an object counts as. */
const LEAST_BLOCK = KB;
const OBJECT_SIZE = 100;
/** Blocks are not held back for longer than this, since they may hold results or a fault. */
const LONGEST_WAIT_MS = 250;

export interface Preview {
  isLarge: boolean;
  /** All of them, from the first. */
  blocks: AsyncIterable<Block>;
}

function sizeOfBlock(block: Block): number {
  return block.bytes?.length ?? block.range?.blockSize ?? OBJECT_SIZE * lengthOf(block);
}

/** The blocks up to `size`. Once those have been read, `rest` gives any others. */
export function splitFront(
  blocks: AsyncIterable<Block>,
  size: number,
): { front: AsyncIterable<Block>; rest(): AsyncIterable<Block> | undefined } {
  const iterator = blocks[Symbol.asyncIterator]();
  let next: IteratorResult<Block>;
  async function* upTo(most: number): AsyncGenerator<Block> {
    let read = 0;
    for (next ??= await iterator.next(); !next.done; next = await iterator.next()) {
      read += sizeOfBlock(next.value);
      if (read > most) return;
      yield next.value;
    }
  }
  return { front: upTo(size), rest: () => (next.done ? undefined : upTo(Infinity)) };
}

/** Reads until the input has ended, or has shown itself to be larger than `size`. One that stalls counts as larger. */
export async function readAhead(blocks: AsyncIterable<Block>, size: number): Promise<Preview> {
  const iterator = blocks[Symbol.asyncIterator]();
  const ahead: Block[] = [];
  /** The request that gave no block: it is late, it has failed, or the input has ended. */
  let last: Promise<IteratorResult<Block>> | undefined;
  let read = 0;
  while (read <= size && !last) {
    const next = iterator.next();
    // A failure waits for its turn, because an earlier block may hold an earlier fault.
    const result = await (ahead.length > 0 ? orLate(next, LONGEST_WAIT_MS) : next).catch(
      () => ({ done: true }) as const,
    );
    if (!result) read = Infinity;
    if (!result || result.done) last = next;
    else {
      ahead.push(result.value);
      read += Math.max(sizeOfBlock(result.value), LEAST_BLOCK);
    }
  }
  async function* again(): AsyncGenerator<Block> {
    while (ahead.length > 0) yield ahead.shift()!;
    const result = await last;
    if (result?.done) return;
    if (result) yield result.value;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return { isLarge: read > size, blocks: again() };
}
