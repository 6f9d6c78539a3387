// A row group, or a whole file that cannot be cut, is one task. The thread that maps it reads it as smaller blocks.

import { DataError } from '../../support/errors.js';
import type { Format, FormatOptions, InputFormatName } from '../format.js';
import type { Block, RowGroup } from './block.js';
import { InputFault } from './byte-source.js';
import { sourceOfFile } from './file-range.js';
import { readOptions } from './options.js';
import { TextInput } from './text-input.js';

const LONGEST_STRETCH = 32_768;

/** `paths` are the columns in use. */
export async function* stretchesOf(block: Block, group: RowGroup, paths: readonly string[]): AsyncGenerator<Block> {
  const source = await (await import('./parquet/row-group.js')).RowGroupReader.open(group);
  try {
    let { preamble } = block;
    let start = 0;
    do {
      const inner = { ...block, rowGroup: undefined, offset: block.offset + start, preamble };
      let end = Math.min(start + LONGEST_STRETCH, group.rows);
      try {
        for (const path of start < end ? paths : []) end = Math.min(end, source.runAt(path, start).end);
      } catch (error) {
        throw error instanceof InputFault ? new DataError(error.message, { file: block.file }) : error;
      }
      yield { ...inner, stretch: { source, start, end } };
      [start, preamble] = [end, undefined];
    } while (start < group.rows);
  } finally {
    source.close();
  }
}

export async function* cutsOfFile(
  block: Block,
  format: Format,
  run: FormatOptions & { inputFormat?: InputFormatName | undefined },
  size: number,
): AsyncGenerator<Block> {
  const { number, input, file, fileNumber, wholeFile } = block;
  const text = new TextInput(sourceOfFile(wholeFile!), file);
  try {
    const head = await text.open(format, readOptions(format.options, run), run.inputFormat);
    for await (const cut of text.cuts(head, size)) yield { ...cut, number, input, file, fileNumber };
  } finally {
    await text.close();
  }
}
