// How externalSort stores its items. `t.any` keeps an object as JSON, and JSON.parse interns every short string in the
// old generation: sorting two million small objects took 40 MB more. Items never leave this thread, so an object can be
// stored as the number of its shape and then its fields.

import type { Reader } from '../../bytes/reader.js';
import type { Writer } from '../../bytes/writer.js';
import { DynamicType } from '../../types/any.js';
import { generate, propertyName } from '../../types/generate.js';
import { readInteger, writeSafeInteger } from '../../types/integer-codec.js';
import { t } from '../../types/t.js';

/** The first byte is one of these, or else the number of a shape. */
const OTHER = 255;
const BOXED = 254;
const ARRAY = 253;
const MOST_SHAPES = 253;
const MOST_FIELDS = 128;
const DEEPEST = 16;

interface Shape {
  number: number;
  names: string[];
  read(from: Reader): unknown;
}

/** `t.any` refuses these, or changes them, unless they are inside something. */
function needsBox(value: unknown): boolean {
  return typeof value === 'string' ? !value.isWellFormed() : value === undefined || Object.is(value, -0);
}

export class ItemType extends DynamicType {
  private readonly shapes: Shape[] = [];
  private readonly shapesByNames = new Map<string, Shape>();
  private readonly latestAtDepth: (Shape | undefined)[] = [];

  override write(out: Writer, value: unknown, _last: boolean, depth = 0): void {
    const prototype = typeof value === 'object' && value !== null && depth < DEEPEST && Object.getPrototypeOf(value);
    const shape = prototype === Object.prototype && this.shapeOf(Object.keys(value as object), depth);
    if (shape) {
      out.byte(shape.number);
      for (const name of shape.names) this.write(out, (value as Record<string, unknown>)[name], false, depth + 1);
    } else if (prototype === Array.prototype) {
      out.byte(ARRAY);
      writeSafeInteger(out, (value as unknown[]).length);
      for (const item of value as unknown[]) this.write(out, item, false, depth + 1);
    } else {
      const isBoxed = needsBox(value);
      out.byte(isBoxed ? BOXED : OTHER);
      t.any.write(out, isBoxed ? [value] : value, false);
    }
  }

  override read(from: Reader): unknown {
    const tag = from.bytes[from.at++]!;
    if (tag === OTHER) return t.any.read(from, false);
    if (tag === BOXED) return t.any.read(from, false)[0];
    if (tag !== ARRAY) return this.shapes[tag]!.read(from);
    const items: unknown[] = [];
    for (let left = readInteger(from) as number; left > 0; left--) items.push(this.read(from));
    return items;
  }

  private shapeOf(names: string[], depth: number): Shape | undefined {
    const latest = this.latestAtDepth[depth];
    if (latest?.names.length === names.length && latest.names.every((name, i) => name === names[i])) return latest;
    if (names.length > MOST_FIELDS) return undefined;
    const id = JSON.stringify(names);
    this.latestAtDepth[depth] = this.shapesByNames.get(id) ?? this.addShape(id, names);
    return this.latestAtDepth[depth];
  }

  private addShape(id: string, names: string[]): Shape | undefined {
    if (this.shapes.length === MOST_SHAPES) return undefined;
    const fields = names.map((name) => `${propertyName(name)}: type.read(from)`);
    const shape: Shape = {
      number: this.shapes.length,
      names,
      read: generate({ type: this }, `(from) => ({ ${fields} })`),
    };
    this.shapes.push(shape);
    this.shapesByNames.set(id, shape);
    return shape;
  }
}
