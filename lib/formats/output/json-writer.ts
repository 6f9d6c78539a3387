// Writes records as the JSON that `toJson` gives. The common kinds of value go straight into bytes.

import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  LF,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
} from '../../bytes/ascii.js';
import { Slice } from '../../bytes/slice.js';
import type { Writer } from '../../bytes/writer.js';
import { MAX_NESTING } from '../../kernels/layouts.js';
import { ExtendedJson, toJson } from '../../types/json.js';

/** Past this length, JSON.stringify is faster than a loop. */
const SHORT_TEXT = 64;

function isPlain(code: number): boolean {
  return code >= SPACE && code !== QUOTE && code !== BACKSLASH;
}

export class JsonWriter {
  /** What comes before each column's value. */
  private readonly labels: Buffer[] | undefined;
  private hasControl = false;

  /** With `columns`, a record is a cell for each, and is written as an object. */
  constructor(
    private readonly out: Writer,
    private readonly isInArray: boolean,
    columns: readonly string[] | undefined,
  ) {
    this.labels = columns?.map((name, index) => Buffer.from(`${index > 0 ? ',' : ''}${JSON.stringify(name)}:`));
  }

  write(record: unknown): void {
    const { out, labels } = this;
    // Each item starts with a comma, and Framing drops that of the first.
    if (this.isInArray) out.string(',\n');
    if (labels) {
      out.byte(OPEN_BRACE);
      this.fields(record as unknown[], labels);
    } else if (record instanceof ExtendedJson) {
      out.plainSlice(record.object);
      do out.at--;
      while (out.bytes[out.at] !== CLOSE_BRACE);
      this.fields(record.values, record.labels);
    } else this.value(record, 0);
    if (!this.isInArray) out.byte(LF);
  }

  /** Writes a value within a line of another format. Says whether it holds a character up to CR, as JSON kept as typed may. */
  item(value: unknown): boolean {
    this.hasControl = false;
    this.value(value, 0);
    return this.hasControl;
  }

  /** Ends an object that is open. */
  private fields(cells: readonly unknown[], labels: readonly Buffer[]): void {
    const { out } = this;
    for (let i = 0; i < labels.length; i++) {
      const label = labels[i]!;
      out.reserve(label.length);
      const { bytes, at } = out;
      for (let j = 0; j < label.length; j++) bytes[at + j] = label[j]!;
      out.at = at + label.length;
      this.value(cells[i], 1);
    }
    out.byte(CLOSE_BRACE);
  }

  private value(value: unknown, depth: number): void {
    if (typeof value === 'string') this.string(value);
    else if (typeof value === 'number' && (value | 0) === value) this.out.digits(value);
    else if (value instanceof Slice) this.slice(value);
    else this.other(value, depth);
  }

  private other(value: unknown, depth: number): void {
    const isOpened = typeof value === 'object' && value !== null && depth < MAX_NESTING;
    if (isOpened && Array.isArray(value)) this.array(value, depth + 1);
    else if (isOpened && Object.getPrototypeOf(value) === Object.prototype && !('toJSON' in value))
      this.object(value as Record<string, unknown>, depth + 1);
    else if (this.out.string(toJson(value, depth))) this.hasControl = true;
  }

  private array(items: unknown[], depth: number): void {
    const { out } = this;
    out.byte(OPEN_BRACKET);
    for (let i = 0; i < items.length; i++) {
      if (i > 0) out.byte(COMMA);
      this.value(items[i], depth);
    }
    out.byte(CLOSE_BRACKET);
  }

  private object(members: Record<string, unknown>, depth: number): void {
    const { out } = this;
    out.byte(OPEN_BRACE);
    const start = out.at;
    for (const name of Object.keys(members)) {
      const member = members[name];
      if (member === undefined) continue;
      if (out.at > start) out.byte(COMMA);
      this.string(name);
      out.byte(COLON);
      this.value(member, depth);
    }
    out.byte(CLOSE_BRACE);
  }

  private string(text: string): void {
    if (text.length > SHORT_TEXT || !this.plainAscii(text)) this.out.string(JSON.stringify(text));
  }

  /** Writes nothing, and gives false, if the text is anything else. */
  private plainAscii(text: string): boolean {
    const { out } = this;
    out.reserve(text.length + 2);
    const { bytes } = out;
    let { at } = out;
    bytes[at++] = QUOTE;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code > 0x7f || !isPlain(code)) return false;
      bytes[at++] = code;
    }
    bytes[at++] = QUOTE;
    out.at = at;
    return true;
  }

  private slice(slice: Slice): void {
    const { out } = this;
    const { bytes } = slice.livePage();
    let at = slice.start;
    while (at < slice.end && isPlain(bytes[at]!)) at++;
    if (at < slice.end) {
      out.string(JSON.stringify(slice));
      return;
    }
    out.byte(QUOTE);
    out.plainSlice(slice);
    out.byte(QUOTE);
  }
}
