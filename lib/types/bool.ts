import { LOWER_CASE, ZERO } from '../bytes/ascii.js';
import type { Page } from '../bytes/page.js';
import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { mismatch } from '../support/errors.js';
import type { CellStyle } from './cell-style.js';
import { Type } from './type.js';

/** In any case. The word must be all letters. */
function spells(bytes: Buffer, start: number, end: number, word: string): boolean {
  if (end - start !== word.length) return false;
  for (let at = 0; at < word.length; at++) if ((bytes[start + at]! | LOWER_CASE) !== word.charCodeAt(at)) return false;
  return true;
}

export class BoolType extends Type<boolean> {
  readonly expected = 'true or false';

  write(out: Writer, value: unknown): void {
    if (typeof value !== 'boolean') throw mismatch(this.expected, value);
    out.byte(Number(value));
  }

  read(from: Reader): boolean {
    return from.bytes[from.at++] === 1;
  }

  hash(from: Reader): number {
    return from.bytes[from.at++]!;
  }

  override parse(page: Page, start: number, end: number, style: CellStyle): boolean | null {
    const { bytes } = page;
    if (end - start === 1 && (bytes[start]! | 1) === ZERO + 1) return bytes[start] !== ZERO;
    if (spells(bytes, start, end, 'true')) return true;
    return spells(bytes, start, end, 'false') ? false : super.parse(page, start, end, style);
  }

  parseText(text: string): boolean {
    if (/^(?:true|t|yes|y|1)$/i.test(text)) return true;
    if (/^(?:false|f|no|n|0)$/i.test(text)) return false;
    throw mismatch(this.expected, text);
  }
}
