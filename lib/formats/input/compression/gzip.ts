import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, messageOf } from '../../../support/errors.js';
import { type ByteSource, InputFault, toChunks } from '../byte-source.js';

export async function* unpack(source: ByteSource): AsyncGenerator<Buffer> {
  let read = 0;
  /** Up to the last byte that is not zero, since zeros may pad the end. */
  let given = 0;
  async function* counted(): AsyncGenerator<Buffer> {
    for await (const chunk of toChunks(source)) {
      if (chunk.some(Boolean)) given = read + chunk.findLastIndex(Boolean) + 1;
      read += chunk.length;
      yield chunk;
    }
  }
  const gunzip = createGunzip({ chunkSize: 256 * 1024 });
  try {
    yield* pipeline(counted(), gunzip, () => {});
  } catch (error) {
    if (!codeOf(error)?.startsWith('Z_')) throw error;
    throw new InputFault(`the gzip data is cut short or damaged (${messageOf(error)})`);
  }
  // zlib stops without a word at anything after a member that starts with a zero byte.
  if (gunzip.bytesWritten < given) throw new InputFault('other data follows the gzip data');
}
