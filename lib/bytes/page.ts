import { MOST_WORDS } from '../kernels/layouts.js';
import type { Kernels } from './kernels.generated.js';

/** V8 copies a substring shorter than this. A longer one would keep its whole parent alive. */
const COPIED_SUBSTRING = 13;
const WINDOW = 4096;
/** The edges of all the words or fields of so long a text fit the room for them, with what a kernel writes past those. */
export const LONGEST_WORDS = 2 * MOST_WORDS;
export const WORDS_ROOM = 4 * (LONGEST_WORDS + 80);

/** Bytes on loan. Slices point into a page, and the lender expires it before it reuses the memory. */
export class Page {
  live = false;
  /** Whether all that is being read is known to be ASCII. */
  isAscii = false;
  /** WORDS_ROOM of the same heap, where there is some. */
  wordEdges: Int32Array | undefined = undefined;
  /** Where that starts. Its `byteOffset` would cost a call for each row. */
  wordEdgesAt = 0;
  /** Where the search began whose words are there, or -1. */
  wordsFrom = -1;
  private window = '';
  private windowStart = 0;
  private windowEnd = 0;
  private twin: Page | undefined = undefined;

  /** `kernels` is given when the bytes are a whole heap. Only such a page remembers text that it has decoded. */
  constructor(
    readonly bytes: Buffer,
    readonly kernels: Kernels | undefined = undefined,
  ) {
    // V8 takes a field that has never changed for a constant, and would discard the job's code when the first page expires.
    this.live = true;
  }

  static of(text: string): Page {
    return new Page(Buffer.from(text));
  }

  /** Short ASCII text is cut from a decoded window, at a third of the cost of a call into Buffer. */
  text(start: number, end: number): string {
    const { bytes } = this;
    if (end - start >= COPIED_SUBSTRING || this.kernels === undefined) return bytes.toString(undefined, start, end);
    let bits = 0;
    if (!this.isAscii) for (let at = start; at < end; at++) bits |= bytes[at]!;
    if (bits > 0x7f) return bytes.toString(undefined, start, end);
    if (start < this.windowStart || end > this.windowEnd) {
      this.windowStart = start;
      this.windowEnd = Math.min(start + WINDOW, bytes.length);
      this.window = bytes.toString('latin1', start, this.windowEnd);
    }
    return this.window.substring(start - this.windowStart, end - this.windowStart);
  }

  /** The same bytes, for reading while they are changed for a moment. */
  get forgetful(): Page {
    this.twin ??= new Page(this.bytes);
    return this.twin;
  }

  checked(): this {
    if (this.live === true) return this;
    throw new TypeError('a Slice was used after the call that received it ended; keep its toString() instead');
  }

  /** Fills `wordEdges`, and gives how many words it has. */
  findWords(start: number, end: number): number {
    this.wordsFrom = start;
    return this.kernels!.findWords(start, end, this.wordEdgesAt);
  }

  /** The position of the first `byte`, or `end`. */
  find(start: number, end: number, byte: number): number {
    if (this.kernels !== undefined) return this.kernels.find(start, end, byte);
    const { bytes } = this;
    let at = start;
    while (at < end && bytes[at] !== byte) at++;
    return at;
  }
}
