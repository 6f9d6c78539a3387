// The layers between an input's bytes and UTF-8 text.

import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, messageOf } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import { type ByteSource, InputFault, toChunks } from './byte-source.js';

/** The first two bytes say. A file with fewer that is named as gzip has been cut. */
export function isGzip(head: Buffer, file = ''): boolean {
  return head.length < 2 ? /\.gz$/i.test(file) : head[0] === 0x1f && head[1] === 0x8b;
}

export async function* gunzipped(source: ByteSource): AsyncGenerator<Buffer> {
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

export async function* decoded(source: ByteSource, encoding: string): AsyncGenerator<Buffer> {
  // Node's own decoder departs from the Encoding Standard, in EUC-KR for one.
  const { TextDecoder } = await import('@exodus/bytes/encoding.js');
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const chunk of toChunks(source)) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    yield Buffer.from(decoder.decode());
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new InputFault(
      `bytes at or after this line are not ${encoding}; name the right encoding with ${option('encoding')}`,
    );
  }
}
