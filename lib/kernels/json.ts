// Validates lines of JSON and finds the declared fields in them, building no values.
// The fields are a tree of nodes, which lib/formats/input/json/json-fields.ts lays out. A line break must follow each line.

import { compareBytes } from './bytes';
import {
  LABEL,
  LABEL_BITS,
  LABEL_LENGTH,
  LABEL_NODE,
  LABEL_SIBLINGS,
  scanUsualLines,
  storeValue,
  unlikeLabel,
  WHOLE_LINE,
} from './json-labels';
import {
  CLOSE_BRACE,
  COMMA,
  endsLine,
  escapes,
  OPEN_BRACE,
  QUOTE,
  skipLiteral,
  skipNumber,
  skipSpace,
  skipString,
} from './json-tokens';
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

const LONGEST_LABEL: u32 = 31;

/** After so many calls in a row of `scanUsualLines` that take no line, a scan stops trying it. */
const MOST_FRUITLESS = 4;

let failure = INVALID_JSON;
let escapedName = false;
let slots: usize = 0;
let nextLabel: usize = 0;
let lastLabel: usize = 0;

// Each `scan` of a value returns the position after it, or 0 when the text is not JSON.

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
  return inline.always(unlikeLabel(at, label)) | (load<u32>(label, LABEL_SIBLINGS) ^ ~u32(siblings));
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
    if (hasTried) scanUsualLines(line, u32(end - slots) / stride, children, labels, slots, stride);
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
