// Cuts inputs into numbered blocks of whole records.

import type { Block } from '../formats/block.js';
import type { ByteSource } from '../formats/byte-source.js';
import type { Format, FormatOptions, InputFormatName } from '../formats/format.js';
import { readOptions } from '../formats/options.js';
import { TextInput } from '../formats/text-input.js';

export interface SplitOptions extends FormatOptions {
  /** By default a file's extension says, and failing that the job. A job that reads lines reads any file as lines. */
  inputFormat?: InputFormatName | undefined;
}

/** Bytes, or arrays of a user's objects, for one of a job's inputs. */
export interface Source {
  /** Which of the job's inputs it belongs to. */
  input: number;
  file: string | undefined;
  open(): Promise<ByteSource | AsyncIterable<unknown[]>>;
}

type Piece = Omit<Block, 'number' | 'input' | 'file' | 'fileNumber'>;

async function* objectPieces(arrays: AsyncIterable<unknown[]>): AsyncGenerator<Piece> {
  let offset = 0;
  for await (const objects of arrays) {
    yield { offset, objects, preamble: offset === 0 ? { lines: 0, titles: 0 } : undefined };
    offset += objects.length;
  }
}

async function* textPieces(text: TextInput, format: Format, run: SplitOptions, size: number): AsyncGenerator<Piece> {
  try {
    const options = readOptions(format.options, run);
    await text.open(format, options, run.inputFormat);
    yield* text.cuts(text.head(format, options), size);
  } finally {
    await text.close();
  }
}

/** One source is open at a time. `formats` are those of the job's inputs. */
export async function* splitting(
  sources: readonly Source[],
  formats: readonly Format[],
  options: SplitOptions,
  size: number,
): AsyncGenerator<Block> {
  let number = 0;
  for (const [fileNumber, { input, file, open }] of sources.entries()) {
    const opened = await open();
    const pieces =
      Symbol.asyncIterator in opened
        ? objectPieces(opened)
        : textPieces(new TextInput(opened, file), formats[input]!, options, size);
    for await (const piece of pieces) yield { ...piece, number: number++, input, file, fileNumber };
  }
}
