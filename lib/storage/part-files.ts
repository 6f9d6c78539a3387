// Writes part files into a directory that nobody else looks at yet.

import { closeSync, mkdirSync, openSync, readdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { asBuffer, LARGEST_POOLED, recycle, takeJoined } from '../bytes/pool.js';
import { KB } from '../bytes/size.js';
import type { Framing } from '../formats/output/framing.js';
import type { Output } from '../formats/output/output-buffer.js';
import type { ParquetOptions } from '../formats/output/parquet/parquet-files.js';
import type { NewFraming } from '../stages/sink.js';
import { RunError } from '../support/errors.js';
import { withDescriptor, writeFully } from '../support/files.js';
import { yieldToEventLoop } from '../support/gate.js';
import { option } from '../support/option-names.js';
import { GzipWriter } from './gzip-writer.js';
import { parquetConverter } from './parquet-output.js';
import { Syncer, syncDirectory, syncPath } from './syncer.js';

const MOST_FILES = 100_000;
/** The framing of any further file is made again each time that it is needed. */
const MOST_FRAMINGS = 1000;
/** A checkpoint lists every part, so one is worth taking only after about this much work for each. */
const COMPRESSED_PER_CHECKPOINT = 4 * KB;

export interface PartStyle {
  /** `r` for reducers' parts and `m` for mappers'. */
  kind: 'r' | 'm';
  partitions: number;
  /** Whether records go into folders, in which case there are no empty parts. */
  hasFolders: boolean;
  gzip: boolean;
  /** Set where the records are staged rows, which become Parquet. */
  parquet?: ParquetOptions | undefined;
}

interface Part {
  size: number;
  /** The columns of its records. */
  names: readonly string[] | undefined;
  /** Once it has been ended and compressed, the file that replaces it. */
  packed?: { extension: '.gz' | '.parquet'; size: number };
}

/** By their paths in the directory, less any extension. Plain data, so that a run can be resumed. */
export type Parts = Map<string, Part>;

export interface SealListener {
  advance(bytes: number): void;
  /** Called when the parts could be resumed from. */
  checkpoint: (() => void) | undefined;
}

function partName(kind: PartStyle['kind'], partition: number): string {
  return `part-${kind}-${String(partition).padStart(5, '0')}`;
}

function sizeAt(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? -1;
}

/** Takes the files back to their sizes at a checkpoint. Gives false if one has less than that. */
export function rewindParts(directory: string, parts: Parts): boolean {
  const sizes = new Map(
    [...parts].map(([name, { size, packed }]) => (packed ? [name + packed.extension, packed.size] : [name, size])),
  );
  if ([...sizes].some(([name, size]) => sizeAt(join(directory, name)) < size)) return false;
  for (const name of readdirSync(directory, { recursive: true, encoding: 'utf8' })) {
    const [path, size] = [join(directory, name), sizes.get(name)];
    if (size !== undefined) truncateSync(path, size);
    else if (statSync(path).isFile()) rmSync(path);
  }
  return true;
}

export class PartFiles {
  readonly syncer: Syncer;
  private readonly framings = new Map<string, Framing>();
  private readonly gzip: GzipWriter | undefined;

  /** `parts` has the files that are there already, and follows what is written. */
  constructor(
    private readonly directory: string,
    private readonly style: PartStyle,
    private readonly newFraming: NewFraming,
    private readonly parts: Parts,
    private readonly signal: AbortSignal,
  ) {
    this.syncer = new Syncer(directory);
    this.gzip = style.gzip && !style.parquet ? new GzipWriter(signal) : undefined;
  }

  /** What is left for `seal` to go through. */
  get unsealedSize(): number {
    const left = ([name, { size, packed }]: [string, Part]): number =>
      packed ? 0 : size - (this.gzip?.sizeTaken(join(this.directory, name)) ?? 0);
    return [...this.parts].reduce((total, part) => total + left(part), 0);
  }

  async write({ spans, bytes, names }: Output): Promise<void> {
    const all = asBuffer(bytes!);
    const byFile = new Map<string, number[]>();
    for (const [index, { partition, folder }] of spans.entries()) {
      const name = join(folder, partName(this.style.kind, partition));
      const indexes = byFile.get(name);
      if (indexes) indexes.push(index);
      else byFile.set(name, [index]);
    }
    for (const [name, indexes] of byFile) {
      const framing = this.framingOf(name);
      const pieces = indexes.flatMap((index) =>
        framing.around(all.subarray(spans[index - 1]?.end ?? 0, spans[index]!.end), names),
      );
      await this.appendPieces(name, pieces, names);
      // One output may go to thousands of files.
      await yieldToEventLoop();
      this.signal.throwIfAborted();
    }
  }

  /** Ends every file, adds `_SUCCESS`, and has it all reach the disk. */
  async seal(listener: SealListener): Promise<void> {
    const { kind, partitions, hasFolders, parquet } = this.style;
    const names = hasFolders
      ? [...this.parts.keys()]
      : Array.from({ length: partitions }, (_, partition) => partName(kind, partition));
    await this.syncer.pending;
    if (parquet) await this.convertAll(names, parquet, listener);
    else await (this.gzip ? this.compressAll(names, this.gzip, listener) : this.syncAll(names, listener));
    closeSync(openSync(join(this.directory, '_SUCCESS'), 'w'));
    const folders = new Set(['.']);
    for (const name of names)
      for (let folder = dirname(name); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
    for (const folder of folders) {
      syncDirectory(join(this.directory, folder));
      await yieldToEventLoop();
    }
  }

  private async appendPieces(
    name: string,
    pieces: readonly Buffer[],
    names: readonly string[] | undefined,
  ): Promise<void> {
    const added = pieces.reduce((total, piece) => total + piece.length, 0);
    // One write is faster than many, but not worth a copy of a large record.
    const joined = pieces.length > 1 && added <= LARGEST_POOLED ? takeJoined(pieces) : undefined;
    for (const piece of joined ? [joined] : pieces) this.append(name, piece, names);
    if (joined) recycle(joined.buffer);
    await this.gzip?.grew(join(this.directory, name), this.parts.get(name)!.size);
    await this.syncer.wrote(name, added);
  }

  private async syncAll(names: readonly string[], { advance }: SealListener): Promise<void> {
    for (const name of names) {
      this.signal.throwIfAborted();
      const { size } = this.end(name);
      if (size > 0) syncPath(join(this.directory, name));
      advance(size);
      await yieldToEventLoop();
    }
  }

  private async compressAll(names: readonly string[], gzip: GzipWriter, listener: SealListener): Promise<void> {
    const todo = names.filter((name) => !this.parts.get(name)?.packed);
    const ended: string[] = [];
    let work = 0;
    for (const name of todo) {
      const { size } = this.end(name);
      await gzip.end(join(this.directory, name), size, listener.advance);
      ended.push(name);
      work += size;
      if (work < names.length * COMPRESSED_PER_CHECKPOINT && name !== todo.at(-1)) continue;
      await gzip.drain();
      await this.replace(ended.splice(0), '.gz', listener);
      work = 0;
    }
  }

  /** The schema depends on every part, so they are all replaced at once. */
  private async convertAll(names: readonly string[], options: ParquetOptions, listener: SealListener): Promise<void> {
    if (names.some((name) => this.parts.get(name)?.packed)) return;
    for (const name of names) this.end(name);
    const paths = names.map((name) => join(this.directory, name));
    const check = (): void => this.signal.throwIfAborted();
    const convert = await parquetConverter(paths, options, { advance: listener.advance, check });
    for (const path of paths) {
      check();
      const descriptor = openSync(`${path}.parquet`, 'w');
      try {
        for await (const bytes of convert(path)) writeFully(descriptor, bytes);
      } finally {
        closeSync(descriptor);
      }
    }
    await this.replace(names, '.parquet', listener);
  }

  /** A plain file stays until a checkpoint knows of the one that replaces it. */
  private async replace(
    names: readonly string[],
    extension: '.gz' | '.parquet',
    listener: SealListener,
  ): Promise<void> {
    for (const name of names) {
      this.signal.throwIfAborted();
      const path = join(this.directory, name + extension);
      syncPath(path);
      this.parts.get(name)!.packed = { extension, size: statSync(path).size };
      await yieldToEventLoop();
    }
    listener.checkpoint?.();
    for (const name of names) rmSync(join(this.directory, name));
  }

  private end(name: string): Part {
    const part = this.append(name, this.framingOf(name).closing());
    if (sizeAt(join(this.directory, name)) !== part.size)
      throw new RunError(`something else changed ${join(this.directory, name)} while it was being written`);
    return part;
  }

  private framingOf(name: string): Framing {
    let framing = this.framings.get(name);
    if (framing) return framing;
    const part = this.parts.get(name);
    framing = this.newFraming();
    // Its opening is in the file already, and later records must have the same columns.
    if (part) framing.around(Buffer.alloc(0), part.names);
    if (this.framings.size < MOST_FRAMINGS) this.framings.set(name, framing);
    return framing;
  }

  /** A file is open only during the call, so that any number of parts needs one descriptor. */
  private append(name: string, bytes: Buffer, names?: readonly string[]): Part {
    const path = join(this.directory, name);
    const part = this.parts.get(name) ?? { size: 0, names };
    if (this.style.hasFolders && !this.parts.has(name)) {
      if (this.parts.size === MOST_FILES)
        throw new RunError(
          `${option('outputBy')} would make more than 100,000 files; choose columns with fewer values`,
        );
      mkdirSync(dirname(path), { recursive: true });
    }
    withDescriptor(openSync(path, 'a'), (descriptor) => writeFully(descriptor, bytes));
    part.size += bytes.length;
    part.names ??= names;
    this.parts.set(name, part);
    return part;
  }
}
