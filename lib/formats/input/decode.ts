import { option } from '../../support/option-names.js';
import { type ByteSource, InputFault, toChunks } from './byte-source.js';

export async function* decoded(source: ByteSource, encoding: string): AsyncGenerator<Buffer> {
  // Node's own decoder departs from the Encoding Standard, in EUC-KR for one.
  const { TextDecoder } = await import('@exodus/bytes/encoding.js');
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const chunk of toChunks(source)) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    yield Buffer.from(decoder.decode());
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new InputFault(
      `bytes at or after this line are not ${encoding}; name the right encoding with ${option('encoding')}`,
    );
  }
}
