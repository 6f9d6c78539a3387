// Where a task's part goes: into a file of its own, or to Spark, for a file system that only Hadoop can write.

import { randomUUID } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LF } from '../../bytes/ascii.js';
import { GzipWriter } from '../../storage/gzip-writer.js';
import { fileFailure } from '../../support/errors.js';
import type { Send } from './protocol.js';

export interface PartWriter {
  write(pieces: Buffer[]): Promise<void>;
  end(): Promise<void>;
}

/** Spark takes whole lines, and adds the last line break itself. */
export function linesToSpark(send: Send): PartWriter {
  let rest: Buffer = Buffer.alloc(0);
  return {
    async write(pieces) {
      const text = Buffer.concat([rest, ...pieces]);
      const end = text.lastIndexOf(LF);
      if (end >= 0) send({ kind: 'text' }, text.subarray(0, end));
      rest = text.subarray(end + 1);
    },
    async end() {},
  };
}

/** Each attempt at a task has a file of its own. Only one that ends tells the driver its name. */
export function fileIn(directory: string, isGzipped: boolean, send: Send): PartWriter {
  const name = randomUUID();
  const path = join(directory, name);
  const gzip = isGzipped ? new GzipWriter(new AbortController().signal) : undefined;
  let size = 0;
  const writing = (work: () => Promise<void>): Promise<void> =>
    work().catch((error) => Promise.reject(fileFailure(`write a part in ${directory}`, error)));
  return {
    write: (pieces) =>
      writing(async () => {
        for (const piece of pieces) {
          appendFileSync(path, piece);
          size += piece.length;
        }
        await gzip?.grew(path, size);
      }),
    end: () =>
      writing(async () => {
        if (size === 0) writeFileSync(path, '');
        await gzip?.end(path, size, () => {});
        await gzip?.drain();
        send({ kind: 'answer', answer: gzip ? `${name}.gz` : name });
      }),
  };
}
