// Indexes rows that have one width, one kind of line break and no quotes, at about half the cost of the general scan.
// It takes each row to end after that many fields. A count of the line breaks and quotes then shows whether it was right.

import { storeOffsets, widenOffsets } from './bit-offsets';
import { bitsOf, find, storeBits } from './bytes';
import { OFFSETS_TABLE, SCANNED_PIECE } from './layouts';

const LF: i8 = 10;
const CR: i8 = 13;
const QUOTE: i8 = 34;
const CRLF: u32 = 0x0a0d;
const PIECE: usize = SCANNED_PIECE;
/** Text is dense where its fields are shorter than this, on average. */
const DENSE_FIELD = 20;

// What the last scan found.
export let endsInCrlf = false;
export let isAllAscii = true;
/** The CRs, LFs and quotes so far. */
let marks: u32 = 0;
/** Of the last piece, which is the best guess for the next. */
let isDense = true;

function endsIn(chunk: v128, delimiters: v128, breaks: v128): v128 {
  return v128.or(i8x16.eq(chunk, delimiters), i8x16.eq(chunk, breaks));
}

function marksIn(chunk: v128, breaks: v128, others: v128, quotes: v128): v128 {
  return v128.or(i8x16.eq(chunk, breaks), v128.or(i8x16.eq(chunk, others), i8x16.eq(chunk, quotes)));
}

/** Takes each lane's count of marks, and all the bits that its bytes have had. */
function endPiece(counts: v128, allBits: v128): void {
  const four = i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(counts));
  const two = u64(i64x2.extract_lane(four, 0) + i64x2.extract_lane(four, 1));
  marks += u32(two) + u32(two >> 32);
  if (i8x16.bitmask(allBits) !== 0) isAllAscii = false;
}

/** Writes where the fields of a piece end, and returns where it stopped writing. */
function scanSparsePiece(
  start: usize,
  end: usize,
  delimiters: v128,
  breaks: v128,
  others: v128,
  quotes: v128,
  to: usize,
): usize {
  let next = to;
  let counts = i8x16.splat(0);
  let allBits = i8x16.splat(0);
  for (let at = start; at < end; at += 64) {
    const a = v128.load(at);
    const b = v128.load(at, 16);
    const c = v128.load(at, 32);
    const d = v128.load(at, 48);
    allBits = v128.or(allBits, v128.or(v128.or(a, b), v128.or(c, d)));
    counts = i8x16.sub(counts, inline.always(marksIn(a, breaks, others, quotes)));
    counts = i8x16.sub(counts, inline.always(marksIn(b, breaks, others, quotes)));
    counts = i8x16.sub(counts, inline.always(marksIn(c, breaks, others, quotes)));
    counts = i8x16.sub(counts, inline.always(marksIn(d, breaks, others, quotes)));
    const ends = inline.always(
      bitsOf(
        inline.always(endsIn(a, delimiters, breaks)),
        inline.always(endsIn(b, delimiters, breaks)),
        inline.always(endsIn(c, delimiters, breaks)),
        inline.always(endsIn(d, delimiters, breaks)),
      ),
    );
    inline.always(storeBits(next, u32(at), ends));
    next += u32(popcnt(ends)) << 2;
  }
  endPiece(counts, allBits);
  return next;
}

/** The same, at a cost that hardly grows with the number of fields. */
function scanDensePiece(
  start: usize,
  end: usize,
  delimiters: v128,
  breaks: v128,
  others: v128,
  quotes: v128,
  to: usize,
  room: usize,
): usize {
  let next = room + OFFSETS_TABLE;
  let counts = i8x16.splat(0);
  let allBits = i8x16.splat(0);
  let bases = i16x8.splat(0);
  const sixteens = i16x8.splat(16);
  for (let at = start; at < end; at += 32) {
    const a = v128.load(at);
    const b = v128.load(at, 16);
    allBits = v128.or(allBits, v128.or(a, b));
    counts = i8x16.sub(counts, inline.always(marksIn(a, breaks, others, quotes)));
    counts = i8x16.sub(counts, inline.always(marksIn(b, breaks, others, quotes)));
    next = inline.always(storeOffsets(next, i8x16.bitmask(inline.always(endsIn(a, delimiters, breaks))), bases, room));
    bases = i16x8.add(bases, sixteens);
    next = inline.always(storeOffsets(next, i8x16.bitmask(inline.always(endsIn(b, delimiters, breaks))), bases, room));
    bases = i16x8.add(bases, sixteens);
  }
  endPiece(counts, allBits);
  return inline.always(widenOffsets(room + OFFSETS_TABLE, next, u32(start), to));
}

/** As `scanTable`, up to a piece of the text that has any other row. */
export function scanEvenRows(
  start: usize,
  end: usize,
  delimiter: i32,
  quoting: bool,
  width: u32,
  fields: usize,
  rows: usize,
  room: usize,
): i32 {
  const firstLf = find(start, end, LF);
  endsInCrlf = firstLf > start && load<u8>(firstLf - 1) === CR;
  isAllAscii = true;
  marks = 0;
  const breaks = i8x16.splat(endsInCrlf ? CR : LF);
  const others = i8x16.splat(endsInCrlf ? LF : CR);
  const delimiters = delimiter === LF ? breaks : i8x16.splat(i8(delimiter));
  const quotes = quoting ? i8x16.splat(QUOTE) : others;
  const ending: u32 = endsInCrlf ? CRLF : LF;
  const endingMask: u32 = endsInCrlf ? 0xffff : 0xff;
  let next = fields;
  let count: u32 = 0;
  for (let at = start; at < end; at += PIECE) {
    const pieceEnd = min(at + PIECE, at + ((end - at + 63) & ~63));
    const first = next;
    next = isDense
      ? scanDensePiece(at, pieceEnd, delimiters, breaks, others, quotes, first, room)
      : scanSparsePiece(at, pieceEnd, delimiters, breaks, others, quotes, first);
    isDense = ((next - first) >> 2) * DENSE_FIELD > pieceEnd - at;
    let row = rows + (count << 2);
    let wrongBits: u32 = 0;
    for (let last = (count + 1) * width - 1, found = u32(next - fields) >> 2; last < found; last += width, row += 4) {
      store<u32>(row, last);
      wrongBits |= load<u32>(load<u32>(fields + (last << 2))) ^ ending;
    }
    const whole = u32(row - rows) >> 2;
    // The next piece has the second half of a CRLF that the edge cuts.
    const expected = endsInCrlf ? 2 * whole - u32(load<u8>(pieceEnd - 1) === CR) : whole;
    if (wrongBits & endingMask || marks !== expected) break;
    count = whole;
  }
  return count;
}
