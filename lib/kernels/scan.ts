// Indexes a block of delimited text, 64 bytes at a time, as bit masks with a bit per byte.

const LF: i8 = 10;
const CR: i8 = 13;
const SPACE: u8 = 32;
const QUOTE: i8 = 34;

let lineBreaks = 0;

function matches(at: usize, byte: v128): u64 {
  const low = i8x16.bitmask(i8x16.eq(v128.load(at), byte)) | (i8x16.bitmask(i8x16.eq(v128.load(at, 16), byte)) << 16);
  const high =
    i8x16.bitmask(i8x16.eq(v128.load(at, 32), byte)) | (i8x16.bitmask(i8x16.eq(v128.load(at, 48), byte)) << 16);
  return u64(u32(low)) | (u64(u32(high)) << 32);
}

function holdsEither(at: usize, a: v128, b: v128): bool {
  const first = v128.or(i8x16.eq(v128.load(at), a), i8x16.eq(v128.load(at), b));
  const second = v128.or(i8x16.eq(v128.load(at, 16), a), i8x16.eq(v128.load(at, 16), b));
  const third = v128.or(i8x16.eq(v128.load(at, 32), a), i8x16.eq(v128.load(at, 32), b));
  const fourth = v128.or(i8x16.eq(v128.load(at, 48), a), i8x16.eq(v128.load(at, 48), b));
  return v128.any_true(v128.or(v128.or(first, second), v128.or(third, fourth)));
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
  return at === start || isSeparator(load<u8>(at - 1), delimiter);
}

function onlySpacesFrom(from: usize, delimiter: i32): bool {
  let at = from;
  while (load<u8>(at) === SPACE) at++;
  return isSeparator(load<u8>(at), delimiter);
}

/** Stores the positions of the lowest four bits, and returns the others. Spare stores beat a branch per bit. */
function storeFour(to: usize, base: u32, marks: u64): u64 {
  let bits = marks;
  store<u32>(to, base + u32(ctz(bits)));
  bits &= bits - 1;
  store<u32>(to, base + u32(ctz(bits)), 4);
  bits &= bits - 1;
  store<u32>(to, base + u32(ctz(bits)), 8);
  bits &= bits - 1;
  store<u32>(to, base + u32(ctz(bits)), 12);
  return bits & (bits - 1);
}

/**
 * Writes where each field ends to `fields`, the index of each row's last field to `rows`, and where text follows
 * a closing quote to `faults`, ended by `end`. Returns the number of rows.
 * The text must end with a line break and be followed by 64 zero bytes.
 */
export function scanTable(
  start: usize,
  end: usize,
  delimiter: i32,
  quoting: bool,
  fields: usize,
  rows: usize,
  faults: usize,
): i32 {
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
  for (let at = start; at < end; at += 64) {
    let breaks = inline.always(matches(at, i8x16.splat(LF)));
    let ends = inline.always(matches(at, delimiters)) | breaks;
    if (
      i32(inline.always(holdsEither(at, quoteBytes, i8x16.splat(CR)))) | i32((afterCr | afterClose | inQuotes) !== 0)
    ) {
      const crs = inline.always(matches(at, i8x16.splat(CR)));
      const separators = ends | crs;
      const secondHalves = breaks & ((crs << 1) | afterCr);
      afterCr = crs >> 63;
      breaks = (breaks | crs) & ~secondHalves;
      breakCount += i32(popcnt(breaks));

      let quotes: u64 = quoting ? inline.always(matches(at, quoteBytes)) : 0;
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

    for (; breaks !== 0; breaks &= breaks - 1) {
      store<u32>(nextRow, fieldCount + u32(popcnt(ends & ((breaks & -breaks) - 1))));
      nextRow += 4;
    }
    let to = fields + (fieldCount << 2);
    fieldCount += u32(popcnt(ends));
    do {
      ends = inline.always(storeFour(to, u32(at), ends));
      to += 16;
    } while (ends !== 0);
  }
  store<u32>(nextFault, end);
  lineBreaks = breakCount;
  return i32(nextRow - rows) >> 2;
}

/** The line breaks that the last scan met, those inside quotes too. */
export function scannedLines(): i32 {
  return lineBreaks;
}
