import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

/** Everything that comes out of a pipeline. */
export async function collect(source, ...stages) {
  const items = [];
  await pipeline(Array.isArray(source) ? Readable.from(source) : source, ...stages, async (results) => {
    for await (const item of results) items.push(item);
  });
  return items;
}

/** Text or bytes, cut every `size` bytes. */
export function chunks(contents, size = Infinity) {
  const bytes = Buffer.from(contents);
  const step = Math.min(size, bytes.length);
  return Array.from({ length: Math.ceil(bytes.length / step) || 0 }, (_, i) =>
    bytes.subarray(i * step, (i + 1) * step),
  );
}

/** Seeded fractions in [0, 1). */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
