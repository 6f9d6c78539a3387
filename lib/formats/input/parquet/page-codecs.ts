// How a page is unpacked.

import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import type { Compressors } from 'hyparquet';
import { Heap, SLACK } from '../../../bytes/heap.js';
import { discard } from '../../../bytes/pool.js';
import type { ColumnChunk, Region } from '../block.js';

/** The packed bytes go after the region, which must have room for them there. */
function unpackSnappy(packed: Uint8Array, { heap, start, size }: Region): void {
  const from = start + size + SLACK;
  heap.bytes.set(packed, from);
  if (!heap.kernels.unpackSnappy(from, from + packed.length, start, size))
    throw new RangeError("a page's Snappy data cannot be unpacked");
}

export const compressors: Compressors = {
  SNAPPY(packed, size) {
    const heap = Heap.lease('rows', size + packed.length + 2 * SLACK);
    unpackSnappy(packed, { heap, start: SLACK, size });
    const bytes = new Uint8Array(heap.bytes.subarray(SLACK, SLACK + size));
    heap.release();
    return bytes;
  },
  GZIP: (packed, size) => gunzipSync(packed, { maxOutputLength: size || 1 }),
  BROTLI: (packed, size) => brotliDecompressSync(packed, { maxOutputLength: size || 1 }),
};

/** To be awaited before any of these chunks is read. */
export async function loadCodecs(chunks: readonly ColumnChunk[]): Promise<void> {
  if (!compressors.LZ4 && chunks.some(({ codec }) => codec.startsWith('LZ4'))) {
    const { decompressLz4, decompressLz4Raw } = await import('hyparquet-compressors');
    // The library refuses an empty page, such as the dictionary of a column of nulls.
    const orEmpty = (unpack: typeof decompressLz4) => (packed: Uint8Array, size: number) =>
      size === 0 ? new Uint8Array(0) : unpack(packed, size);
    Object.assign(compressors, { LZ4: orEmpty(decompressLz4), LZ4_RAW: orEmpty(decompressLz4Raw) });
  }
  if (!compressors.ZSTD && chunks.some(({ codec }) => codec === 'ZSTD')) {
    const zstd = await import('../compression/zstd.js');
    await zstd.load();
    compressors.ZSTD = zstd.unpackWhole;
  }
}

/** Fills the region. After it and some slack, there must be room for the packed bytes. */
export function unpackInto(region: Region, packed: Uint8Array, codec: string): void {
  if (codec === 'SNAPPY') {
    unpackSnappy(packed, region);
    return;
  }
  const bytes = codec === 'UNCOMPRESSED' ? packed : compressors[codec as keyof Compressors]!(packed, region.size);
  if (bytes.length !== region.size) throw new RangeError('a page is not of the size that its header gives');
  region.heap.bytes.set(bytes, region.start);
  if (bytes.buffer !== packed.buffer) discard(bytes.buffer);
}
