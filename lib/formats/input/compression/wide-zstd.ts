// A zstd frame whose window is too wide for WebAssembly. Node's own decoder reads it, from Node 22.15 on.

import { pipeline, type Transform } from 'node:stream';
import zlib from 'node:zlib';
import { KB, MB } from '../../../bytes/size.js';
import { codeOf } from '../../../support/errors.js';
import { InputFault } from '../byte-source.js';
import type { PeekableSource } from '../peekable-source.js';
import { chunksOf } from './zlib-chunks.js';

const { createZstdDecompress } = zlib as { createZstdDecompress?: (options: object) => Transform };
/** The number of the decoder's parameter `ZSTD_d_windowLogMax`. */
const WINDOW_LOG_MAX = 100;
const [BLOCK_HEADER_SIZE, CHECKSUM_SIZE] = [3, 4];
const [IS_LAST_BLOCK, RUN_BLOCK] = [1, 1];
const LARGEST_BLOCK = 128 * KB;

export const READS_WIDE_FRAMES: boolean = createZstdDecompress !== undefined;

/** Node's decoder says nothing of a frame that is cut short, so this follows the frame's blocks to its end. */
async function* oneFrame(source: PeekableSource, headerSize: number, hasChecksum: boolean): AsyncGenerator<Buffer> {
  const take = async (size: number): Promise<Buffer> => {
    const bytes = Buffer.from(await source.peek(size));
    if (bytes.length < size) throw new InputFault('the zstd data is cut short');
    source.skip(size);
    return bytes;
  };
  yield await take(headerSize);
  for (let isLast = false; !isLast; ) {
    const header = await take(BLOCK_HEADER_SIZE);
    const bits = header.readUIntLE(0, BLOCK_HEADER_SIZE);
    isLast = (bits & IS_LAST_BLOCK) !== 0;
    const size = ((bits >> 1) & 3) === RUN_BLOCK ? 1 : Math.min(bits >> 3, LARGEST_BLOCK);
    yield Buffer.concat([header, await take(size + (isLast && hasChecksum ? CHECKSUM_SIZE : 0))]);
  }
}

/** Each chunk is valid until the next is asked for. */
export async function* unpackWide(
  source: PeekableSource,
  headerSize: number,
  hasChecksum: boolean,
): AsyncGenerator<Buffer> {
  const decoder = createZstdDecompress!({ chunkSize: MB, params: { [WINDOW_LOG_MAX]: 31 } });
  try {
    yield* chunksOf(pipeline(oneFrame(source, headerSize, hasChecksum), decoder, () => {}));
  } catch (error) {
    if (!codeOf(error)?.startsWith('Z')) throw error;
    const reason =
      codeOf(error) === 'ZSTD_error_memory_allocation' ? 'there is no memory for its window' : 'it is damaged';
    throw new InputFault(`the zstd data cannot be read: ${reason}`);
  }
}
