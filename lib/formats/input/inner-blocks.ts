// Whole row groups, or a whole file that cannot be cut, are one task. The thread that maps it reads it as smaller blocks.

import { MB } from '../../bytes/size.js';
import { DataError } from '../../support/errors.js';
import type { Format, FormatOptions, InputFormatName } from '../format.js';
import type { Block, RowGroup, ValueRun } from './block.js';
import { InputFault } from './byte-source.js';
import { sourceOfFile } from './file-range.js';
import { readOptions } from './options.js';
import { TextInput } from './text-input.js';

/** The texts of a stretch have to fit a reader's room. Pages with no more text than this always do. */
export const SMALL_TEXTS = 2 * MB;
const ROWS_OF_LARGER_TEXTS = 32_768;

/** Node looks a module up again at each `import`. */
let reading: Promise<typeof import('./parquet/row-group.js')> | undefined;

/** A stretch lies within one page of each column. */
function stretchEnd(runs: readonly ValueRun[], start: number, rows: number): number {
  const textSize = runs.reduce((size, { vector }) => size + (vector?.texts?.bytes.length ?? 0), 0);
  const end = textSize > SMALL_TEXTS ? Math.min(start + ROWS_OF_LARGER_TEXTS, rows) : rows;
  return runs.reduce((least, run) => Math.min(least, run.end), end);
}

/** `paths` are the columns in use. */
export async function* stretchesOf(block: Block, group: RowGroup, paths: readonly string[]): AsyncGenerator<Block> {
  reading ??= import('./parquet/row-group.js');
  const source = await (await reading).RowGroupReader.open(group);
  try {
    let { preamble } = block;
    let start = 0;
    do {
      const inner = { ...block, offset: block.offset + start, preamble };
      let end: number;
      try {
        end = stretchEnd(start < group.rows ? paths.map((path) => source.runAt(path, start)) : [], start, group.rows);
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
