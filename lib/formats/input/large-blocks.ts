// A block is larger than usual only if it holds a large record. Such a block waits for its turn.

import type { LargeRecords } from '../../bytes/large-records.js';
import type { Block } from './block.js';
import { type RangeContents, readRange } from './file-range.js';

/** A block within the thread that maps it. */
export interface PacedBlock extends Block {
  largeRecords?: LargeRecords | undefined;
  /** What its range holds, where that has been read already. */
  contents?: RangeContents | undefined;
}

/** The blocks to open in place of one. A range is read into `space`, if it fits there. */
export async function* inTurn(
  block: Block,
  largeRecords: LargeRecords,
  space: Buffer | undefined,
): AsyncGenerator<PacedBlock> {
  const { number, input, file, fileNumber, offset, range, layout, bytes } = block;
  const { threshold } = largeRecords;
  const contents = range && readRange(range, layout!, space, threshold);
  if (range ? contents : (bytes?.length ?? 0) <= threshold) return yield { ...block, contents };
  await largeRecords.admit();
  const large = range && readRange(range, layout!, space, Infinity);
  largeRecords.count((large?.bytes ?? bytes!).length);
  yield { ...block, contents: large };
  // The mapper refers to its last block, and would keep that one's heap alive.
  yield { number, input, file, fileNumber, offset };
}
