// Validates lines of JSON and finds the declared fields in them, building no values.
// The fields are a tree of nodes, which lib/formats/input/json/json-fields.ts lays out. A line break must follow each line.

import { compareBytes } from './bytes';
import {
  ESCAPED_NAME,
  INVALID_JSON,
  LABELS_ROOM,
  LINES_AT_ONCE,
  MAX_NESTING,
  NESTED_TOO_DEEP,
  NODE_CHILD,
  NODE_INDEX,
  NODE_NAME,
  NODE_NAME_LENGTH,
  NODE_RANK,
  NODE_SIBLING,
  NODE_SLOT,
} from './layouts';

// Lines mostly have the same names in the same order. A label is what led up to the nth member's value last time:
// up to 32 bytes, a bit for each, how many, the nodes that the name was sought among, and the one that was found.
// The address of those nodes is inverted, so that zero marks a label that fits nothing.
const LABEL: u32 = 48;
const LABEL_BITS = 32;
const LABEL_LENGTH = 36;
const LABEL_SIBLINGS = 40;
const LABEL_NODE = 44;
const LONGEST_LABEL: u32 = 31;

/** After so many calls in a row of `scanUsualLines` that take no line, a scan stops trying it. */
const MOST_FRUITLESS = 4;
// What a line's cursor holds once it has stopped.
const UNUSUAL_LINE: u32 = 0;
const WHOLE_LINE: u32 = 1;

const LF: u32 = 10;
const CR: u32 = 13;
const QUOTE: u32 = 0x22;
const COMMA: u32 = 0x2c;
const BACKSLASH: u32 = 0x5c;
const OPEN_BRACE: u32 = 0x7b;
const CLOSE_BRACE: u32 = 0x7d;

let failure = INVALID_JSON;
let escapes = 0;
let escapedName = false;
let slots: usize = 0;
let nextLabel: usize = 0;
let lastLabel: usize = 0;

// Each function below returns the position after what it read, or 0 when the text is not JSON.

function skipSpace(from: usize): usize {
  let at = from;
  while (load<u8>(at) === 0x20 || load<u8>(at) === 9) at++;
  return at;
}

function isDigit(at: usize): bool {
  return u32(load<u8>(at)) - 0x30 < 10;
}

function skipEscape(at: usize): usize {
  escapes++;
  const kind = u32(load<u8>(at));
  if (kind === 0x75) {
    for (let i: usize = 1; i <= 4; i++) if (!isDigit(at + i) && (u32(load<u8>(at + i)) | 0x20) - 0x61 >= 6) return 0;
    return at + 5;
  }
  const isLetter = kind === 0x62 || kind === 0x66 || kind === 0x6e || kind === 0x72 || kind === 0x74;
  return isLetter || kind === QUOTE || kind === BACKSLASH || kind === 0x2f ? at + 1 : 0;
}

/** A bit for each byte that ends a string's plain text. */
function stopsIn(chunk: v128): i32 {
  // With those two bits flipped, the control characters and the quote are the 33 least of signed bytes.
  const marks = i8x16.lt_s(v128.xor(chunk, i8x16.splat(i8(0x82))), i8x16.splat(-128 + 33));
  return i8x16.bitmask(v128.or(marks, i8x16.eq(chunk, i8x16.splat(i8(BACKSLASH)))));
}

/** The same for 32 bytes. Few strings are longer, so the processor foresees where a search ends. */
function stopsAt(at: usize): i32 {
  return inline.always(stopsIn(v128.load(at))) | (inline.always(stopsIn(v128.load(at, 16))) << 16);
}

function skipString(quote: usize): usize {
  let at = quote + 1;
  while (at !== 0) {
    const stops = inline.always(stopsIn(v128.load(at)));
    if (stops === 0) {
      at += 16;
      continue;
    }
    at += ctz(stops);
    if (load<u8>(at) === QUOTE) return at + 1;
    at = load<u8>(at) === BACKSLASH ? skipEscape(at + 1) : 0;
  }
  return 0;
}

/** How many of the 16 bytes are digits before any other. Shifted so, digits are the ten least of signed bytes. */
function leadingDigits(chunk: v128): i32 {
  return ctz(i8x16.bitmask(i8x16.gt_s(i8x16.add(chunk, i8x16.splat(0x50)), i8x16.splat(-119))) | 0x10000);
}

function skipDigits(from: usize): usize {
  let at = from;
  let digits = 16;
  while (digits === 16) {
    digits = inline.always(leadingDigits(v128.load(at)));
    at += digits;
  }
  return at === from ? 0 : at;
}

function skipNumber(from: usize): usize {
  let at = from + usize(load<u8>(from) === 0x2d);
  at = load<u8>(at) === 0x30 ? at + 1 : inline.always(skipDigits(at));
  if (at !== 0 && load<u8>(at) === 0x2e) at = inline.always(skipDigits(at + 1));
  if (at !== 0 && (load<u8>(at) | 0x20) === 0x65) {
    const sign = load<u8>(at + 1);
    at = inline.always(skipDigits(at + 1 + usize(sign === 0x2b || sign === 0x2d)));
  }
  return at;
}

function skipLiteral(at: usize): usize {
  const word = load<u32>(at);
  const isTrueOrNull = word === 0x65757274 || word === 0x6c6c756e;
  if (isTrueOrNull) return at + 4;
  const isFalse = word === 0x736c6166 && load<u8>(at + 4) === 0x65;
  return isFalse ? at + 5 : 0;
}

function storeValue(slot: usize, start: usize, end: usize, escapeCount: i32): void {
  store<u32>(slot, start);
  store<u32>(slot, end, 4);
  store<u32>(slot, escapeCount, 8);
}

function childNamed(first: usize, name: usize, length: u32): usize {
  let node = first;
  for (; node !== 0; node = load<u32>(node, NODE_SIBLING)) {
    if (load<u32>(node, NODE_NAME_LENGTH) !== length) continue;
    if (inline.always(compareBytes(load<u32>(node, NODE_NAME), length, name, length)) === 0) break;
  }
  return node;
}

function childAt(first: usize, index: i32): usize {
  let node = first;
  while (node !== 0 && load<i32>(node, NODE_INDEX) !== index) node = load<u32>(node, NODE_SIBLING);
  return node;
}

/** Zero if the label is that of the member at `at`. */
function differences(at: usize, label: usize, siblings: usize): u32 {
  const same =
    i8x16.bitmask(i8x16.eq(v128.load(at), v128.load(label))) |
    (i8x16.bitmask(i8x16.eq(v128.load(at, 16), v128.load(label, 16))) << 16);
  return (~same & load<u32>(label, LABEL_BITS)) | (load<u32>(label, LABEL_SIBLINGS) ^ ~u32(siblings));
}

/** Reads a name and its colon, and leaves its node in the label. */
function scanName(start: usize, label: usize, siblings: usize): usize {
  const quote = skipSpace(start);
  const escapesBefore = escapes;
  const nameEnd = load<u8>(quote) === QUOTE ? skipString(quote) : 0;
  if (nameEnd === 0) return 0;
  const colon = skipSpace(nameEnd);
  if (load<u8>(colon) !== 0x3a) return 0;
  const isEscaped = escapes !== escapesBefore;
  if (isEscaped && siblings !== 0) escapedName = true;
  const length = u32(skipSpace(colon + 1) - start);
  v128.store(label, v128.load(start));
  v128.store(label, v128.load(start, 16), 16);
  store<i32>(label, (1 << length) - 1, LABEL_BITS);
  store<u32>(label, length, LABEL_LENGTH);
  store<u32>(label, isEscaped || length > LONGEST_LABEL ? 0 : ~u32(siblings), LABEL_SIBLINGS);
  store<u32>(label, childNamed(siblings, quote + 1, u32(nameEnd - quote - 2)), LABEL_NODE);
  return start + length;
}

function scanObject(open: usize, children: usize, depth: i32): usize {
  let at = inline.always(skipSpace(open + 1));
  if (load<u8>(at) === CLOSE_BRACE) return at + 1;
  while (true) {
    const label = nextLabel;
    nextLabel = min(label + LABEL, lastLabel);
    at =
      inline.always(differences(at, label, children)) === 0
        ? at + load<u32>(label, LABEL_LENGTH)
        : scanName(at, label, children);
    if (at === 0) return 0;
    at = inline.always(scanValue(inline.always(skipSpace(at)), load<u32>(label, LABEL_NODE), depth));
    if (at === 0) return 0;
    if (load<u8>(at) !== COMMA) {
      at = inline.always(skipSpace(at));
      if (load<u8>(at) !== COMMA) return load<u8>(at) === CLOSE_BRACE ? at + 1 : 0;
    }
    at++;
  }
}

function scanArray(open: usize, children: usize, depth: i32): usize {
  let at = skipSpace(open + 1);
  if (load<u8>(at) === 0x5d) return at + 1;
  let index = 0;
  while (true) {
    at = scanValue(at, childAt(children, index++), depth);
    if (at === 0) return 0;
    at = skipSpace(at);
    if (load<u8>(at) !== COMMA) return load<u8>(at) === 0x5d ? at + 1 : 0;
    at = skipSpace(at + 1);
  }
}

function scanOther(at: usize, node: usize, depth: i32): usize {
  const first = load<u8>(at);
  if (first !== OPEN_BRACE && first !== 0x5b) return skipLiteral(at);
  if (depth === MAX_NESTING) {
    failure = NESTED_TOO_DEEP;
    return 0;
  }
  const children: usize = node === 0 ? 0 : load<u32>(node, NODE_CHILD);
  return first === OPEN_BRACE ? scanObject(at, children, depth + 1) : scanArray(at, children, depth + 1);
}

function scanValue(at: usize, node: usize, depth: i32): usize {
  const first = u32(load<u8>(at));
  const escapesBefore = escapes;
  let end: usize;
  if (first === QUOTE) end = inline.always(skipString(at));
  else if (first <= 0x39) end = inline.always(skipNumber(at));
  else end = scanOther(at, node, depth);
  if (node === 0) return end;
  const slot = slots + load<u32>(node, NODE_SLOT);
  const rank = load<u32>(node, NODE_RANK);
  if (rank < load<u32>(slot, 12)) return end;
  inline.always(storeValue(slot, at, end, escapes - escapesBefore));
  store<u32>(slot, rank, 12);
  return end;
}

function endsLine(from: usize): bool {
  const byte = load<u8>(inline.always(skipSpace(from)));
  return byte === LF || byte === CR;
}

/**
 * Moves each line's cursor over its next member, which must have this label, and no nesting, escapes or further spaces.
 * Says whether any line has more members.
 */
function scanUsualMembers(label: usize, cursors: usize, count: u32, stride: u32): bool {
  const early = v128.load(label);
  const late = v128.load(label, 16);
  const bits = load<u32>(label, LABEL_BITS);
  const length = load<u32>(label, LABEL_LENGTH);
  const node = load<u32>(label, LABEL_NODE);
  let slot = slots + load<u32>(node, NODE_SLOT);
  let hasMore = false;
  for (let cursor = cursors, end = cursors + (count << 2); cursor < end; cursor += 4, slot += stride) {
    let at = load<usize>(cursor);
    if (at <= WHOLE_LINE) continue;
    store<usize>(cursor, UNUSUAL_LINE);
    if (~i8x16.bitmask(i8x16.eq(v128.load(at), early)) & bits & 0xffff) continue;
    if (length > 16 && i8x16.bitmask(i8x16.ne(v128.load(at, 16), late)) & (bits >> 16)) continue;
    const start = at + length;
    const first = u32(load<u8>(start));
    if (first === QUOTE) {
      let stops = inline.always(stopsAt(start + 1));
      for (at = start + 1; stops === 0; stops = inline.always(stopsAt(at))) at += 32;
      at += ctz(stops);
      if (load<u8>(at++) !== QUOTE) continue;
    } else {
      at = start + inline.always(leadingDigits(v128.load(start)));
      const after = u32(load<u8>(at));
      // Anything but a short whole number above zero. V8 makes slow code of `&&` and `||` here.
      if (select<u32>((after ^ COMMA) * (after ^ CLOSE_BRACE), 1, first - 0x31 <= 8)) {
        at = first <= 0x39 ? inline.always(skipNumber(start)) : inline.always(skipLiteral(start));
        if (at === 0) continue;
      }
    }
    if (node !== 0) inline.always(storeValue(slot, start, at, 0));
    if (load<u8>(at) === COMMA) {
      store<usize>(cursor, at + 1);
      hasMore = true;
    } else if (load<u8>(at) === CLOSE_BRACE && inline.always(endsLine(at + 1))) store<usize>(cursor, WHOLE_LINE);
  }
  return hasMore;
}

/**
 * As `scanObject` for the commonest lines, which have the labels of the last one that it read. Their cursors end as WHOLE_LINE.
 * It takes one member of every line at a time, because within a line each step has to wait for the one before.
 */
function scanUsualLines(lineStarts: usize, count: u32, children: usize, labels: usize, stride: u32): void {
  const cursors = labels + LABELS_ROOM;
  memory.fill(slots, 0, count * stride);
  for (let offset: u32 = 0; offset < count << 2; offset += 4) {
    const start = load<u32>(lineStarts + offset);
    store<u32>(cursors + offset, load<u8>(start) === OPEN_BRACE ? start + 1 : UNUSUAL_LINE);
  }
  for (let label = labels; label < cursors && load<u32>(label, LABEL_SIBLINGS) === ~u32(children); label += LABEL)
    if (!scanUsualMembers(label, cursors, count, stride)) break;
}

function scanLine(start: usize, root: usize, labels: usize, stride: u32, onlyObjects: bool): bool {
  for (let cleared: u32 = 0; cleared < stride; cleared += 16) v128.store(slots + cleared, i8x16.splat(0));
  nextLabel = labels;
  if (onlyObjects && load<u8>(start) !== OPEN_BRACE) return false;
  const end = scanValue(inline.always(skipSpace(start)), root, 0);
  if (end === 0 || !inline.always(endsLine(end))) return false;
  if (escapedName) failure = ESCAPED_NAME;
  return !escapedName;
}

/**
 * Scans the lines whose starts are listed at `lineStarts`, and gives each the next `stride` bytes of `[firstSlots, slotsEnd)`.
 * A field's slot there gets the value's start, its end and the number of escapes in it; a missing field's is zero. It stops
 * before a line that is not plain JSON or, with `onlyObjects`, does not start with a brace, and returns where that line's
 * slots are. The LABELS_ROOM at `labels` must start as zeros, and is followed by a word for each of LINES_AT_ONCE.
 */
export function scanJson(
  lineStarts: usize,
  root: usize,
  labels: usize,
  firstSlots: usize,
  slotsEnd: usize,
  stride: u32,
  onlyObjects: bool,
): usize {
  failure = INVALID_JSON;
  escapedName = false;
  lastLabel = labels + LABELS_ROOM - LABEL;
  const children = load<u32>(root, NODE_CHILD);
  const cursors = labels + LABELS_ROOM;
  let triesLeft = onlyObjects ? MOST_FRUITLESS : 0;
  // A scan that stops at once, as among many bad lines, is not to lose much work.
  let count: u32 = 1;
  let line = lineStarts;
  for (slots = firstSlots; slots < slotsEnd; count = min<u32>(2 * count, LINES_AT_ONCE)) {
    const end = min(slots + count * stride, slotsEnd);
    const hasTried = triesLeft-- > 0;
    if (hasTried) scanUsualLines(line, u32(end - slots) / stride, children, labels, stride);
    for (let cursor = cursors; slots < end; cursor += 4, slots += stride, line += 4) {
      if (hasTried && load<u32>(cursor) === WHOLE_LINE) triesLeft = MOST_FRUITLESS;
      else if (!scanLine(load<usize>(line), root, labels, stride, onlyObjects)) return slots;
    }
  }
  return slots;
}

/** Why the last scan stopped short. */
export function jsonFailure(): i32 {
  return failure;
}
