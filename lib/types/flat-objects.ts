// A small object with no nesting is stored as its names and then its members. That is faster than JSON while objects
// that follow each other have the same names, because those are then neither printed nor parsed again.

import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { readText, writeText } from './text.js';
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

/** What comes before the members. */
export function writeFlatHead(out: Writer, json: string): void {
  out.byte(FLAT_OBJECT);
  writeText(out, json, false);
}

export class FlatObjects {
  /** The last names that were written or read, and their JSON. */
  private names: string[] = [];
  private json = '[]';

  constructor(private readonly memberType: AnyType) {}

  /** Gives false, having written nothing, unless it is a flat object. */
  write(out: Writer, value: object): boolean {
    if (Object.getPrototypeOf(value) !== Object.prototype) return false;
    const members = Object.values(value);
    if (!areSimple(members)) return false;
    const names = Object.keys(value);
    if (names.length !== this.names.length || names.some((name, at) => name !== this.names[at])) {
      // Assigning that name would set the prototype.
      if (names.includes('__proto__')) return false;
      [this.names, this.json] = [names, JSON.stringify(names)];
    }
    writeFlatHead(out, this.json);
    for (const member of members) this.memberType.write(out, member, false);
    return true;
  }

  /** The reader stands after the tag. */
  read(from: Reader): Record<string, unknown> {
    const json = readText(from, false);
    if (json !== this.json) [this.names, this.json] = [JSON.parse(json), json];
    const object: Record<string, unknown> = {};
    for (const name of this.names) object[name] = this.memberType.read(from, false);
    return object;
  }
}
