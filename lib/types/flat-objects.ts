// A small object with no nesting is stored as its names and then its members. That is faster than JSON while objects
// that follow each other have the same names, because those are then neither printed nor parsed again.

import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { readText } from './text.js';
import type { AnyType } from './type.js';

/** Its tag, as a stored `t.any`. */
export const FLAT_OBJECT = 10;
export const MOST_MEMBERS = 16;

/** Whether `t.any` stores it exactly, with no help from JSON or a clone. */
export function isSimple(value: unknown): boolean {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value === 'string') return value.isWellFormed();
  return typeof value === 'boolean' || value === null;
}

/** Whether these are a few members that `t.any` stores exactly by themselves. */
export function areSimple(members: readonly unknown[]): boolean {
  if (members.length > MOST_MEMBERS) return false;
  for (let at = 0; at < members.length; at++) if (!isSimple(members[at])) return false;
  return true;
}

/** What comes before the members, given the JSON of their names. */
export function flatHead(json: string): Buffer {
  // JSON has no byte that stored text would have to escape.
  return Buffer.from(`${String.fromCharCode(FLAT_OBJECT)}${json}\0`);
}

export class FlatObjects {
  /** The last names that were written or read, and the head for those. */
  private names: string[] = [];
  private head = flatHead('[]');

  constructor(private readonly memberType: AnyType) {}

  /** Gives false, having written nothing, unless it is a flat object. */
  write(out: Writer, value: object): boolean {
    if (Object.getPrototypeOf(value) !== Object.prototype) return false;
    if (this.writeAsBefore(out, value as Record<string, unknown>)) return true;
    const [names, members] = [Object.keys(value), Object.values(value)];
    // Assigning that name would set the prototype.
    if (!areSimple(members) || names.includes('__proto__')) return false;
    this.adopt(names, JSON.stringify(names));
    out.append(this.head, 0, this.head.length);
    for (const member of members) this.memberType.write(out, member, false);
    return true;
  }

  /** The reader stands after the tag. */
  read(from: Reader): Record<string, unknown> {
    if (!this.skipHead(from)) {
      const json = readText(from, false);
      this.adopt(JSON.parse(json), json);
    }
    const object: Record<string, unknown> = {};
    for (const name of this.names) object[name] = this.memberType.read(from, false);
    return object;
  }

  private adopt(names: string[], json: string): void {
    [this.names, this.head] = [names, flatHead(json)];
  }

  /** For an object with the last names. It lists neither names nor members, which would take longer than writing them. */
  private writeAsBefore(out: Writer, value: Record<string, unknown>): boolean {
    const { names, head } = this;
    let count = 0;
    for (const name in value) if (name !== names[count++] || !isSimple(value[name])) return false;
    if (count !== names.length) return false;
    out.append(head, 0, head.length);
    for (const name in value) this.memberType.write(out, value[name], false);
    return true;
  }

  /** Only if it has the last names. */
  private skipHead(from: Reader): boolean {
    const { head } = this;
    const { bytes, at } = from;
    for (let index = 1; index < head.length; index++) if (bytes[at + index - 1] !== head[index]) return false;
    from.at = at + head.length - 1;
    return true;
  }
}
