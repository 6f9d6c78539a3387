// Cuts inputs into numbered blocks of whole records.

import type { Format, FormatOptions, InputFormatName } from '../formats/format.js';
import { type Block, rowsIn } from '../formats/input/block.js';
import type { ByteSource } from '../formats/input/byte-source.js';
import { offsetOf, type SeekableFile } from '../formats/input/file-range.js';
import type { Head } from '../formats/input/layout.js';
import { readOptions } from '../formats/input/options.js';
import { TextInput } from '../formats/input/text-input.js';
import type { Step } from '../job/job.js';
import type { StageHost } from './host.js';
import { hostedStage } from './host.js';
import { inLanes } from './lanes.js';
import type { Stage } from './stage.js';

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

  /** Whether all its bytes are there already, so that no row has to wait for another. */
  isWhole?: boolean;
  /** Set for a regular file that has a path. With a `start`, the source is only its lines from there on. */
  seekable?: SeekableFile | undefined;
  /** Set where the threads may read a file themselves. */
  ranges?:
    | {
        /** For a plain file. */
        blockSize: number;
        /** How many bytes of a Parquet file may make one block, if its row groups are smaller. */
        rowGroupsSize: number;
        /** A file that cannot be cut is left whole to one thread, if it is no larger than this. */
        largestWhole: number;
      }
    | undefined;
  /** Hears how far a file has been dealt out, where its bytes are not read through `open`. */
  onReach?: ((offset: number) => void) | undefined;
  /** Awaited before more than a megabyte of one record is read through `open`. */
  beforeLarge?: (() => Promise<void>) | undefined;
}

/** A file of fewer blocks than this is read by the thread that splits it. */
const FEWEST_RANGES = 2;

export type Piece = Omit<Block, 'number' | 'input' | 'file' | 'fileNumber'>;

async function* objectPieces(arrays: AsyncIterable<unknown[]>): AsyncGenerator<Piece> {
  let offset = 0;
  for await (const objects of arrays) {
    yield { offset, objects, preamble: offset === 0 ? { lines: 0, titles: 0 } : undefined };
    offset += objects.length;
  }
}

/** A piece takes more row groups while they lie within `size` bytes. */
function* rowGroupPieces(
  { layout, rowGroups: all = [] }: Head,
  size: number,
  onReach: Source['onReach'],
): Generator<Piece> {
  const endOf = (index: number): number =>
    index === all.length - 1 ? all[index]!.end : (all[index]!.chunks.at(-1)?.end ?? 0);
  for (let first = 0, offset = 0, reached = 0; first < all.length; ) {
    let next = first + 1;
    while (size > 0 && next < all.length && endOf(next) - reached <= size) next++;
    const rowGroups = all.slice(first, next);
    yield { offset, layout, rowGroups, preamble: first === 0 ? { lines: 0, titles: 0 } : undefined };
    [first, offset, reached] = [next, offset + rowsIn(rowGroups), endOf(next - 1)];
    onReach?.(reached);
  }
}

export async function* textPieces(
  text: TextInput,
  format: Format,
  run: SplitOptions,
  size: number,
  { seekable, ranges, onReach, beforeLarge }: Partial<Source> = {},
): AsyncGenerator<Piece> {
  try {
    const options = readOptions(format.options, run);
    const head = await text.open(format, options, run.inputFormat, seekable);
    if (head.rowGroups) return yield* rowGroupPieces(head, ranges?.rowGroupsSize ?? 0, onReach);
    if (seekable && ranges && !text.isPlain && seekable.end <= ranges.largestWhole) {
      yield { offset: 0, layout: head.layout, wholeFile: seekable };
      return onReach?.(seekable.end);
    }
    if (
      !seekable ||
      !ranges ||
      !text.isPlain ||
      seekable.end - (seekable.start ?? 0) < text.offset + FEWEST_RANGES * size
    )
      return yield* text.cuts(head, size, beforeLarge);
    for (const piece of text.ranges(head, { ...seekable, blockSize: ranges.blockSize })) {
      yield piece;
      onReach?.(offsetOf(piece.range!, piece.range!.index + 1));
    }
  } finally {
    await text.close();
  }
}

/** One source is open at a time. */
export async function* splitting(
  { inputs, reducers }: Step,
  sources: AsyncIterable<Source> | Iterable<Source>,
  options: SplitOptions,
  size: number,
): AsyncGenerator<Block> {
  let number = 0;
  let fileNumber = 0;
  for await (const { input, file, open, ...more } of sources) {
    const opened = await open();
    const pieces =
      Symbol.asyncIterator in opened
        ? objectPieces(opened)
        : textPieces(
            new TextInput(opened, file, reducers === 0 && !more.isWhole),
            inputs[input]!.format,
            options,
            size,
            more,
          );
    for await (const piece of pieces) yield { ...piece, number: number++, input, file, fileNumber };
    fileNumber++;
  }
}

/** Why the inputs could not be split any further. It travels behind the blocks, one of which may hold an earlier fault. */
export class SplitFailure {
  constructor(readonly error: unknown) {}
}

export async function* blocksUntilFailure(items: AsyncIterable<Block | SplitFailure>): AsyncGenerator<Block> {
  for await (const item of items) {
    if (item instanceof SplitFailure) throw item.error;
    yield item;
  }
}

/** Sources in, blocks of about `size` bytes out. With `lanes`, that many sources are read at once. */
export function splitStage(host: StageHost, options: SplitOptions, size: number, lanes?: number): Stage {
  return hostedStage<Source, Block | SplitFailure>(host, async function* ({ step }, sources) {
    try {
      yield* lanes
        ? inLanes(sources, lanes, (source) => splitting(step, [source], options, size))
        : splitting(step, sources, options, size);
    } catch (error) {
      yield new SplitFailure(error);
    }
  });
}
