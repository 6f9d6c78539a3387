// The tokens of JSON. Each `skip` returns the position after what it read, or 0 when the text is not JSON.

const LF: u32 = 10;
const CR: u32 = 13;
export const QUOTE: u32 = 0x22;
export const COMMA: u32 = 0x2c;
const BACKSLASH: u32 = 0x5c;
export const OPEN_BRACE: u32 = 0x7b;
export const CLOSE_BRACE: u32 = 0x7d;

/** Counts those in every string that is skipped. */
export let escapes = 0;

export function skipSpace(from: usize): usize {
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
export function stopsAt(at: usize): i32 {
  return inline.always(stopsIn(v128.load(at))) | (inline.always(stopsIn(v128.load(at, 16))) << 16);
}

export function skipString(quote: usize): usize {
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
export function leadingDigits(chunk: v128): i32 {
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

export function skipNumber(from: usize): usize {
  let at = from + usize(load<u8>(from) === 0x2d);
  at = load<u8>(at) === 0x30 ? at + 1 : inline.always(skipDigits(at));
  if (at !== 0 && load<u8>(at) === 0x2e) at = inline.always(skipDigits(at + 1));
  if (at !== 0 && (load<u8>(at) | 0x20) === 0x65) {
    const sign = load<u8>(at + 1);
    at = inline.always(skipDigits(at + 1 + usize(sign === 0x2b || sign === 0x2d)));
  }
  return at;
}

export function skipLiteral(at: usize): usize {
  const word = load<u32>(at);
  const isTrueOrNull = word === 0x65757274 || word === 0x6c6c756e;
  if (isTrueOrNull) return at + 4;
  const isFalse = word === 0x736c6166 && load<u8>(at + 4) === 0x65;
  return isFalse ? at + 5 : 0;
}

/** Skips any value that has no nesting or escapes. */
export function skipFlatValue(start: usize): usize {
  const first = u32(load<u8>(start));
  if (first !== QUOTE) return first <= 0x39 ? inline.always(skipNumber(start)) : inline.always(skipLiteral(start));
  let at = start + 1;
  let stops = inline.always(stopsAt(at));
  for (; stops === 0; stops = inline.always(stopsAt(at))) at += 32;
  at += ctz(stops);
  return load<u8>(at) === QUOTE ? at + 1 : 0;
}

export function isLineBreak(at: usize): bool {
  return load<u8>(at) === LF || load<u8>(at) === CR;
}

export function endsLine(from: usize): bool {
  return inline.always(isLineBreak(inline.always(skipSpace(from))));
}
