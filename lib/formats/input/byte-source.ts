/** Bytes that are read straight into the caller's buffer. */
export interface ByteSource {
  /** Gives how many bytes it read, which is 0 only at the end. */
  read(into: Buffer): Promise<number>;
  close(): Promise<void>;
}

/** Why an input cannot be read any further. The records before that point are good. */
export class InputFault extends Error {}

const CHUNK = 64 * 1024;

/** A chunk is copied out before the next is asked for. */
export function fromChunks(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): ByteSource {
  const iterator = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
  let rest: Uint8Array = new Uint8Array(0);
  return {
    async read(into) {
      while (rest.length === 0) {
        const next = await iterator.next();
        if (next.done) return 0;
        rest = next.value;
      }
      const size = Math.min(rest.length, into.length);
      into.set(rest.subarray(0, size));
      rest = rest.subarray(size);
      return size;
    },
    async close() {
      // Not awaited: a generator that waits for input cannot return until that comes.
      Promise.resolve(iterator.return?.()).catch(() => {});
    },
  };
}

export async function* toChunks(source: ByteSource): AsyncGenerator<Buffer> {
  while (true) {
    const chunk = Buffer.allocUnsafe(CHUNK);
    const size = await source.read(chunk);
    if (size === 0) return;
    yield chunk.subarray(0, size);
  }
}

export function counting(source: ByteSource, onRead: (count: number) => void): ByteSource {
  return {
    async read(into) {
      const count = await source.read(into);
      onRead(count);
      return count;
    },
    close: () => source.close(),
  };
}
