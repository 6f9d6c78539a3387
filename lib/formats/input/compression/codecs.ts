// The kinds of compressed input. Each decoder is loaded only for a file that needs it.

// biome-ignore-all lint/suspicious/noControlCharactersInRegex: the signatures have them

import { DataError } from '../../../support/errors.js';
import type { PeekableSource } from '../peekable-source.js';

interface Codec {
  signature: RegExp;
  /** The usual start, of which a file that was cut may have only some. */
  start: string;
  extension: RegExp;
  load(): Promise<{ unpack(source: PeekableSource): AsyncIterable<Uint8Array> }>;
}

const SIGNATURE_SIZE = 10;
const CODECS: Codec[] = [
  { signature: /^\x1f\x8b/, start: '\x1f\x8b', extension: /\.gz$/i, load: () => import('./gzip.js') },
  // pzstd starts with a frame that is to be skipped.
  {
    signature: /^\(\xb5\/\xfd|^[P-_]\*M\x18/,
    start: '(\xb5/\xfd',
    extension: /\.zstd?$/i,
    load: () => import('./zstd.js'),
  },
  {
    signature: /^BZh\d(?:1AY&SY|\x17rE8P\x90)/,
    start: 'BZh91AY&SY',
    extension: /\.bz2$/i,
    load: () => import('./bzip2.js'),
  },
  { signature: /^\xfd7zXZ/, start: '\xfd7zXZ', extension: /\.xz$/i, load: () => import('./xz.js') },
];

/** Undefined if the source is not compressed. Its first bytes say, and its name only where they are too few. */
export async function unpacked(source: PeekableSource, file = ''): Promise<AsyncIterable<Uint8Array> | undefined> {
  const head = (await source.peek(SIGNATURE_SIZE)).toString('latin1');
  const codec = CODECS.find(
    ({ signature, start, extension }) => signature.test(head) || (extension.test(file) && start.startsWith(head)),
  );
  if (!codec) return undefined;
  if (!codec.signature.test(head)) throw new DataError('the compressed data is cut short or damaged');
  return (await codec.load()).unpack(source);
}
