// Turns a JSON array of any size into a line for each item, which workers then read as JSON Lines.
// Numbers pass through as their digits.

import type { Token } from 'stream-json/core/parser.js';
import { MAX_NESTING } from '../../../kernels/layouts.js';
import { codeOf, messageOf } from '../../../support/errors.js';
import { TOO_DEEP } from '../../../types/json.js';
import { type ByteSource, InputFault, toChunks } from '../byte-source.js';
import { notUtf8, tooLong } from '../indexed-text.js';

class ItemLines {
  private depth = 0;
  private needsComma = false;
  private item = '';
  private lines = '';

  constructor(private readonly maxRecordSize: number) {}

  get isOpen(): boolean {
    return this.depth > 0;
  }

  add(token: Token): void {
    const { name } = token;
    if (this.depth === 0 && name !== 'startArray') {
      throw new InputFault('expected a JSON array, or JSON Lines with each value on one line');
    }
    if (name === 'startArray' || name === 'startObject') this.open(name === 'startArray' ? '[' : '{');
    else if (name === 'endArray' || name === 'endObject') this.close(name === 'endArray' ? ']' : '}');
    else if (name === 'startKey' || name === 'startString') this.begin('"');
    else if (name === 'startNumber') this.begin('');
    else if (name === 'stringChunk') this.item += JSON.stringify(token.value).slice(1, -1);
    else if (name === 'numberChunk') this.item += token.value;
    else if (name === 'endKey') this.item += '":';
    else if (name === 'endString' || name === 'endNumber') this.finish(name === 'endString' ? '"' : '');
    else this.finish(`${this.needsComma ? ',' : ''}${token.value}`);
    if (this.item.length > this.maxRecordSize) throw new InputFault(tooLong(this.maxRecordSize, false));
  }

  take(): Buffer {
    const lines = Buffer.from(this.lines);
    this.lines = '';
    return lines;
  }

  private begin(text: string): void {
    this.item += this.needsComma ? `,${text}` : text;
    this.needsComma = false;
  }

  private finish(text: string): void {
    this.item += text;
    this.needsComma = this.depth > 1;
    if (this.needsComma) return;
    this.lines += `${this.item}\n`;
    this.item = '';
  }

  private open(bracket: string): void {
    if (this.depth > MAX_NESTING) throw new InputFault(TOO_DEEP);
    if (this.depth++ > 0) this.begin(bracket);
  }

  private close(bracket: string): void {
    if (--this.depth > 0) this.finish(bracket);
  }
}

export async function* arrayItemLines(source: ByteSource, maxRecordSize: number): AsyncGenerator<Buffer> {
  const { gen, none } = await import('stream-chain/core');
  const { parser } = await import('stream-json/core/parser.js');
  const items = new ItemLines(maxRecordSize);
  const decoder = new TextDecoder('utf-8', { fatal: true });
  // ItemLines limits the depth.
  const feed = gen(parser({ packValues: false, maxDepth: Infinity }), (token: Token) => {
    items.add(token);
    return none;
  });
  const push = async (text: string | typeof none): Promise<void> => {
    try {
      for await (const _ of feed(text as string));
    } catch (error) {
      if (error instanceof InputFault) throw error;
      const isCut = text === none && items.isOpen;
      throw new InputFault(
        isCut
          ? 'the JSON array is cut short in this item'
          : `invalid JSON at or after this item of the array: ${messageOf(error)}`,
      );
    }
  };
  try {
    for await (const chunk of toChunks(source)) {
      // The parser drops the tokens of a piece that it fails in, so pieces end where items may.
      for (const piece of decoder.decode(chunk, { stream: true }).split(/(?<=\},)/)) await push(piece);
      yield items.take();
    }
    await push(decoder.decode());
    await push(none);
  } catch (error) {
    yield items.take();
    throw codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? new InputFault(notUtf8()) : error;
  }
  yield items.take();
}
