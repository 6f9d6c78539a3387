// WebAssembly cannot prefetch. Loads that nothing waits for let the cache misses overlap just as well.

const CACHE_LINE: u32 = 64;

/** Only stored, so that the compiler keeps the loads. */
let touched: u32 = 0;

/** The fewer steps there are between the loads, the more of them the processor begins at once. */
function touchAt(addresses: usize, stride: u32, count: u32, offset: u32): void {
  let bits = touched;
  for (let at = addresses, end = addresses + (count & ~3) * stride; at < end; at += 4 * stride) {
    bits |= load<u8>(load<u32>(at) + offset) | load<u8>(load<u32>(at + stride) + offset);
    bits |= load<u8>(load<u32>(at + 2 * stride) + offset) | load<u8>(load<u32>(at + 3 * stride) + offset);
  }
  touched = bits;
}

/** Brings `size` bytes at each of `count` addresses into the cache. The addresses lie `stride` apart. */
export function touch(addresses: usize, stride: u32, count: u32, size: u32): void {
  for (let offset: u32 = 0; offset < size + CACHE_LINE - 1; offset += CACHE_LINE)
    inline.always(touchAt(addresses, stride, count, min(offset, size - 1)));
}
