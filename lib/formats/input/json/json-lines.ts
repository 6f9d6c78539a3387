// Turns JSON of any size and layout into a line for each row, which workers then read as JSON Lines. The rows are the
// top-level values, or those at a path within them. An array there stands for its items.
// Numbers pass through as their digits.

import type { Token } from 'stream-json/core/parser.js';
import { MAX_NESTING } from '../../../kernels/layouts.js';
import { codeOf, messageOf } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import { TOO_DEEP } from '../../../types/json.js';
import { type ByteSource, InputFault, toChunks } from '../byte-source.js';
import { notUtf8, tooLong } from '../indexed-text.js';
import type { ReadOptions } from '../options.js';

/** Follows the tokens that lie around rows. */
class Surroundings {
  hasFoundPath = false;
  /** For each open object or array, the name or index of the value in hand. The array of rows has none. */
  private readonly places: (string | number | undefined)[] = [];
  private isInName = false;

  constructor(private readonly path: string) {}

  get isOpen(): boolean {
    return this.places.length > 0;
  }

  /** Says whether the token starts a row, in which case the rest of that row must not come here. */
  startsRow(token: Token): boolean {
    const { places } = this;
    const { name } = token;
    const last = places.length - 1;
    if (name === 'startKey') [places[last], this.isInName] = ['', true];
    else if (name === 'endKey') this.isInName = false;
    else if (name === 'stringChunk' && this.isInName) places[last] += token.value;
    else if (name === 'endObject' || name === 'endArray') places.pop();
    else if (/^start|Value$/.test(name)) return this.startsValue(name);
    return false;
  }

  private startsValue(name: string): boolean {
    const { places } = this;
    const place = places.at(-1);
    if (this.isOpen && place === undefined) return true;
    if (typeof place === 'number') places[places.length - 1] = place + 1;
    const isAtPath = places.join('.') === this.path;
    this.hasFoundPath ||= isAtPath;
    if (isAtPath && name !== 'startArray') return true;
    if (places.length > MAX_NESTING) throw new InputFault(TOO_DEEP);
    if (name === 'startArray' || name === 'startObject')
      places.push(isAtPath ? undefined : name === 'startArray' ? -1 : '');
    return false;
  }
}

class RowLines {
  readonly surroundings: Surroundings;
  private isInRow = false;
  private depth = 0;
  private needsComma = false;
  private item = '';
  private lines = '';

  constructor(private readonly options: ReadOptions) {
    this.surroundings = new Surroundings(options.jsonPath ?? '');
  }

  get isOpen(): boolean {
    return this.isInRow || this.surroundings.isOpen;
  }

  add(token: Token): void {
    const { name } = token;
    this.isInRow ||= this.surroundings.startsRow(token);
    if (!this.isInRow) return;
    if (name === 'startArray' || name === 'startObject') this.open(name === 'startArray' ? '[' : '{');
    else if (name === 'endArray' || name === 'endObject') this.close(name === 'endArray' ? ']' : '}');
    else if (name === 'startKey' || name === 'startString') this.begin('"');
    else if (name === 'startNumber') this.begin('');
    else if (name === 'stringChunk') this.item += JSON.stringify(token.value).slice(1, -1);
    else if (name === 'numberChunk') this.item += token.value;
    else if (name === 'endKey') this.item += '":';
    else if (name === 'endString' || name === 'endNumber') this.finish(name === 'endString' ? '"' : '');
    else this.finish(`${this.needsComma ? ',' : ''}${token.value}`);
    if (this.item.length <= this.options.maxRecordSize) return;
    const advice = this.surroundings.isOpen ? '' : `, or name the array of rows within it with ${option('jsonPath')}`;
    throw new InputFault(tooLong(this.options.maxRecordSize, false) + advice);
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
    this.needsComma = this.depth > 0;
    if (this.needsComma) return;
    this.lines += `${this.item}\n`;
    this.item = '';
    this.isInRow = false;
  }

  private open(bracket: string): void {
    if (this.depth++ >= MAX_NESTING) throw new InputFault(TOO_DEEP);
    this.begin(bracket);
  }

  private close(bracket: string): void {
    this.depth--;
    this.finish(bracket);
  }
}

export async function* jsonLines(source: ByteSource, options: ReadOptions): AsyncGenerator<Buffer> {
  const { gen, none } = await import('stream-chain/core');
  const { parser } = await import('stream-json/core/parser.js');
  const items = new RowLines(options);
  const decoder = new TextDecoder('utf-8', { fatal: true });
  // RowLines limits the depth.
  const feed = gen(parser({ packValues: false, jsonStreaming: true, maxDepth: Infinity }), (token: Token) => {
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
        isCut ? 'the JSON is cut short in this item' : `invalid JSON at or after this item: ${messageOf(error)}`,
      );
    }
  };
  try {
    for await (const chunk of toChunks(source)) {
      // The parser drops the tokens of a piece that it fails in, so pieces end where items may.
      for (const piece of decoder.decode(chunk, { stream: true }).split(/(?<=\}[,\n])/)) await push(piece);
      yield items.take();
    }
    await push(decoder.decode());
    await push(none);
    if (options.jsonPath && !items.surroundings.hasFoundPath)
      throw new InputFault(`the JSON has nothing at ${option('jsonPath', options.jsonPath)}`);
  } catch (error) {
    yield items.take();
    throw codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? new InputFault(notUtf8()) : error;
  }
  yield items.take();
}
