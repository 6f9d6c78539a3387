// Rewrites comments and escapes into the one dialect that the scanner reads. Line breaks stay, and so do line numbers.

import { CR, LF, QUOTE, SPACE } from '../../bytes/ascii.js';
import { Writer } from '../../bytes/writer.js';
import type { ByteSource } from './byte-source.js';
import { toChunks } from './byte-source.js';

export interface Dialect {
  comment: string | undefined;
  escape: string | undefined;
  /** JSON has neither of these. */
  delimiter: string | undefined;
  quote: boolean;
}

/** Empties comment lines, and turns a field with escapes into a quoted one. */
class Rewriter {
  private readonly out = new Writer();
  private readonly comment: number | undefined;
  private readonly escape: number | undefined;
  private readonly delimiter: number | undefined;
  private state: 'line' | 'field' | 'bare' | 'requoted' | 'quoted' | 'closed' | 'comment' = 'line';
  private isEscaping = false;
  /** Where the current field starts in `out`. */
  private fieldStart = 0;

  constructor(private readonly dialect: Dialect) {
    this.comment = dialect.comment?.charCodeAt(0);
    this.escape = dialect.escape?.charCodeAt(0);
    this.delimiter = dialect.delimiter?.charCodeAt(0);
  }

  add(byte: number): void {
    const { out, state } = this;
    const isBreak = byte === LF || byte === CR;
    if (this.isEscaping) this.addEscaped(byte);
    else if (state === 'comment' && !isBreak) return;
    else if (state === 'line' && byte === this.comment) this.state = 'comment';
    else if (byte === this.escape) this.isEscaping = true;
    else if (state === 'quoted') {
      out.byte(byte);
      if (byte === QUOTE) this.state = 'closed';
    } else if (isBreak || byte === this.delimiter) {
      if (state === 'requoted') out.byte(QUOTE);
      out.byte(byte);
      this.state = isBreak ? 'line' : 'field';
      this.fieldStart = out.at;
    } else {
      out.byte(byte);
      if (state === 'requoted' && byte === QUOTE) out.byte(QUOTE);
      if (state === 'requoted' || state === 'bare') return;
      this.state = byte === QUOTE && this.dialect.quote ? 'quoted' : byte === SPACE ? 'field' : 'bare';
    }
  }

  /** All but a field that may yet need quotes, unless that has grown past `longest`. */
  take(longest: number): Buffer {
    const { out } = this;
    const end = out.at - this.fieldStart > longest ? out.at : this.fieldStart;
    const taken = Buffer.from(out.bytes.subarray(0, end));
    out.at = out.bytes.copy(out.bytes, 0, end, out.at);
    this.fieldStart = 0;
    return taken;
  }

  finish(): Buffer {
    if (this.isEscaping) this.out.byte(this.escape!);
    if (this.state === 'requoted') this.out.byte(QUOTE);
    return this.take(-1);
  }

  /** An escape before any other character is plain text, as in `C:\temp` and `\N`. */
  private addEscaped(byte: number): void {
    const { out } = this;
    const isSpecial = byte === QUOTE || byte === LF || byte === CR || byte === this.delimiter;
    this.isEscaping = false;
    if (this.state !== 'quoted' && this.state !== 'requoted') {
      if (isSpecial) {
        const before = out.bytes.toString('latin1', this.fieldStart, out.at).replaceAll('"', '""');
        out.at = this.fieldStart;
        out.append(Buffer.from(`"${before}`, 'latin1'), 0, before.length + 1);
      }
      this.state = isSpecial ? 'requoted' : 'bare';
    }
    if (byte === QUOTE) out.byte(QUOTE);
    else if (!isSpecial && byte !== this.escape) out.byte(this.escape!);
    out.byte(byte);
  }
}

export async function* rewritten(source: ByteSource, dialect: Dialect, maxRecordSize: number): AsyncGenerator<Buffer> {
  const rewriter = new Rewriter(dialect);
  for await (const chunk of toChunks(source)) {
    for (let at = 0; at < chunk.length; at++) rewriter.add(chunk[at]!);
    yield rewriter.take(maxRecordSize);
  }
  yield rewriter.finish();
}
