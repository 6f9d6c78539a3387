import { CR, FF, LF, SPACE, TAB } from './ascii.js';
import { LONGEST_WORDS, Page } from './page.js';

/** UTF-8 text that is not decoded yet. It is valid until the call that received it ends. */
export class Slice {
  /** @internal */
  declare readonly page: Page;
  /** @internal */
  declare readonly start: number;
  /** @internal */
  declare readonly end: number;

  /** @internal */
  constructor(page: Page, start: number, end: number) {
    this.page = page;
    this.start = start;
    this.end = end;
  }

  /** @internal */
  static of(text: string): Slice {
    const page = Page.of(text);
    return new Slice(page, 0, page.bytes.length);
  }

  /** In bytes. */
  get length(): number {
    return this.end - this.start;
  }

  /** The stretches between spaces, tabs, CRs, LFs and FFs. */
  words(): Slice[] {
    const page = this.livePage();
    const { bytes, wordEdges: edges } = page;
    const { end } = this;
    if (edges !== undefined && end - this.start <= LONGEST_WORDS) {
      const count = page.findWords(this.start, end);
      page.wordsFrom = -1;
      const words = new Array<Slice>(count);
      for (let i = 0; i < count; i++) words[i] = new Slice(page, edges[2 * i]!, edges[2 * i + 1]!);
      return words;
    }
    const words: Slice[] = [];
    for (let at = this.start, start = at; at <= end; at++) {
      const byte = at < end ? bytes[at] : SPACE;
      if (byte !== SPACE && byte !== TAB && byte !== LF && byte !== CR && byte !== FF) continue;
      if (at > start) words.push(new Slice(page, start, at));
      start = at + 1;
    }
    return words;
  }

  /** The stretches between separators, empty ones too. With a `limit`, the last field holds all the rest. */
  fields(separator: string, limit = 0x3fffffff): Slice[] {
    const page = this.livePage();
    const byte = separator.charCodeAt(0);
    if (separator.length !== 1 || byte > 0x7f) return this.splitAtText(separator, limit);
    const { end } = this;
    const { kernels, wordEdges: edges } = page;
    if (edges !== undefined && end - this.start <= LONGEST_WORDS && limit >= 1 && (limit | 0) === limit) {
      const last = kernels!.findAll(this.start, end, byte, limit - 1, page.wordEdgesAt);
      page.wordsFrom = -1;
      const found = new Array<Slice>(last + 1);
      let { start } = this;
      for (let i = 0; i < last; start = edges[i++]! + 1) found[i] = new Slice(page, start, edges[i]!);
      found[last] = new Slice(page, start, end);
      return found;
    }
    let at = limit > 1 ? page.find(this.start, end, byte) : end;
    const fields = [new Slice(page, this.start, at)];
    while (at < end) {
      const start = at + 1;
      at = fields.length + 1 < limit ? page.find(start, end, byte) : end;
      fields.push(new Slice(page, start, at));
    }
    return fields;
  }

  toString(): string {
    return this.livePage().text(this.start, this.end);
  }

  toJSON(): string {
    return this.toString();
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.page.live ? `Slice(${JSON.stringify(this)})` : 'Slice(expired)';
  }

  /** @internal */
  livePage(): Page {
    return this.page.checked();
  }

  private splitAtText(separator: string, limit: number): Slice[] {
    if (separator === '') throw new TypeError('fields() needs a separator');
    const parts = this.toString().split(separator);
    if (parts.length > limit) parts.push(parts.splice(limit - 1).join(separator));
    return parts.map(Slice.of);
  }
}

/** The value with each Slice in it as a string, so that it can outlive the current call. */
export function detach(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Slice) return value.toString();
  if (Array.isArray(value)) return value.map(detach);
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  const copy: Record<string, unknown> = { ...value };
  for (const name in copy) if (typeof copy[name] === 'object') copy[name] = detach(copy[name]);
  return copy;
}

/** A copy that no later change can reach, in which slices stay slices and outlive their call. */
export function snapshot(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Slice) return Slice.of(value.toString());
  if (Array.isArray(value)) return value.map(snapshot);
  if (value instanceof Date || value instanceof Map || value instanceof Set) return structuredClone(value);
  if (value instanceof Uint8Array) return Uint8Array.prototype.slice.call(value);
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, snapshot(item)]));
}
