import { openSync, readSync } from 'node:fs';
import { MB } from '../bytes/size.js';
import { Writer } from '../bytes/writer.js';
import type { ByteSource } from '../formats/input/byte-source.js';
import type { Scratch } from '../sort/scratch.js';
import { withDescriptor } from '../support/files.js';
import type { Scope } from '../support/scope.js';
import { openScratch } from './scratch-space.js';

const MOST_IN_MEMORY = 4 * MB;

/** Keeps what is read from a pipe, so that it can be read again from its start. One reader works at a time. */
export class Recording {
  hasEnded = false;
  private readonly front = new Writer();
  /** For what follows the front. */
  private file: { path: string; scratch: Scratch } | undefined;
  private size = 0;
  /** A reader that has been closed may have left a read behind. */
  private reading: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly source: ByteSource,
    private readonly tmpDir: string,
    private readonly scope: Scope,
  ) {
    scope.defer(() => source.close());
  }

  /** The last reader leaves no record of what it reads. */
  open(isLast: boolean): ByteSource {
    let position = 0;
    let isClosed = false;
    const read = async (into: Buffer): Promise<number> => {
      if (position === this.size) await this.reading;
      if (isClosed) return 0;
      const count = await (position < this.size
        ? this.replay(into, position)
        : isLast
          ? this.source.read(into)
          : this.record(into));
      position += count;
      return count;
    };
    return {
      read,
      async close() {
        isClosed = true;
      },
    };
  }

  private record(into: Buffer): Promise<number> {
    const reading = this.source.read(into).then((count) => {
      if (!this.file && this.size + count > MOST_IN_MEMORY) {
        const { scratch } = openScratch(this.tmpDir, this.scope);
        this.file = { scratch, path: scratch.newPath() };
      }
      if (this.file) this.file.scratch.append(this.file.path, into.subarray(0, count));
      else this.front.append(into, 0, count);
      this.size += count;
      this.hasEnded = count === 0;
      return count;
    });
    this.reading = reading;
    return reading;
  }

  private replay(into: Buffer, position: number): number {
    const { front } = this;
    if (position < front.at) return front.bytes.copy(into, 0, position, front.at);
    return withDescriptor(openSync(this.file!.path, 'r'), (descriptor) =>
      readSync(descriptor, into, 0, into.length, position - front.at),
    );
  }
}
