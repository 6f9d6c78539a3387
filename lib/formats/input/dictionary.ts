import type { Heap, HeapPlan } from '../../bytes/heap.js';
import type { Page } from '../../bytes/page.js';
import { CELL, DICTIONARY_SLOTS } from '../../kernels/layouts.js';
import type { Vector } from '../../types/fields.js';

const DICTIONARY_BYTES = 16 * DICTIONARY_SLOTS;
/** A dictionary is not worth clearing for fewer rows. */
const FEWEST_ROWS = 16;
/** A column whose texts hardly repeat goes without its dictionary for this many windows. */
const IDLE_WINDOWS = 256;

/** V8 keeps one copy of each property name, and compares those by address. It does the same for strings in source code. */
function interned(text: string): string {
  const holder = Object.create(null);
  holder[text] = 0;
  return Object.keys(holder)[0]!;
}

/** Makes each of a column's repeated texts a string once. */
export class Dictionary {
  readonly strings: string[] = [];
  /** For each row of the window, its text's index in `strings`, or -1. */
  readonly numbers: number;
  private readonly slots: number;
  private readonly freshRows: number;
  private idle = 0;

  constructor(
    plan: HeapPlan,
    private readonly windowSize: number,
    private readonly vector: Vector,
  ) {
    this.numbers = plan.claim(4 * windowSize);
    this.freshRows = plan.claim(4 * windowSize);
    this.slots = plan.claim(DICTIONARY_BYTES);
  }

  /** To be called before the first window, and whenever something else has used the heap. */
  reset({ words }: Heap, idleWindows = 0): void {
    words.fill(-1, this.numbers >> 2, (this.numbers >> 2) + this.windowSize);
    this.idle = idleWindows + 1;
  }

  number(heap: Heap, page: Page, rows: number): void {
    const { kernels, words } = heap;
    const { strings, numbers, freshRows } = this;
    const { cells, tags } = this.vector;
    if (this.idle > 0) {
      if (rows < FEWEST_ROWS || --this.idle > 0) return;
      heap.bytes.fill(0, this.slots, this.slots + DICTIONARY_BYTES);
      while (strings.length < DICTIONARY_SLOTS) strings.push('');
    }
    const missed = kernels.numberTexts(this.slots, cells, tags, numbers, freshRows);
    const freshEnd = kernels.writtenEnd();
    if (2 * missed > rows) this.reset(heap, IDLE_WINDOWS);
    for (let fresh = freshRows; fresh < freshEnd && this.idle === 0; fresh += 4) {
      const row = words[fresh >> 2]!;
      const cell = (cells + row * CELL) >> 2;
      strings[words[(numbers >> 2) + row]!] = interned(page.text(words[cell]!, words[cell + 1]!));
    }
  }
}
