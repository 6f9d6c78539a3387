// Parquet is written at the commit, from files of staged rows.

import { closeSync, openSync, readSync } from 'node:fs';
import { SLACK } from '../bytes/heap.js';
import { asBuffer } from '../bytes/pool.js';
import { MB } from '../bytes/size.js';
import type { ParquetOptions } from '../formats/output/parquet/parquet-files.js';
import { type StagedRows, wholeRowsIn } from '../formats/output/parquet/staged-rows.js';
import { damaged, type Scratch } from '../sort/scratch.js';
import type { Destination } from '../stages/sink.js';
import { fileFailure } from '../support/errors.js';
import { yieldToEventLoop } from '../support/gate.js';

export interface ParquetListener {
  advance(bytes: number): void;
  /** Throws if the run has been stopped. */
  check(): void;
}

/** Each stretch is valid until the next is asked for. */
async function* stagedRows(paths: readonly string[], listener: ParquetListener): AsyncGenerator<StagedRows> {
  let buffer = Buffer.allocUnsafeSlow(MB + SLACK);
  for (const path of paths) {
    const descriptor = openSync(path, 'r');
    try {
      for (let filled = 0; ; ) {
        const room = buffer.length - SLACK - filled;
        if (room === 0) buffer = Buffer.concat([buffer], 2 * buffer.length);
        const count = readSync(descriptor, buffer, filled, buffer.length - SLACK - filled, null);
        if (count === 0 && filled > 0) throw damaged(path);
        if (count === 0) break;
        filled += count;
        const end = wholeRowsIn(buffer.subarray(0, filled));
        yield { bytes: buffer.subarray(0, end), view: new DataView(buffer.buffer) };
        filled = buffer.copy(buffer, 0, end, filled);
        listener.advance(count);
        await yieldToEventLoop();
        listener.check();
      }
    } finally {
      closeSync(descriptor);
    }
  }
}

/** Looks through all the files for their schema. Gives a function from any one of them to its bytes as Parquet. */
export async function parquetConverter(
  paths: readonly string[],
  options: ParquetOptions,
  listener: ParquetListener,
): Promise<(path: string) => AsyncIterable<Uint8Array>> {
  const { chooseSchema, parquetBytes } = await import('../formats/output/parquet/parquet-files.js');
  const schema = await chooseSchema(options, () => stagedRows(paths, { ...listener, advance() {} }));
  return (path) => parquetBytes(stagedRows([path], listener), schema, options);
}

/** One Parquet file for a stream. Its rows wait in a scratch file. */
export function parquetStream(
  write: (bytes: Buffer) => unknown,
  options: ParquetOptions,
  scratch: Scratch,
  check: () => void,
): Destination {
  const path = scratch.newPath();
  return {
    write: ({ bytes }) => scratch.append(path, bytes!),
    async finish() {
      scratch.append(path, Buffer.alloc(0));
      const unreadable = (error: unknown): never => {
        throw fileFailure(`read ${path}`, error);
      };
      const convert = await parquetConverter([path], options, { advance() {}, check }).catch(unreadable);
      const pieces = convert(path)[Symbol.asyncIterator]();
      try {
        for (let next = await pieces.next().catch(unreadable); !next.done; next = await pieces.next().catch(unreadable))
          await write(asBuffer(next.value));
      } finally {
        await pieces.return?.();
      }
    },
  };
}
