// Compresses plain files on all cores, while they are still being written. Each file becomes one gzip member, whose
// pieces are cut at fixed offsets and compressed apart. So the bytes do not depend on how the records arrived.

import { openSync } from 'node:fs';
import { promisify } from 'node:util';
import { crc32, deflateRaw } from 'node:zlib';
import { KB, MB } from '../bytes/size.js';
import { usableCores } from '../support/cores.js';
import { RunError } from '../support/errors.js';
import { readFully, withDescriptor, writeFully } from '../support/files.js';

const PIECE = MB;
/** How far back deflate can refer, and so how much of the piece before it a piece is given. */
const WINDOW = 32 * KB;
/** Deflate, no name, no time, Unix. */
const HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3]);
/** Node's thread pool has no more threads than this. */
const MOST_AT_ONCE = 4;

export class GzipWriter {
  /** For each file that is begun: how much has been taken from it, and the checksum of that. */
  private readonly taken = new Map<string, { size: number; crc: number }>();
  /** Pieces are appended in the order that they were begun. */
  private readonly appends: Promise<void>[] = [];
  private readonly atOnce = Math.min(usableCores() + 1, MOST_AT_ONCE);

  constructor(private readonly signal: AbortSignal) {}

  /** How much of the plain file is compressed, or soon will be. */
  sizeTaken(path: string): number {
    return this.taken.get(path)?.size ?? 0;
  }

  /** Hears that the plain file has grown to `size`. Waits only while compression is behind. */
  async grew(path: string, size: number, advance?: (bytes: number) => void): Promise<void> {
    while (size - this.sizeTaken(path) > PIECE) {
      await this.begin(path, PIECE, false);
      advance?.(PIECE);
    }
  }

  /** The file beside it is whole once `drain` has resolved. */
  async end(path: string, size: number, advance: (bytes: number) => void): Promise<void> {
    await this.grew(path, size, advance);
    const rest = size - this.sizeTaken(path);
    await this.begin(path, rest, true);
    this.taken.delete(path);
    advance(rest);
  }

  async drain(most = 0): Promise<void> {
    while (this.appends.length > most) await this.appends.shift();
  }

  private async begin(path: string, size: number, isLast: boolean): Promise<void> {
    await this.drain(this.atOnce - 1);
    this.signal.throwIfAborted();
    const { size: start, crc: before } = this.taken.get(path) ?? { size: 0, crc: 0 };
    const lead = Math.min(start, WINDOW);
    const bytes = Buffer.allocUnsafe(lead + size);
    if (!withDescriptor(openSync(path, 'r'), (descriptor) => readFully(descriptor, bytes, start - lead)))
      throw new RunError(`something else changed ${path} while it was being written`);
    const crc = crc32(bytes.subarray(lead), before);
    this.taken.set(path, { size: start + size, crc });
    const trailer = Buffer.alloc(isLast ? 8 : 0);
    if (isLast) trailer.writeUInt32LE((start + size) % 2 ** 32, trailer.writeUInt32LE(crc));
    const { constants } = process.getBuiltinModule('node:zlib');
    const deflating = promisify(deflateRaw)(bytes.subarray(lead), {
      chunkSize: Math.max(size, KB),
      finishFlush: isLast ? constants.Z_FINISH : constants.Z_SYNC_FLUSH,
      ...(lead > 0 && { dictionary: bytes.subarray(0, lead) }),
    });
    const append = Promise.all([deflating, this.appends.at(-1)]).then(([deflated]) => {
      this.signal.throwIfAborted();
      const piece = Buffer.concat([start === 0 ? HEADER : Buffer.alloc(0), deflated, trailer]);
      withDescriptor(openSync(`${path}.gz`, start === 0 ? 'w' : 'a'), (descriptor) => writeFully(descriptor, piece));
    });
    append.catch(() => {});
    this.appends.push(append);
  }
}
