import type { CellStyle } from './cell-style.js';
import { CompositeType } from './composite.js';

/** One cell read as each of several types, which gives an array. */
export class Readings extends CompositeType {
  override parseString(cell: string, style: CellStyle): unknown[] {
    return this.fields.map((type) => type.base.parseString(cell, style) ?? type.empty());
  }

  override empty(): unknown[] {
    return this.fields.map((type) => type.empty());
  }
}
