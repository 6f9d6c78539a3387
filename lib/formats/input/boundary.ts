// Finds where the last whole record of a buffer ends, by the rules of the scanTable kernel but without reading it all.

import { CR, LF, QUOTE, SPACE, startsWithMark } from '../../bytes/ascii.js';
import type { Separators } from './block.js';

function afterLastBreak(bytes: Buffer, start: number, end: number): number {
  const stretch = bytes.subarray(start, end);
  const afterLf = stretch.lastIndexOf(LF) + 1;
  const after = afterLf + stretch.subarray(afterLf).lastIndexOf(CR) + 1;
  return after === 0 ? 0 : start + after;
}

function isSeparator(byte: number | undefined, delimiter: number): boolean {
  return byte === undefined || byte === delimiter || byte === LF || byte === CR;
}

function opensField(bytes: Buffer, quote: number, delimiter: number): boolean {
  let at = quote - 1;
  while (bytes[at] === SPACE && delimiter !== SPACE) at--;
  return isSeparator(bytes[at], delimiter) || (startsWithMark(bytes, at - 2) && isSeparator(bytes[at - 3], LF));
}

/**
 * The last position before `limit` that is sure to be outside quotes. A lone quote after ordinary text either
 * closes a field or is a stray, and both leave us outside.
 */
function lastAnchor(bytes: Buffer, limit: number, delimiter: number): number {
  for (let at = limit - 1; at > 0; at--) {
    at = bytes.lastIndexOf(QUOTE, at);
    if (at <= 0) break;
    const isLone = bytes[at - 1] !== QUOTE && at + 1 < bytes.length && bytes[at + 1] !== QUOTE;
    if (isLone && !opensField(bytes, at, delimiter)) return at + 1;
  }
  return 0;
}

function afterLastUnquotedBreak(bytes: Buffer, anchor: number, delimiter: number): number {
  let boundary = 0;
  let afterClose = -1;
  for (let at = anchor; ; ) {
    const quote = bytes.indexOf(QUOTE, at);
    boundary = afterLastBreak(bytes, at, quote < 0 ? bytes.length : quote) || boundary;
    if (quote < 0) return boundary;
    at = quote + 1;
    if (quote !== afterClose && !opensField(bytes, quote, delimiter)) continue;
    afterClose = bytes.indexOf(QUOTE, at) + 1;
    if (afterClose === 0) return boundary;
    at = afterClose;
  }
}

/** `buffer` starts with a record. Gives 0 when it holds no whole one. */
export function lastRecordEnd(buffer: Buffer, separators: Separators): number {
  // A CR at the very end may be half of a CRLF.
  const bytes = buffer.at(-1) === CR ? buffer.subarray(0, -1) : buffer;
  if (!separators.quote || !bytes.includes(QUOTE)) return afterLastBreak(bytes, 0, bytes.length);
  const delimiter = separators.delimiter.charCodeAt(0);
  for (let limit = afterLastBreak(bytes, 0, bytes.length); limit > 0; ) {
    const anchor = lastAnchor(bytes, limit, delimiter);
    const boundary = afterLastUnquotedBreak(bytes.subarray(0, limit), anchor, delimiter);
    if (boundary > 0) return boundary;
    limit = anchor - 1;
  }
  return 0;
}
