import { Slice } from '../../bytes/slice.js';
import { mismatch } from '../../support/errors.js';
import type { CellStyle } from '../../types/cell-style.js';
import { generate, literal, numbered, propertyName } from '../../types/generate.js';
import { toJson } from '../../types/json.js';
import { t, typedColumns } from '../../types/t.js';
import type { Format } from '../format.js';
import type { Rows } from './block.js';
import { inColumn } from './column-vectors.js';

export type ObjectCheck = (object: unknown) => unknown;

/** The value at a dotted path, or under a name that has the dots in it. */
export function valueAt(object: unknown, path: string): unknown {
  const child = (parent: unknown, name: string): unknown => {
    if (typeof parent !== 'object' || parent === null) return undefined;
    return name in Object.prototype && !Object.hasOwn(parent, name) ? undefined : Reflect.get(parent, name);
  };
  const direct = child(object, path);
  return direct !== undefined || !path.includes('.') ? direct : path.split('.').reduce(child, object);
}

/** Checks an object against the declared columns, and gives the row that a file with those values would give. Arrays bind by position. */
export function objectCheck(format: Format, style: CellStyle): ObjectCheck {
  const { columns, lineType } = format;
  if (lineType === t.text) return (object) => object;
  if (lineType) return (object) => lineType.accept(object instanceof Slice ? object.toString() : object, style);
  if (!columns) return (object) => object;
  const typed = typedColumns(columns);
  const members = typed.map(
    ([name], i) => `${propertyName(name)}: (name = ${literal(name)}, type${i}.accept(at(object, name), style))`,
  );
  const build = generate<(object: unknown, at: typeof valueAt, style: CellStyle) => unknown>(
    {
      ...numbered(
        'type',
        typed.map(([, type]) => type),
      ),
      inColumn,
    },
    `(object, at, style) => { let name; try { return { ${members} }; } catch (error) { throw inColumn(error, name); } }`,
  );
  const names = Object.keys(columns);
  const itemAt: typeof valueAt = (array, name) =>
    /^\d/.test(name) ? valueAt(array, name) : (array as unknown[])[names.indexOf(name)];
  return (object) => {
    if (typeof object !== 'object' || object === null) throw mismatch('an object', object);
    return build(object, Array.isArray(object) ? itemAt : valueAt, style);
  };
}

export class ObjectRows implements Rows {
  private index = -1;

  constructor(
    private readonly objects: readonly unknown[],
    private readonly check: ObjectCheck,
  ) {}

  next(): boolean {
    return ++this.index < this.objects.length;
  }

  read(): unknown {
    return this.check(this.objects[this.index]);
  }

  raw(): string {
    const object = this.objects[this.index];
    try {
      return typeof object === 'string' ? object : toJson(object);
    } catch {
      return String(object);
    }
  }

  rawBytes(): Slice {
    return Slice.of(this.raw());
  }

  offset(): number {
    return this.index;
  }

  line(): number {
    return this.index;
  }

  lineCount(): number {
    return this.objects.length;
  }
}
