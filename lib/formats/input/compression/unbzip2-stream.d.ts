declare module '@openpgp/unbzip2-stream/lib/bit_iterator.js' {
  export interface Bits {
    (count: number): number;
    /** With any that is only begun. */
    bytesRead: number;
  }
  export default function bitIterator(nextChunk: () => Uint8Array | undefined): Bits;
}

declare module '@openpgp/unbzip2-stream/lib/bzip2.js' {
  import type { Bits } from '@openpgp/unbzip2-stream/lib/bit_iterator.js';

  const bzip2: {
    /** Gives the stream's level, from 1 to 9. */
    header(bits: Bits): number;
    /** Decodes one block. Gives the stream's checksum so far, or null at its end. */
    decompress(
      bits: Bits,
      put: (byte: number) => void,
      work: Int32Array,
      size: number,
      checksum: number,
    ): number | null;
  };
  export default bzip2;
}
