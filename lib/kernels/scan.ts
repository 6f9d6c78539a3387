// Indexes a block of delimited text, 64 bytes at a time, as bit masks with a bit per byte.

import { bitsOf, storeBits } from './bytes';
import { endsInCrlf, isAllAscii, scanEvenRows } from './even-rows';
import { UTF8_MARK } from './layouts';

const LF: i8 = 10;
const CR: i8 = 13;
const SPACE: u8 = 32;
const QUOTE: i8 = 34;

let lineBreaks = 0;
let isAscii = true;
let hasCr = false;

function matches(a: v128, b: v128, c: v128, d: v128, byte: v128): u64 {
  return inline.always(bitsOf(i8x16.eq(a, byte), i8x16.eq(b, byte), i8x16.eq(c, byte), i8x16.eq(d, byte)));
}

function eitherOf(chunk: v128, one: v128, other: v128): v128 {
  return v128.or(i8x16.eq(chunk, one), i8x16.eq(chunk, other));
}

/** Sets the bits from each odd set bit up to the next set bit. */
function between(marks: u64): u64 {
  let bits = marks ^ (marks << 1);
  bits ^= bits << 2;
  bits ^= bits << 4;
  bits ^= bits << 8;
  bits ^= bits << 16;
  return bits ^ (bits << 32);
}

function isSeparator(byte: i32, delimiter: i32): bool {
  return byte === delimiter || byte === LF || byte === CR;
}

function onlySpacesBefore(quote: usize, start: usize, delimiter: i32): bool {
  let at = quote;
  while (at > start && load<u8>(at - 1) === SPACE) at--;
  const followsMark = at >= start + 3 && load<u32>(at - 4) >> 8 === UTF8_MARK;
  if (followsMark) return at - 3 === start || isSeparator(load<u8>(at - 4), LF);
  return at === start || isSeparator(load<u8>(at - 1), delimiter);
}

function onlySpacesFrom(from: usize, delimiter: i32): bool {
  let at = from;
  while (load<u8>(at) === SPACE) at++;
  return isSeparator(load<u8>(at), delimiter);
}

/**
 * Writes where each field ends to `fields`, the index of each row's last field to `rows`, and where text follows
 * a closing quote to `faults`, ended by the highest address. Returns the number of rows.
 * Where rows are expected to have some `width`, it may stop early, before one that is not as plain as those above it.
 * It scans whole steps of 64 bytes. The last row of a text must end with a line break, and 64 zero bytes must follow that.
 * `room` has SCAN_ROOM bytes, and starts with what `fillOffsetsTable` writes.
 */
export function scanTable(
  start: usize,
  end: usize,
  delimiter: i32,
  quoting: bool,
  width: u32,
  fields: usize,
  rows: usize,
  faults: usize,
  room: usize,
): i32 {
  store<i32>(faults, i32.MAX_VALUE);
  lineBreaks = width > 0 ? scanEvenRows(start, end, delimiter, quoting, width, fields, rows, room) : 0;
  if (lineBreaks === 0) return scanAnyRows(start, end, delimiter, quoting, fields, rows, faults);
  isAscii = isAllAscii;
  hasCr = endsInCrlf;
  return lineBreaks;
}

function scanAnyRows(
  start: usize,
  end: usize,
  delimiter: i32,
  quoting: bool,
  fields: usize,
  rows: usize,
  faults: usize,
): i32 {
  hasCr = false;
  const delimiters = i8x16.splat(i8(delimiter));
  const quoteBytes = i8x16.splat(quoting ? QUOTE : CR);
  let fieldCount: u32 = 0;
  let nextRow = rows;
  let nextFault = faults;
  let breakCount = 0;
  let afterCr: u64 = 0;
  let mayOpen: u64 = 1;
  let afterClose: u64 = 0;
  let inQuotes: u64 = 0;
  const lfBytes = i8x16.splat(LF);
  const crBytes = i8x16.splat(CR);
  let allBits = i8x16.splat(0);
  for (let at = start; at < end; at += 64) {
    const a = v128.load(at);
    const b = v128.load(at, 16);
    const c = v128.load(at, 32);
    const d = v128.load(at, 48);
    allBits = v128.or(allBits, v128.or(v128.or(a, b), v128.or(c, d)));
    let breaks = inline.always(matches(a, b, c, d, lfBytes));
    let ends = inline.always(matches(a, b, c, d, delimiters)) | breaks;
    const early = v128.or(
      inline.always(eitherOf(a, quoteBytes, crBytes)),
      inline.always(eitherOf(b, quoteBytes, crBytes)),
    );
    const late = v128.or(
      inline.always(eitherOf(c, quoteBytes, crBytes)),
      inline.always(eitherOf(d, quoteBytes, crBytes)),
    );
    if (i32(v128.any_true(v128.or(early, late))) | i32((afterCr | afterClose | inQuotes) !== 0)) {
      const crs = inline.always(matches(a, b, c, d, crBytes));
      if (crs !== 0) hasCr = true;
      const separators = ends | crs;
      const secondHalves = breaks & ((crs << 1) | afterCr);
      afterCr = crs >> 63;
      breaks = (breaks | crs) & ~secondHalves;
      breakCount += i32(popcnt(breaks));

      let quotes: u64 = quoting ? inline.always(matches(a, b, c, d, quoteBytes)) : 0;
      let inside = inline.always(between(quotes)) ^ inQuotes;
      let padded: u64 = 0;
      // A quote opens a field only at its start. Any other is plain text, which changes the role of those after it.
      while (true) {
        const strays = quotes & inside & ~(((separators | quotes) << 1) | mayOpen | padded);
        if (strays === 0) break;
        const stray = strays & -strays;
        if (onlySpacesBefore(at + u32(ctz(stray)), start, delimiter)) padded |= stray;
        else quotes ^= stray;
        inside = between(quotes) ^ inQuotes;
      }
      const closers = quotes & ~inside;
      for (let tails = ((closers << 1) | afterClose) & ~(separators | quotes); tails !== 0; tails &= tails - 1) {
        const tail = at + u32(ctz(tails));
        if (onlySpacesFrom(tail, delimiter)) continue;
        store<u32>(nextFault, tail);
        nextFault += 4;
      }
      afterClose = closers >> 63;
      mayOpen = (separators | quotes) >> 63;
      inQuotes = u64(i64(inside) >> 63);
      ends = separators & ~secondHalves & ~inside;
      breaks &= ~inside;
    } else {
      breakCount += i32(popcnt(breaks));
      mayOpen = ends >> 63;
    }

    let row = nextRow;
    nextRow += u32(popcnt(breaks)) << 2;
    do {
      store<u32>(row, fieldCount + u32(popcnt(ends & ((breaks & -breaks) - 1))));
      breaks &= breaks - 1;
      store<u32>(row, fieldCount + u32(popcnt(ends & ((breaks & -breaks) - 1))), 4);
      breaks &= breaks - 1;
      row += 8;
    } while (breaks !== 0);
    inline.always(storeBits(fields + (fieldCount << 2), u32(at), ends));
    fieldCount += u32(popcnt(ends));
  }
  isAscii = i8x16.bitmask(allBits) === 0;
  store<i32>(nextFault, i32.MAX_VALUE);
  lineBreaks = breakCount;
  return i32(nextRow - rows) >> 2;
}

/** The line breaks that the last scan met, those inside quotes too. */
export function scannedLines(): i32 {
  return lineBreaks;
}

export function scannedOnlyAscii(): bool {
  return isAscii;
}

export function scannedCr(): bool {
  return hasCr;
}
