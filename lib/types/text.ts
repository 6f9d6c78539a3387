// Text is stored as UTF-8. Where something follows it, a zero byte ends it, and the bytes 0 and 1 within it
// become 1 1 and 1 2, which keeps the order.

import { Page } from '../bytes/page.js';
import type { Reader } from '../bytes/reader.js';
import { Slice } from '../bytes/slice.js';
import type { Writer } from '../bytes/writer.js';
import { mismatch } from '../support/errors.js';
import { Type } from './type.js';

const END = 0;
const ESCAPE = 1;

export function writeText(out: Writer, value: unknown, last: boolean): void {
  if (last && value instanceof Slice) {
    out.plainSlice(value);
    return;
  }
  const start = out.at;
  let hasControl: boolean;
  if (value instanceof Slice) hasControl = out.slice(value);
  else if (typeof value === 'string') hasControl = out.string(value);
  else throw mismatch('text', value);
  if (last) return;
  if (hasControl) escapeFrom(out, start);
  out.byte(END);
}

function escapeFrom(out: Writer, start: number): void {
  out.string(out.retract(start).replaceAll('\x01', '\x01\x02').replaceAll('\0', '\x01\x01'));
}

function readSlice(from: Reader, last: boolean): Slice {
  const { bytes, at: start } = from;
  if (last) {
    from.at = from.end;
    return new Slice(from.page, start, from.end);
  }
  let at = start;
  while (bytes[at]! > ESCAPE) at++;
  if (bytes[at] === ESCAPE) return readEscaped(from);
  from.at = at + 1;
  return new Slice(from.page, start, at);
}

function readEscaped(from: Reader): Slice {
  const { bytes } = from;
  const end = bytes.indexOf(END, from.at);
  const plain = Buffer.allocUnsafe(end - from.at);
  let length = 0;
  for (let at = from.at; at < end; at++) plain[length++] = bytes[at] === ESCAPE ? bytes[++at]! - 1 : bytes[at]!;
  from.at = end + 1;
  return new Slice(new Page(plain), 0, length);
}

export function readText(from: Reader, last: boolean): string {
  const { page, start, end } = readSlice(from, last);
  return page.text(start, end);
}

export function hashText(from: Reader, last: boolean): number {
  const { page, start, end } = readSlice(from, last);
  const { bytes } = page;
  let hash = 1;
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + ((bytes[at]! << 24) >> 24)) | 0;
  return hash;
}

export abstract class TextualType<Out> extends Type<Out, string | Slice> {
  readonly expected = 'text';

  write(out: Writer, value: unknown, last: boolean): void {
    writeText(out, value, last);
  }

  hash(from: Reader, last: boolean): number {
    return hashText(from, last);
  }

  override skip(from: Reader, last: boolean): void {
    from.at = last ? from.end : from.page.find(from.at, from.end, END) + 1;
  }

  override parseString(cell: string): Out | null {
    return cell === '' ? null : this.parseText(cell);
  }

  abstract override parseText(text: string): Out;

  override empty(): Out {
    return this.parseText('');
  }
}

export class TextType extends TextualType<string> {
  read(from: Reader, last: boolean): string {
    return readText(from, last);
  }

  override parse(page: Page, start: number, end: number): string | null {
    return start === end ? null : page.text(start, end);
  }

  parseText(text: string): string {
    return text;
  }
}

export class BytesType extends TextualType<Slice> {
  read(from: Reader, last: boolean): Slice {
    return readSlice(from, last);
  }

  override parse(page: Page, start: number, end: number): Slice | null {
    return start === end ? null : new Slice(page, start, end);
  }

  parseText(text: string): Slice {
    return Slice.of(text);
  }

  override get holdsSlices(): boolean {
    return true;
  }
}
