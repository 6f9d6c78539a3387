// This calls the package's block decoder. Its own stream gathers each block in an array of numbers, at eight bytes for one.

import bitIterator, { type Bits } from '@openpgp/unbzip2-stream/lib/bit_iterator.js';
import bzip2 from '@openpgp/unbzip2-stream/lib/bzip2.js';
import { MB } from '../../../bytes/size.js';
import { type ByteSource, InputFault, toChunks } from '../byte-source.js';

/** A block holds this many symbols for each level, of which there are nine. */
const SYMBOLS = 100_000;
/** The decoder cannot wait for input, so this much is kept ahead of it. No block packs to more. */
const AHEAD = MB;

/** The bytes of one block. Runs of one byte can make those 46 MB. */
class Unpacked {
  private readonly pieces = [new Uint8Array(MB)];
  private piece = this.pieces[0]!;
  private full = 0;
  private filled = 0;

  readonly put = (byte: number): void => {
    if (this.filled === MB) {
      this.piece = this.pieces[++this.full] ??= new Uint8Array(MB);
      this.filled = 0;
    }
    this.piece[this.filled++] = byte;
  };

  /** They are valid until the next `put`. */
  take(): Uint8Array[] {
    const taken = [...this.pieces.slice(0, this.full), this.piece.subarray(0, this.filled)];
    [this.piece, this.full, this.filled] = [this.pieces[0]!, 0, 0];
    return taken;
  }
}

function decoding<T>(decode: () => T): T {
  try {
    return decode();
  } catch {
    throw new InputFault('the bzip2 data is cut short or damaged');
  }
}

/** A chunk is valid until the next is asked for. */
export async function* unpack(source: ByteSource): AsyncGenerator<Uint8Array> {
  const chunks = toChunks(source);
  const queue: Uint8Array[] = [];
  let queued = 0;
  const readUpTo = async (size: number): Promise<void> => {
    while (queued < size) {
      const { done, value } = await chunks.next();
      if (done) return;
      queue.push(value);
      queued += value.length;
    }
  };
  await readUpTo(AHEAD);
  const bits: Bits = bitIterator(() => queue.shift());
  const [work, unpacked] = [new Int32Array(9 * SYMBOLS), new Unpacked()];
  while (bits.bytesRead < queued) {
    const symbols = SYMBOLS * decoding(() => bzip2.header(bits));
    for (let checksum: number | null = 0; checksum !== null; ) {
      const before: number = checksum;
      checksum = decoding(() => bzip2.decompress(bits, unpacked.put, work, symbols, before));
      yield* unpacked.take();
      await readUpTo(bits.bytesRead + AHEAD);
    }
  }
}
