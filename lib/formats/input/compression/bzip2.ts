import unbzip2 from '@openpgp/unbzip2-stream';
import { type ByteSource, toChunks } from '../byte-source.js';
import { throughDecoder } from './web-streams.js';

export function unpack(source: ByteSource): AsyncGenerator<Uint8Array> {
  return throughDecoder('bzip2', toChunks(source), unbzip2);
}
