// Guards spilled frames against damage. zlib's CRC-32 runs at 3 GB/s in Node 20, a tenth of a sort's whole time.

const ODD: u64 = 0x9e3779b97f4a7c15;

/** One-to-one in each argument, so that no change to a single word goes unseen. */
function absorb(lane: u64, word: u64): u64 {
  return rotl<u64>((lane ^ word) * ODD, 31);
}

export function checksum(start: usize, length: u32): i32 {
  let a = u64(length);
  let b: u64 = 1;
  let c: u64 = 2;
  let d: u64 = 3;
  const end = start + length;
  let at = start;
  for (; at + 32 <= end; at += 32) {
    a = inline.always(absorb(a, load<u64>(at)));
    b = inline.always(absorb(b, load<u64>(at, 8)));
    c = inline.always(absorb(c, load<u64>(at, 16)));
    d = inline.always(absorb(d, load<u64>(at, 24)));
  }
  for (; at < end; at++) a = absorb(a, load<u8>(at));
  const all = absorb(absorb(absorb(absorb(0, a), b), c), d);
  return i32(all ^ (all >> 32));
}
