// Reads several sources at once, for those that come slowly, as the outputs of mapper commands do.
// All the blocks of a source have its number, and one thread maps them, so equal keys still keep the order of the input.

import type { Block } from '../formats/input/block.js';
import { Gate } from '../support/gate.js';

/**
 * Each lane takes the next source when it has ended one. A source's failure waits for all earlier sources to end, so
 * which one is thrown does not depend on timing.
 */
export async function* inLanes<Source>(
  sources: AsyncIterable<Source>,
  lanes: number,
  blocksOf: (source: Source) => AsyncIterable<Block>,
): AsyncGenerator<Block> {
  const waiting = sources[Symbol.asyncIterator]();
  const gate = new Gate();
  const ready: Block[] = [];
  /** The numbers of the sources that are being read. */
  const unfinished = new Set<number>();
  let failure: { number: number; error: unknown } | undefined;
  let [count, isOver] = [0, false];

  const isWanted = (number: number): boolean => !isOver && number < (failure?.number ?? Infinity);
  const readNext = async (lane: number, number: number): Promise<boolean> => {
    const source = await waiting.next();
    if (source.done || !isWanted(number)) return false;
    for await (const block of blocksOf(source.value)) {
      const numbered = { ...block, number, fileNumber: number, lane };
      ready.push(numbered);
      gate.open();
      await gate.until(() => isOver || !ready.includes(numbered));
      if (!isWanted(number)) return false;
    }
    return true;
  };
  const runLane = async (lane: number): Promise<void> => {
    for (let goesOn = true; goesOn && isWanted(count); gate.open()) {
      const number = count++;
      unfinished.add(number);
      try {
        goesOn = await readNext(lane, number);
      } catch (error) {
        if (isWanted(number)) failure = { number, error };
      }
      unfinished.delete(number);
    }
  };

  for (let lane = 0; lane < lanes; lane++) void runLane(lane);
  try {
    while (true) {
      await gate.until(() => ready.length > 0 || ![...unfinished].some(isWanted));
      if (!ready[0]) break;
      yield ready[0];
      ready.shift();
      gate.open();
    }
    if (failure) throw failure.error;
  } finally {
    isOver = true;
    gate.open();
  }
}
