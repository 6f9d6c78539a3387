import { createGunzip, type Gunzip } from 'node:zlib';
import { KB, MB } from '../../../bytes/size.js';
import { codeOf, messageOf } from '../../../support/errors.js';
import { type ByteSource, InputFault } from '../byte-source.js';
import { chunksOf } from './zlib-chunks.js';

/** Each chunk makes a trip to another thread, so they grow large. They start small because often only the head is read. */
const [FIRST_CHUNK, CHUNK] = [32 * KB, MB];

/** Gives whether nothing but zeros follows the gzip data. zlib stops without a word at a zero byte after a member. */
async function feed(gunzip: Gunzip, source: ByteSource): Promise<boolean> {
  const buffer = Buffer.allocUnsafeSlow(CHUNK);
  for (let [read, size] = [0, FIRST_CHUNK]; ; size = Math.min(2 * size, CHUNK)) {
    const chunk = buffer.subarray(0, await source.read(buffer.subarray(0, size)));
    if (chunk.length === 0) break;
    if (gunzip.bytesWritten === read) {
      const failure = await new Promise((resolve) => gunzip.write(chunk, resolve));
      if (failure) return true;
    }
    if (chunk.subarray(Math.max(gunzip.bytesWritten - read, 0)).some(Boolean)) return false;
    read += chunk.length;
  }
  gunzip.end();
  return true;
}

/** Each chunk is valid until the next is asked for. */
export async function* unpack(source: ByteSource): AsyncGenerator<Buffer> {
  const gunzip = createGunzip({ chunkSize: CHUNK });
  const feeding = feed(gunzip, source);
  feeding.catch((error) => gunzip.destroy(error));
  try {
    yield* chunksOf(gunzip);
  } catch (error) {
    if (!codeOf(error)?.startsWith('Z_')) throw error;
    throw new InputFault(`the gzip data is cut short or damaged (${messageOf(error)})`);
  }
  if (!(await feeding)) throw new InputFault('other data follows the gzip data');
}
