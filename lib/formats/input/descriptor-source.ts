import { closeSync, fstatSync, readSync } from 'node:fs';
import { fileFailure, RunError } from '../../support/errors.js';
import type { ByteSource } from './byte-source.js';

/** What to read of a file. With no `start`, it is read from where its descriptor stands. With no `end`, all of it is. */
export interface Extent {
  start?: number | undefined;
  end?: number | undefined;
}

/**
 * Reads are synchronous: from the page cache they take less time than a trip to the thread pool. A file is read to
 * its first size, so a log that grows gives one answer, and so does an input that the output is appended to.
 */
export function descriptorSource(descriptor: number, name: string, { start, end }: Extent): ByteSource {
  let [position, isOpen] = [start ?? 0, true];
  return {
    async read(into) {
      try {
        const length = Math.min(into.length, (end ?? Infinity) - position);
        const count = isOpen ? readSync(descriptor, into, 0, length, start === undefined ? null : position) : 0;
        position += count;
        if (count === 0 && isOpen && fstatSync(descriptor).size < (end ?? 0))
          throw new RunError(`${name} was cut short while it was being read`);
        return count;
      } catch (error) {
        throw fileFailure(`read ${name}`, error);
      }
    },
    async close() {
      if (!isOpen) return;
      // Even if closing fails, the descriptor may be another file's from now on.
      isOpen = false;
      try {
        if (descriptor !== 0) closeSync(descriptor);
      } catch (error) {
        throw fileFailure(`read ${name}`, error);
      }
    },
  };
}
