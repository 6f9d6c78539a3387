import { Slice } from '../../bytes/slice.js';
import { mismatch } from '../../support/errors.js';
import type { CellStyle } from '../../types/cell-style.js';
import { generate, literal, numbered, propertyName } from '../../types/generate.js';
import { toJson } from '../../types/json.js';
import { t } from '../../types/t.js';
import type { AnyType } from '../../types/type.js';
import type { Format } from '../format.js';
import { readColumns } from '../format.js';
import type { Rows } from './block.js';
import { inColumn } from './column-vectors.js';
import { valueAt } from './json/json-paths.js';

export type ObjectCheck = (object: unknown) => unknown;

function accept(type: AnyType, value: unknown, style: CellStyle): unknown {
  return style.nulls && value !== undefined && style.nulls.includes(String(value))
    ? type.empty()
    : type.accept(value, style);
}

/** Checks an object against the declared columns, and gives the row that a file with those values would give. Arrays bind by position. */
export function objectCheck(format: Format, styleOf: (column: string) => CellStyle): ObjectCheck {
  const { columns, lineType } = format;
  if (lineType === t.text) return (object) => object;
  if (lineType) {
    const style = styleOf('');
    return (object) => lineType.accept(object instanceof Slice ? object.toString() : object, style);
  }
  if (!columns) return (object) => object;
  const typed = readColumns(format);
  const members = typed.map(
    ([name, , member], i) =>
      `${propertyName(member)}: (name = ${literal(name)}, accept(type${i}, at(object, name), styles[${i}]))`,
  );
  const build = generate<(object: unknown, at: typeof valueAt) => unknown>(
    {
      ...numbered(
        'type',
        typed.map(([, type]) => type),
      ),
      inColumn,
      accept,
      styles: typed.map(([name]) => styleOf(name)),
    },
    `(object, at) => { let name; try { return { ${members} }; } catch (error) { throw inColumn(error, name); } }`,
  );
  const names = Object.keys(columns);
  const itemAt: typeof valueAt = (array, name) =>
    /^\d/.test(name) ? valueAt(array, name) : (array as unknown[])[names.indexOf(name)];
  return (object) => {
    if (typeof object !== 'object' || object === null) throw mismatch('an object', object);
    return build(object, Array.isArray(object) ? itemAt : valueAt);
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
