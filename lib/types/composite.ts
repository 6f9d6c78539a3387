import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { BadValue, mismatch } from '../support/errors.js';
import type { CellStyle } from './cell-style.js';
import { generate, literal, numbered, propertyName } from './generate.js';
import { parseJson } from './json.js';
import { type AnyType, Type } from './type.js';

type Fields = Record<string | number, unknown>;

function inField(error: unknown, name: string | undefined): unknown {
  if (error instanceof BadValue) error.column ??= name;
  return error;
}

/** A tuple, or with `names` a record: its fields, one after another. */
export class CompositeType extends Type<unknown> {
  readonly expected: string;
  readonly write: (out: Writer, value: unknown, last: boolean) => void;
  readonly read: (from: Reader, last: boolean) => unknown;

  constructor(
    readonly fields: readonly AnyType[],
    readonly names?: readonly string[],
  ) {
    super();
    this.expected = names ? `an object with ${names.join(', ')}` : `an array of ${fields.length} items`;
    const scope = { ...numbered('type', fields), inField, mismatch, names, expected: this.expected };
    const lastFlag = (index: number): string => (index === fields.length - 1 ? 'last' : 'false');
    const writes = fields.map(
      (_, i) => `field = ${i}; type${i}.write(out, value[${names ? literal(names[i]!) : i}], ${lastFlag(i)});`,
    );
    const isMisshapen = names
      ? `typeof value !== 'object' || value === null`
      : `!Array.isArray(value) || value.length !== ${fields.length}`;
    this.write = generate(
      scope,
      `(out, value, last) => {
        if (${isMisshapen}) throw mismatch(expected, value);
        let field;
        try { ${writes.join(' ')} } catch (error) { throw inField(error, names?.[field]); }
      }`,
    );
    const reads = fields.map(
      (_, i) => `${names ? `${propertyName(names[i]!)}: ` : ''}type${i}.read(from, ${lastFlag(i)})`,
    );
    this.read = generate(scope, `(from, last) => (${names ? `{ ${reads} }` : `[${reads}]`})`);
  }

  /** The type of the first `count` fields. */
  prefix(count: number): CompositeType {
    return new CompositeType(this.fields.slice(0, count), this.names?.slice(0, count));
  }

  hash(from: Reader, last: boolean): number {
    const { fields } = this;
    let hash = 0;
    for (let i = 0; i < fields.length; i++) {
      hash = (Math.imul(hash, 31) + fields[i]!.hash(from, last && i === fields.length - 1)) | 0;
    }
    return hash;
  }

  override skip(from: Reader, last: boolean): void {
    const { fields } = this;
    for (let i = 0; i < fields.length; i++) fields[i]!.skip(from, last && i === fields.length - 1);
  }

  parseText(text: string, style: CellStyle): unknown {
    if (!/^[[{]/.test(text)) throw mismatch(this.expected, text);
    return this.acceptPresent(parseJson(text), style);
  }

  override acceptPresent(value: unknown, style: CellStyle): unknown {
    const fits = this.names ? typeof value === 'object' : Array.isArray(value) && value.length === this.fields.length;
    if (!fits) throw mismatch(this.expected, value);
    return this.mapFields(value as Fields, (field, index) => this.fields[index]!.accept(field, style));
  }

  override get holdsSlices(): boolean {
    return this.fields.some((field) => field.holdsSlices);
  }

  override printer(inColumn: boolean): ((value: Fields) => unknown) | undefined {
    const printers = this.fields.map((field) => field.printer(inColumn));
    if (!printers.some(Boolean)) return undefined;
    return (value) =>
      this.mapFields(value, (field, index) => (printers[index] ? printers[index](field as never) : field));
  }

  override forKey(): CompositeType {
    return new CompositeType(
      this.fields.map((field) => field.forKey()),
      this.names,
    );
  }

  private mapFields(value: Fields, change: (field: unknown, index: number) => unknown): unknown {
    if (!this.names) return this.fields.map((_, index) => change(value[index], index));
    return Object.fromEntries(this.names.map((name, index) => [name, change(value[name], index)]));
  }
}
