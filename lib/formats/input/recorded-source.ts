import type { ByteSource } from './byte-source.js';

/** What cannot be opened twice is read again from a record of what the first reader saw. */
export function recorded(source: ByteSource): { first: ByteSource; second: ByteSource } {
  const seen: Buffer[] = [];
  let reading = Promise.resolve(0);
  let isFirstDone = false;
  const readAndKeep = async (into: Buffer): Promise<number> => {
    const count = isFirstDone ? 0 : await source.read(into);
    if (count > 0) seen.push(Buffer.from(into.subarray(0, count)));
    return count;
  };
  return {
    first: {
      read(into) {
        reading = readAndKeep(into);
        return reading;
      },
      close: async () => {
        isFirstDone = true;
      },
    },
    second: {
      async read(into) {
        await reading;
        const next = seen.shift();
        if (!next) return source.read(into);
        const count = next.copy(into);
        if (count < next.length) seen.unshift(next.subarray(count));
        return count;
      },
      close: () => source.close(),
    },
  };
}
