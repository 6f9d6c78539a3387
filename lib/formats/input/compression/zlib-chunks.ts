import { discard } from '../../../bytes/pool.js';

/**
 * The output of one of Node's decoders. Each chunk is valid until the next is asked for.
 * A decoder is done with a buffer once it is full. Left to the collector, those cause many full collections.
 */
export async function* chunksOf(decoder: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const chunk of decoder) {
    yield chunk;
    if (chunk.byteOffset + chunk.length === chunk.buffer.byteLength) discard(chunk.buffer);
  }
}
