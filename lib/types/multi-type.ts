import type { Page } from '../bytes/page.js';
import type { CellStyle } from './cell-style.js';
import { CompositeType } from './composite.js';
import { generate, numbered } from './generate.js';

/** One cell read as each of several types, which gives an array. */
export class MultiType extends CompositeType {
  private readonly bases = this.fields.map((type) => type.base);
  override readonly parse: (page: Page, start: number, end: number, style: CellStyle) => unknown[] = generate(
    { ...numbered('type', this.fields), ...numbered('base', this.bases) },
    `(page, start, end, style) => [${this.fields.map((_, i) => `base${i}.parse(page, start, end, style) ?? type${i}.empty()`)}]`,
  );

  override parseString(cell: string, style: CellStyle): unknown[] {
    return this.fields.map((type) => type.base.parseString(cell, style) ?? type.empty());
  }

  override empty(): unknown[] {
    return this.fields.map((type) => type.empty());
  }
}
