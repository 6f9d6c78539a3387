// How externalSort stores its items. `t.any` keeps an object as JSON, and JSON.parse interns every short string in the
// old generation: sorting two million small objects took 40 MB more. Items never leave this thread, so an object can be
// stored as the number of its shape and then its fields.

import type { Reader } from '../../bytes/reader.js';
import type { Writer } from '../../bytes/writer.js';
import { DynamicType } from '../../types/any.js';
import { readFloat, writeFloat } from '../../types/float.js';
import { generate, literal, propertyName } from '../../types/generate.js';
import { readInteger, writeSafeInteger } from '../../types/integer-codec.js';
import { t } from '../../types/t.js';
import { readText, writeText } from '../../types/text.js';

/** The first byte is one of these, or else the number of a shape. */
const OTHER = 255;
const BOXED = 254;
const ARRAY = 253;
const TEXT = 252;
const INTEGER = 251;
const FLOAT = 250;
const MOST_SHAPES = 250;
const MOST_FIELDS = 128;
const DEEPEST = 16;

interface Shape {
  number: number;
  names: string[];
  read(from: Reader): unknown;
  write(out: Writer, object: object, depth: number): void;
}

/** `t.any` refuses these, or changes them, unless they are inside something. */
function needsBox(value: unknown): boolean {
  return typeof value === 'string' ? !value.isWellFormed() : value === undefined || Object.is(value, -0);
}

function hasNames(object: object, names: readonly string[]): boolean {
  let count = 0;
  for (const name in object) if (name !== names[count++]) return false;
  return count === names.length;
}

export class ItemType extends DynamicType {
  private readonly shapes: Shape[] = [];
  private readonly shapesByNames = new Map<string, Shape>();
  private readonly latestAtDepth: (Shape | undefined)[] = [];

  override write(out: Writer, value: unknown, _last: boolean, depth = 0): void {
    if (typeof value === 'string' && value.isWellFormed()) {
      out.byte(TEXT);
      writeText(out, value, false);
    } else if (typeof value === 'number' && !Object.is(value, -0)) {
      const isInteger = Number.isSafeInteger(value);
      out.byte(isInteger ? INTEGER : FLOAT);
      if (isInteger) writeSafeInteger(out, value);
      else writeFloat(out, value);
    } else if (
      typeof value !== 'object' ||
      value === null ||
      depth >= DEEPEST ||
      !this.writeOpened(out, value, depth)
    ) {
      const isBoxed = needsBox(value);
      out.byte(isBoxed ? BOXED : OTHER);
      t.any.write(out, isBoxed ? [value] : value, false);
    }
  }

  /** Writes a plain array or object item by item. Gives false, having written nothing, for anything else. */
  private writeOpened(out: Writer, value: object, depth: number): boolean {
    if (Array.isArray(value)) {
      if (value.constructor !== Array) return false;
      out.byte(ARRAY);
      writeSafeInteger(out, value.length);
      for (let index = 0; index < value.length; index++) this.write(out, value[index], false, depth + 1);
      return true;
    }
    const shape = Object.getPrototypeOf(value) === Object.prototype ? this.shapeOf(value, depth) : undefined;
    shape?.write(out, value, depth + 1);
    return shape !== undefined;
  }

  override read(from: Reader): unknown {
    const tag = from.bytes[from.at++]!;
    if (tag === TEXT) return readText(from, false);
    if (tag === INTEGER) return readInteger(from);
    if (tag === FLOAT) return readFloat(from);
    if (tag === OTHER) return t.any.read(from, false);
    if (tag === BOXED) return t.any.read(from, false)[0];
    if (tag !== ARRAY) return this.shapes[tag]!.read(from);
    const items = new Array<unknown>(readInteger(from) as number);
    for (let index = 0; index < items.length; index++) items[index] = this.read(from);
    return items;
  }

  private shapeOf(object: object, depth: number): Shape | undefined {
    const latest = this.latestAtDepth[depth];
    if (latest && hasNames(object, latest.names)) return latest;
    const names = Object.keys(object);
    if (names.length > MOST_FIELDS) return undefined;
    const id = JSON.stringify(names);
    this.latestAtDepth[depth] = this.shapesByNames.get(id) ?? this.addShape(id, names);
    return this.latestAtDepth[depth];
  }

  private addShape(id: string, names: string[]): Shape | undefined {
    if (this.shapes.length === MOST_SHAPES) return undefined;
    const fields = names.map((name) => `${propertyName(name)}: type.read(from)`);
    const writes = names.map((name) => `type.write(out, object[${literal(name)}], false, depth);`);
    const shape: Shape = {
      number: this.shapes.length,
      names,
      read: generate({ type: this }, `(from) => ({ ${fields} })`),
      write: generate(
        { type: this },
        `(out, object, depth) => { out.byte(${this.shapes.length}); ${writes.join(' ')} }`,
      ),
    };
    this.shapes.push(shape);
    this.shapesByNames.set(id, shape);
    return shape;
  }
}
