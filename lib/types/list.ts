import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { mismatch } from '../support/errors.js';
import type { CellStyle } from './cell-style.js';
import { parseJson } from './json.js';
import type { AnyType } from './type.js';
import { Type } from './type.js';

const END = 0;
const ITEM = 1;

/** Each item follows a marker, so a list sorts before any longer one that starts as it does. */
export class ListType extends Type<unknown[]> {
  readonly expected = 'an array';

  constructor(readonly item: AnyType) {
    super();
  }

  write(out: Writer, value: unknown): void {
    if (!Array.isArray(value)) throw mismatch(this.expected, value);
    for (const item of value) {
      out.byte(ITEM);
      this.item.write(out, item, false);
    }
    out.byte(END);
  }

  read(from: Reader): unknown[] {
    const items: unknown[] = [];
    while (from.bytes[from.at++] === ITEM) items.push(this.item.read(from, false));
    return items;
  }

  hash(from: Reader): number {
    let hash = 0;
    while (from.bytes[from.at++] === ITEM) hash = (Math.imul(hash, 31) + this.item.hash(from, false)) | 0;
    return hash;
  }

  parseText(text: string, style: CellStyle): unknown[] {
    if (text[0] !== '[') throw mismatch('an array in JSON', text);
    return this.acceptPresent(parseJson(text), style)!;
  }

  override acceptPresent(value: unknown, style: CellStyle): unknown[] | null {
    if (typeof value === 'string') return this.parseString(value, style);
    if (!Array.isArray(value)) throw mismatch(this.expected, value);
    return value.map((item) => this.item.accept(item, style));
  }

  override get holdsSlices(): boolean {
    return this.item.holdsSlices;
  }

  override printer(inColumn: boolean): ((value: never[]) => unknown) | undefined {
    const print = this.item.printer(inColumn);
    return print && ((items) => items.map((item) => print(item)));
  }

  override forKey(): ListType {
    return new ListType(this.item.forKey());
  }
}
