import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { asBuffer } from '../bytes/pool.js';
import { KB } from '../bytes/size.js';
import type { Framing } from '../formats/output/framing.js';
import type { Output } from '../formats/output/output-buffer.js';
import type { Destination, NewFraming } from '../stages/sink.js';
import type { Scope } from '../support/scope.js';

/** Takes bytes, which are reused once it has returned, or resolved. */
export type ByteWriter = (bytes: Buffer) => unknown;

/** The stream must not keep what it is given. Errors come from the write, so its 'error' events are passed over. */
export function streamWriter(stream: Writable, scope: Scope): ByteWriter {
  const ignore = (): void => {};
  stream.on('error', ignore);
  scope.defer(() => stream.errored || stream.off('error', ignore));
  return (bytes) =>
    new Promise<void>((resolve, reject) => {
      const onClose = (): void => reject(stream.errored ?? new Error('the output stream was closed'));
      stream.once('close', onClose);
      stream.write(bytes, (error) => {
        stream.off('close', onClose);
        if (error) reject(error);
        else resolve();
      });
    });
}

async function gzipped(
  writeBytes: ByteWriter,
  scope: Scope,
): Promise<{ writeBytes: ByteWriter; end(): Promise<void> }> {
  const { createGzip } = await import('node:zlib');
  const gzip = createGzip({ chunkSize: 256 * KB });
  scope.defer(() => gzip.destroy());
  const flowing = pipeline(gzip, async (chunks) => {
    for await (const chunk of chunks) await writeBytes(chunk);
  });
  flowing.catch(() => {});
  const write = streamWriter(gzip, scope);
  return {
    writeBytes: (bytes) => (write(bytes) as Promise<void>).catch(() => flowing),
    end() {
      gzip.end();
      return flowing;
    },
  };
}

/** All partitions, one after another. */
export async function streamOutput(
  plain: ByteWriter,
  newFraming: NewFraming,
  gzip: boolean,
  scope: Scope,
): Promise<Destination> {
  const zipped = gzip ? await gzipped(plain, scope) : undefined;
  const writeBytes = zipped?.writeBytes ?? plain;
  let framing: Framing | undefined;
  return {
    async write({ bytes, names }: Output) {
      framing ??= newFraming();
      for (const piece of framing.around(asBuffer(bytes!), names)) if (piece.length > 0) await writeBytes(piece);
    },
    async finish() {
      const closing = (framing ?? newFraming()).closing();
      if (closing.length > 0) await writeBytes(closing);
      await zipped?.end();
    },
  };
}
