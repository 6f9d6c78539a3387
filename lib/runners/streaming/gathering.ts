import { Transform } from 'node:stream';
import { discard } from '../../bytes/pool.js';
import { KB } from '../../bytes/size.js';

const WORTH_PASSING = 256 * KB;
const LONGEST_WAIT_MS = 50;

/** Joins chunks that come in quick succession. A script writes a few KB at a time, and later stages pay by the chunk. */
export function gathering(): Transform {
  const held: Buffer[] = [];
  let size = 0;
  let timer: NodeJS.Timeout | undefined;
  const pass = (): void => {
    clearTimeout(timer);
    timer = undefined;
    if (size === 0) return;
    const chunks = held.splice(0);
    const joined = Buffer.concat(chunks);
    for (const chunk of chunks) if (chunk.length === chunk.buffer.byteLength) discard(chunk.buffer);
    size = 0;
    stream.push(joined);
  };
  // Only what `transform` itself passes on can hold the writer back, so behind a slow reader it is left to that.
  const passIfWanted = (): unknown => (stream.readableLength > 0 ? timer!.refresh() : pass());
  const stream = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      held.push(chunk);
      size += chunk.length;
      if (size >= WORTH_PASSING) pass();
      else timer ??= setTimeout(passIfWanted, LONGEST_WAIT_MS);
      done();
    },
    flush(done) {
      pass();
      done();
    },
  });
  return stream.on('close', () => clearTimeout(timer));
}
