import { MOST_WORDS } from '../kernels/layouts.js';
import type { Page } from './page.js';
import { Slice } from './slice.js';

/**
 * Stands in for a Slice where a job only loops over its `words()`. With no array to fill, V8 makes no object for a word.
 * Its page must have room for edges.
 */
export class Words {
  declare private readonly page: Page;
  declare private readonly end: number;
  /** Where the words that are left start. */
  declare private at: number;
  /** Where the last search began, how many words it found, and how many of those have been given. */
  declare private from: number;
  declare private count: number;
  declare private index: number;

  constructor(page: Page, start: number, end: number) {
    this.page = page;
    this.end = end;
    this.at = start;
    this.from = start;
    this.count = 0;
    this.index = 0;
  }

  words(): Words {
    const words = new Words(this.page.checked(), this.at, this.end);
    words.count = this.page.findWords(this.at, this.end);
    return words;
  }

  [Symbol.iterator](): this {
    return this;
  }

  next(): IteratorResult<Slice, Slice> {
    const { page } = this;
    // The body of the loop may have searched some other text.
    if (this.index === MOST_WORDS || page.wordsFrom !== this.from) {
      this.from = this.at;
      this.count = page.checked().findWords(this.at, this.end);
      this.index = 0;
    }
    const index = this.index++;
    const edges = page.wordEdges!;
    this.at = edges[(index << 1) | 1]!;
    // The last result has a slice too, of no use. With `undefined` there, V8 would have to make the others.
    return { done: index === this.count, value: new Slice(page, edges[index << 1]!, this.at) };
  }
}
