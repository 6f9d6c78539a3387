import type { Reader } from '../bytes/reader.js';
import type { Writer } from '../bytes/writer.js';
import { mismatch } from '../support/errors.js';
import { Type } from './type.js';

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

  parseText(text: string): boolean {
    if (/^(?:true|t|yes|y|1)$/i.test(text)) return true;
    if (/^(?:false|f|no|n|0)$/i.test(text)) return false;
    throw mismatch(this.expected, text);
  }
}
