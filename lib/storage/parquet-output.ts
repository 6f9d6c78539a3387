// Parquet is written at the commit, from files of staged rows.

import { closeSync, openSync, readSync } from 'node:fs';
import { asBuffer } from '../bytes/pool.js';
import type { ParquetOptions } from '../formats/output/parquet/parquet-files.js';
import type { StagedWindow } from '../formats/output/parquet/staged-window.js';
import { damaged, type Scratch } from '../sort/scratch.js';
import type { Destination } from '../stages/sink.js';
import { fileFailure } from '../support/errors.js';
import { yieldToEventLoop } from '../support/gate.js';

export interface ParquetListener {
  advance(bytes: number): void;
  /** Throws if the run has been stopped. */
  check(): void;
}

/** Gives the same window each time that it has been filled. The caller must take all of its whole rows. */
async function* stagedRows(paths: readonly string[], listener: ParquetListener): AsyncGenerator<StagedWindow> {
  const window = new (await import('../formats/output/parquet/staged-window.js')).StagedWindow();
  for (const path of paths) {
    const descriptor = openSync(path, 'r');
    const read = (into: Buffer): number => readSync(descriptor, into);
    try {
      for (let count = window.fill(read); count > 0; count = window.fill(read)) {
        yield window;
        listener.advance(count);
        await yieldToEventLoop();
        listener.check();
      }
      if (window.hasRest) throw damaged(path);
    } finally {
      closeSync(descriptor);
    }
  }
  window.close();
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
