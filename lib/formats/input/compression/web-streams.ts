// The decoders of xz and bzip2 take and give web streams.

import { InputFault } from '../byte-source.js';

/** Any failure that does not come from reading `chunks` is blamed on the data. */
export async function* throughDecoder(
  name: string,
  chunks: AsyncIterator<Uint8Array>,
  decode: (packed: ReadableStream<Uint8Array>) => ReadableStream<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  let readFailure: unknown;
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const next = await chunks.next().catch((error) => {
      readFailure = error;
      throw error;
    });
    if (next.done) controller.close();
    else controller.enqueue(next.value);
  };
  const reader = decode(new ReadableStream({ pull }, { highWaterMark: 0 })).getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } catch {
    throw readFailure ?? new InputFault(`the ${name} data is cut short or damaged`);
  } finally {
    reader.cancel().catch(() => {});
  }
}
