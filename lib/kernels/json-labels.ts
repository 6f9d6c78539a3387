// Scans many lines of JSON at once, by the labels that the last line left.

import {
  CLOSE_BRACE,
  COMMA,
  endsLine,
  isLineBreak,
  leadingDigits,
  OPEN_BRACE,
  QUOTE,
  skipFlatValue,
  stopsAt,
} from './json-tokens';
import { LABELS_ROOM, NODE_SLOT } from './layouts';

// Lines mostly have the same names in the same order. A label is what led up to the nth member's value last time:
// up to 32 bytes, a bit for each, how many, the nodes that the name was sought among, and the one that was found.
// The address of those nodes is inverted, so that zero marks a label that fits nothing.
export const LABEL: u32 = 48;
export const LABEL_BITS = 32;
export const LABEL_LENGTH = 36;
export const LABEL_SIBLINGS = 40;
export const LABEL_NODE = 44;

// What a line's cursor holds once it has stopped.
const UNUSUAL_LINE: u32 = 0;
export const WHOLE_LINE: u32 = 1;

/** As far as `stopsAt` looks, and two quotes. */
const LONGEST_SHORT_TEXT: u32 = 34;

export function storeValue(slot: usize, start: usize, end: usize, escapeCount: i32): void {
  store<u32>(slot, start);
  store<u32>(slot, end, 4);
  store<u32>(slot, escapeCount, 8);
}

/** A bit for each of 32 bytes that differs. */
function bytesUnlike(at: usize, early: v128, late: v128): u32 {
  return ~(i8x16.bitmask(i8x16.eq(v128.load(at), early)) | (i8x16.bitmask(i8x16.eq(v128.load(at, 16), late)) << 16));
}

/** Zero if the text at `at` starts with the label's bytes. */
export function unlikeLabel(at: usize, label: usize): u32 {
  return inline.always(bytesUnlike(at, v128.load(label), v128.load(label, 16))) & load<u32>(label, LABEL_BITS);
}

/**
 * Goes on while values are short texts, or whole numbers above zero, and are followed by what follows the one that ends at `model`.
 * Returns the first cursor left. No `firstSlot` means that the member is not wanted. Each caller has a constant `isText`, and so a bare loop.
 */
function scanLikeMembers(
  isText: bool,
  label: usize,
  model: usize,
  first: usize,
  end: usize,
  firstSlot: usize,
  stride: u32,
): usize {
  const early = v128.load(label);
  const late = v128.load(label, 16);
  const bits = load<u32>(label, LABEL_BITS);
  const length = load<u32>(label, LABEL_LENGTH);
  const hasMore = load<u8>(model) === COMMA;
  // A text's quote, and then either a comma or a brace and a line break.
  const ending = load<u32>(model - u32(isText));
  const endingMask = u32.MAX_VALUE >> (8 * (2 + u32(hasMore) - u32(isText)));
  let cursor = first;
  for (let slot = firstSlot; cursor < end; cursor += 4, slot += stride) {
    const at = load<usize>(cursor);
    const start = at + length;
    const stop = isText
      ? start + 1 + ctz(inline.always(stopsAt(start + 1)))
      : start + inline.always(leadingDigits(v128.load(start)));
    if ((load<u32>(stop) ^ ending) & endingMask) break;
    if (inline.always(bytesUnlike(at, early, late)) & bits) break;
    if (isText ? load<u8>(start) !== QUOTE : u32(load<u8>(start)) - 0x31 > 8) break;
    if (at <= WHOLE_LINE) break;
    if (firstSlot !== 0) inline.always(storeValue(slot, start, stop + u32(isText), 0));
    store<usize>(cursor, hasMore ? stop + u32(isText) + 1 : WHOLE_LINE);
  }
  return cursor;
}

/**
 * Moves each line's cursor over its next member, which must have this label, and no nesting, escapes or further spaces.
 * Says whether any line has more members.
 */
function scanUsualMembers(label: usize, cursors: usize, count: u32, slots: usize, stride: u32): bool {
  const node = load<u32>(label, LABEL_NODE);
  const firstSlot = slots + load<u32>(node, NODE_SLOT);
  let hasMore = false;
  for (let next = cursors, end = cursors + (count << 2); next < end; ) {
    const cursor = next;
    const at = load<usize>(cursor);
    next += 4;
    if (at <= WHOLE_LINE) continue;
    store<usize>(cursor, UNUSUAL_LINE);
    if (inline.always(unlikeLabel(at, label))) continue;
    const start = at + load<u32>(label, LABEL_LENGTH);
    const after = inline.always(skipFlatValue(start));
    if (after === 0) continue;
    const slot = firstSlot + (u32(cursor - cursors) >> 2) * stride;
    if (node !== 0) inline.always(storeValue(slot, start, after, 0));
    if (load<u8>(after) === COMMA) {
      store<usize>(cursor, after + 1);
      hasMore = true;
    } else {
      if (load<u8>(after) !== CLOSE_BRACE || !inline.always(endsLine(after + 1))) continue;
      store<usize>(cursor, WHOLE_LINE);
      if (!inline.always(isLineBreak(after + 1))) continue;
    }
    const nextSlot = select<usize>(0, slot + stride, node === 0);
    if (load<u8>(start) === QUOTE) {
      if (u32(after - start) <= LONGEST_SHORT_TEXT)
        next = inline.always(scanLikeMembers(true, label, after, next, end, nextSlot, stride));
    } else if (start + inline.always(leadingDigits(v128.load(start))) === after)
      next = inline.always(scanLikeMembers(false, label, after, next, end, nextSlot, stride));
  }
  return hasMore;
}

/**
 * As `scanObject` for the commonest lines, which have the labels of the last one that it read. Their cursors end as WHOLE_LINE.
 * It takes one member of every line at a time, because within a line each step has to wait for the one before.
 */
export function scanUsualLines(
  lineStarts: usize,
  count: u32,
  children: usize,
  labels: usize,
  slots: usize,
  stride: u32,
): void {
  const cursors = labels + LABELS_ROOM;
  memory.fill(slots, 0, count * stride);
  for (let offset: u32 = 0; offset < count << 2; offset += 4) {
    const start = load<u32>(lineStarts + offset);
    store<u32>(cursors + offset, load<u8>(start) === OPEN_BRACE ? start + 1 : UNUSUAL_LINE);
  }
  for (let label = labels; label < cursors && load<u32>(label, LABEL_SIBLINGS) === ~u32(children); label += LABEL)
    if (!scanUsualMembers(label, cursors, count, slots, stride)) break;
}
