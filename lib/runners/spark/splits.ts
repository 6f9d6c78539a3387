// The tasks that read a file: what its head says, whether a split ends cleanly, and a split's blocks.

import { recycle } from '../../bytes/pool.js';
import { MB } from '../../bytes/size.js';
import type { Format } from '../../formats/format.js';
import type { Block } from '../../formats/input/block.js';
import { lastRecordEnd } from '../../formats/input/boundary.js';
import type { ByteSource } from '../../formats/input/byte-source.js';
import type { SeekableFile } from '../../formats/input/file-range.js';
import { separatorsOf } from '../../formats/input/indexed-text.js';
import type { Head } from '../../formats/input/layout.js';
import { readOptions } from '../../formats/input/options.js';
import { TextInput } from '../../formats/input/text-input.js';
import type { Piece, SplitOptions } from '../../stages/split.js';
import { textPieces } from '../../stages/split.js';
import type { SparkFile } from './protocol.js';

export interface Split {
  file: SparkFile;
  start: number;
  end: number;
  source: ByteSource;
  /** Set for what may be a Parquet file. `source` then has all of it. */
  seekable: SeekableFile | undefined;
  format: Format;
  options: SplitOptions;
}

export async function probe({
  file,
  source,
  seekable,
  format,
  options,
}: Split): Promise<{ head: Head; isSplittable: boolean }> {
  const text = new TextInput(source, file.name);
  const read = readOptions(format.options, options);
  const { rowGroups, ...head } = await text.open(format, read, options.inputFormat, seekable);
  // A file that has to be fetched whole is one task.
  return { head: { ...head, size: text.offset }, isSplittable: rowGroups ? file.isLocal : text.isPlain && !seekable };
}

function cutsOf({ file, source, start }: Split, size: number): ReturnType<TextInput['cuts']> {
  const head = file.head!;
  const isFirst = start === head.size;
  return new TextInput(source, file.name).cuts(
    { layout: head.layout, size: 0, lines: isFirst ? head.lines : 0, titles: isFirst ? head.titles : 0 },
    size,
  );
}

/** Whether a split that starts outside quotes ends outside them. If all of a file's do, its cuts are all right. */
export async function endsCleanly(split: Split): Promise<boolean> {
  let isClean = true;
  for await (const { bytes, layout } of cutsOf(split, MB)) {
    isClean = bytes !== undefined && lastRecordEnd(bytes as Buffer, separatorsOf(layout!.table)) === bytes.length;
    if (bytes) recycle(bytes.buffer);
  }
  return isClean;
}

/** All are numbered 0: one thread sees them in order, and the shuffle keeps the order of the tasks. */
export async function* blocksOf(split: Split, size: number): AsyncGenerator<Block> {
  const { file, start, end, source, seekable, format, options } = split;
  const place = { number: 0, input: file.input, file: file.name, fileNumber: file.number };
  const pieces: AsyncIterable<Piece> =
    file.head && !seekable
      ? cutsOf(split, size)
      : textPieces(new TextInput(source, file.name), format, options, size, { seekable });
  for await (const piece of pieces) {
    if (!piece.rowGroups) yield { ...piece, ...place, offset: start + piece.offset };
    else {
      // A row group belongs to the split that it starts in.
      const first = piece.rowGroups[0]!.chunks[0]?.start ?? 0;
      if (first >= start && first < end) yield { ...piece, ...place, preamble: { lines: piece.offset, titles: 0 } };
    }
  }
}
