import { LF } from '../../bytes/ascii.js';
import { discard, LARGEST_POOLED, takeRecordBuffer } from '../../bytes/pool.js';
import { clock } from '../../support/clock.js';
import { orLate } from '../../support/gate.js';
import type { ByteSource } from './byte-source.js';
import { InputFault } from './byte-source.js';

function countOf(bytes: Buffer, byte: number, most: number): number {
  let count = 0;
  for (let at = bytes.indexOf(byte); at >= 0 && count < most; at = bytes.indexOf(byte, at + 1)) count++;
  return count;
}

/** How long a live source's first lines wait for those that follow. */
const HEAD_WAIT_MS = 50;
const LIVE_READ = 256 * 1024;

/** A source whose next bytes can be looked at before they are read. */
export class PeekableSource implements ByteSource {
  private ahead: Buffer = Buffer.alloc(0);
  private ended = false;
  private fault: InputFault | undefined;
  /** For a live source: a read that was not waited for, the buffer that it fills, and when the first bytes came. */
  private pending: Promise<number> | undefined;
  private incoming: Buffer | undefined;
  private firstHeard: number | undefined;
  private gathering: ArrayBufferLike | undefined;

  /** A source `isLive` if its lines are to be dealt with as they come. */
  constructor(
    private readonly source: ByteSource,
    private readonly isLive = false,
  ) {}

  /**
   * The next `size` bytes, or all that are left. A fault waits until the bytes before it are read. A live source that
   * has fallen silent gives less, but at least `leastLines` lines.
   */
  async peek(size: number, leastLines = 1): Promise<Buffer> {
    while (this.ahead.length < size && !this.ended) {
      const hasLines = this.isLive && countOf(this.ahead, LF, leastLines) === leastLines;
      try {
        const more = await this.more(
          Math.min(size - this.ahead.length, LIVE_READ),
          hasLines ? this.firstHeard! + HEAD_WAIT_MS : undefined,
        );
        if (!more) break;
        this.ahead = this.appended(more, size);
      } catch (error) {
        if (!(error instanceof InputFault)) throw error;
        this.fault = error;
        this.ended = true;
      }
    }
    return this.ahead.subarray(0, size);
  }

  /** Whether all that is left has been peeked at, and so a last line is whole without its line break. */
  get isAtEnd(): boolean {
    return this.ended && !this.fault;
  }

  /** Whether more may yet come. */
  get isOpen(): boolean {
    return !this.ended;
  }

  /** As `read`, but for a live source it gives undefined at the deadline. */
  async readUntil(into: Buffer, deadline: number | undefined): Promise<number | undefined> {
    if (this.ahead.length === 0 && !this.ended && this.isLive) {
      const more = await this.more(LIVE_READ, deadline);
      if (!more) return undefined;
      this.ahead = more;
    }
    return this.read(into);
  }

  /** Bytes that are valid until the next call. Undefined if none have come by the deadline. */
  private async more(size: number, deadline: number | undefined): Promise<Buffer | undefined> {
    if (!this.pending) {
      if (!this.incoming || this.incoming.length < size) this.incoming = Buffer.allocUnsafeSlow(size);
      this.pending = this.source.read(this.incoming);
    }
    const count = await (deadline === undefined
      ? this.pending
      : orLate(this.pending, Math.max(deadline - clock(), 0), true));
    if (count === undefined) return undefined;
    this.pending = undefined;
    this.ended = count === 0;
    this.firstHeard ??= clock();
    return this.incoming!.subarray(0, count);
  }

  /** `ahead` and then `more`, in a buffer with room for `size`, so that small pieces are copied once. */
  private appended(more: Buffer, size: number): Buffer {
    const { ahead } = this;
    const length = ahead.length + more.length;
    const hasRoom = ahead.buffer === this.gathering && ahead.byteOffset + length <= ahead.buffer.byteLength;
    const room = Math.max(size, length);
    if (!hasRoom)
      this.gathering = (room > LARGEST_POOLED ? takeRecordBuffer(4 * room) : Buffer.allocUnsafeSlow(room)).buffer;
    const all = Buffer.from(this.gathering!, hasRoom ? ahead.byteOffset : 0, length);
    if (!hasRoom) ahead.copy(all);
    more.copy(all, ahead.length);
    return all;
  }

  /** Drops bytes that were peeked at. */
  skip(size: number): void {
    this.ahead = this.ahead.subarray(size);
  }

  async read(into: Buffer): Promise<number> {
    if (this.ahead.length > 0) {
      const size = this.ahead.copy(into);
      this.skip(size);
      if (this.ahead.length === 0) this.dropPeeked();
      return size;
    }
    if (this.fault) throw this.fault;
    if (this.ended) return 0;
    return this.pending ? ((await this.readUntil(into, undefined)) as number) : this.source.read(into);
  }

  close(): Promise<void> {
    return this.source.close();
  }

  /** Frees a large head at once. What is left of it cannot be read afterwards. */
  dropPeeked(): void {
    if (!this.gathering || this.gathering.byteLength <= LARGEST_POOLED) return;
    discard(this.gathering);
    [this.ahead, this.gathering] = [Buffer.alloc(0), undefined];
  }
}
