// Cuts a plain file among mappers, at line breaks.

import { LF } from '../../bytes/ascii.js';
import { KB } from '../../bytes/size.js';
import { lines } from '../../formats/format.js';
import type { ByteSource } from '../../formats/input/byte-source.js';
import { type SeekableFile, sourceOfFile } from '../../formats/input/file-range.js';
import { readOptions } from '../../formats/input/options.js';
import { TextInput } from '../../formats/input/text-input.js';
import type { Source, SplitOptions } from '../../stages/split.js';

export interface InputSplit {
  source: Source;
  start: number;
  /** Undefined for a pipe. */
  end: number | undefined;
}

async function isPlain(file: SeekableFile, options: SplitOptions): Promise<boolean> {
  const text = new TextInput(sourceOfFile(file), file.path);
  try {
    await text.open(lines(), readOptions({}, options), undefined);
    return text.isPlain;
  } finally {
    await text.close();
  }
}

/** Where the first line starts that does so at `position` or later. */
async function lineStart(file: SeekableFile, position: number): Promise<number> {
  let at = Math.min(position - 1, file.end);
  const [source, buffer] = [sourceOfFile({ ...file, start: at }), Buffer.allocUnsafeSlow(64 * KB)];
  try {
    while (true) {
      const chunk = buffer.subarray(0, await source.read(buffer));
      if (chunk.length === 0) return file.end;
      if (chunk.includes(LF)) return at + chunk.indexOf(LF) + 1;
      at += chunk.length;
    }
  } finally {
    await source.close();
  }
}

/** A short last split, or an odd one, would leave a core idle while the others finish. */
export function evenSize(fileSize: number, most: number): number {
  return fileSize <= most ? fileSize : Math.ceil(fileSize / (2 * Math.ceil(fileSize / most / 2)));
}

export async function* splitsOf(source: Source, size: number, options: SplitOptions): AsyncGenerator<InputSplit> {
  const { seekable } = source;
  if (!seekable || seekable.end <= size || !(await isPlain(seekable, options)))
    return yield { source, start: 0, end: seekable?.end };
  const even = evenSize(seekable.end, size);
  for (let [from, end] = [0, 0]; from < seekable.end; from = end) {
    end = await lineStart(seekable, from + even);
    const [start, part] = [from, { ...seekable, start: from, end }];
    // Nobody has counted the lines above it.
    const file = start === 0 ? source.file : `${source.file} (counting from byte ${start})`;
    const open = async (): Promise<ByteSource> => {
      source.onReach?.(part.end);
      return sourceOfFile(part);
    };
    yield { source: { input: 0, file, isWhole: true, seekable: part, open }, start, end };
  }
}
