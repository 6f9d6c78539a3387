// WebAssembly cannot prefetch. Loads that nothing waits for let the cache misses overlap just as well.

/** Three loads reach every cache line of so many bytes. */
export const LONGEST_TOUCH: u32 = 128;

/** Only stored, so that the compiler keeps the loads. */
let touched: u32 = 0;

function bytesOf(start: usize, size: u32): u32 {
  return size === 1 ? load<u8>(start) : load<u8>(start) | load<u8>(start + (size >> 1)) | load<u8>(start + size - 1);
}

/** Brings `size` bytes at each of `count` addresses into the cache. The addresses lie `stride` apart. */
export function touch(addresses: usize, stride: u32, count: u32, size: u32): void {
  let bits = touched;
  // The fewer steps there are between them, the more of them the processor begins at once.
  for (let at = addresses, end = addresses + (count & ~3) * stride; at < end; at += 4 * stride) {
    bits |= inline.always(bytesOf(load<u32>(at), size));
    bits |= inline.always(bytesOf(load<u32>(at + stride), size));
    bits |= inline.always(bytesOf(load<u32>(at + 2 * stride), size));
    bits |= inline.always(bytesOf(load<u32>(at + 3 * stride), size));
  }
  touched = bits;
}
