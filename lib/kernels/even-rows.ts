// Indexes rows that have one width, one kind of line break and no quotes, at about half the cost of the general scan.
// It takes each row to end after that many fields. A count of the line breaks and quotes then shows whether it was right.

import { bitsOf, find, storeBits } from './bytes';

const LF: i8 = 10;
const CR: i8 = 13;
const QUOTE: i8 = 34;
const CRLF: u32 = 0x0a0d;
/** A lane of one byte can count all the line breaks in this much text. */
const PIECE: usize = 63 * 64;

// What the last scan found.
export let endsInCrlf = false;
export let isAllAscii = true;
/** The CRs, LFs and quotes so far. */
let marks: u32 = 0;

function endsIn(chunk: v128, delimiters: v128, breaks: v128): v128 {
  return v128.or(i8x16.eq(chunk, delimiters), i8x16.eq(chunk, breaks));
}

function marksIn(chunk: v128, breaks: v128, others: v128, quotes: v128): v128 {
  return v128.or(i8x16.eq(chunk, breaks), v128.or(i8x16.eq(chunk, others), i8x16.eq(chunk, quotes)));
}

function sumOf(lanes: v128): u32 {
  const four = i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(lanes));
  const two = u64(i64x2.extract_lane(four, 0) + i64x2.extract_lane(four, 1));
  return u32(two) + u32(two >> 32);
}

/** Writes where the fields of a piece end, and returns where it stopped writing. */
function scanPiece(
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
  marks += inline.always(sumOf(counts));
  if (i8x16.bitmask(allBits) !== 0) isAllAscii = false;
  return next;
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
    next = scanPiece(at, pieceEnd, delimiters, breaks, others, quotes, next);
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
