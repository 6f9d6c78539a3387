// The decoder stops at the end of one stream, and does not say where that was. So this cuts a file into its streams.

import { crc32 } from 'node:zlib';
import xz from 'xz-decompress';
import { KB } from '../../../bytes/size.js';
import { InputFault } from '../byte-source.js';
import type { PeekableSource } from '../peekable-source.js';

const CHUNK = 64 * KB;
/** A stream ends with a CRC-32 of the next six bytes, those bytes, and this. */
const END = Buffer.from('YZ');
const FOOTER_SIZE = 12;
const DAMAGED = 'the xz data is cut short or damaged';

/** Just past the first footer that `bytes` hold whole, or -1. */
function footerEnd(bytes: Buffer): number {
  for (let at = bytes.indexOf(END, 10); at >= 0; at = bytes.indexOf(END, at + 1))
    if (crc32(bytes.subarray(at - 6, at)) === bytes.readUInt32LE(at - 10)) return at + END.length;
  return -1;
}

async function* oneStream(source: PeekableSource): AsyncGenerator<Uint8Array> {
  for (let end = -1; end < 0; ) {
    const bytes = await source.peek(CHUNK);
    end = footerEnd(bytes);
    const size = end >= 0 ? end : bytes.length - FOOTER_SIZE;
    if (size <= 0) throw new InputFault(DAMAGED);
    source.skip(size);
    yield Buffer.from(bytes.subarray(0, size));
  }
}

/** Zeros may pad a stream. Gives whether anything else follows. */
async function skipPadding(source: PeekableSource): Promise<boolean> {
  for (let bytes = await source.peek(CHUNK); bytes.length > 0; bytes = await source.peek(CHUNK)) {
    const next = bytes.findIndex(Boolean);
    source.skip(next < 0 ? bytes.length : next);
    if (next >= 0) return true;
  }
  return false;
}

/** The decoder takes and gives web streams. Any failure that does not come from reading `chunks` is blamed on the data. */
async function* throughDecoder(chunks: AsyncIterator<Uint8Array>): AsyncGenerator<Uint8Array> {
  let readFailure: unknown;
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const next = await chunks.next().catch((error) => {
      readFailure = error;
      throw error;
    });
    if (next.done) controller.close();
    else controller.enqueue(next.value);
  };
  const reader = new xz.XzReadableStream(new ReadableStream({ pull }, { highWaterMark: 0 })).getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } catch {
    throw readFailure ?? new InputFault(DAMAGED);
  } finally {
    reader.cancel().catch(() => {});
  }
}

export async function* unpack(source: PeekableSource): AsyncGenerator<Uint8Array> {
  do yield* throughDecoder(oneStream(source));
  while (await skipPadding(source));
}
