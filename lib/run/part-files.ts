// Writes part files into a directory that nobody else looks at yet.

import {
  closeSync,
  createReadStream,
  createWriteStream,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { asBuffer } from '../bytes/pool.js';
import { MB } from '../bytes/size.js';
import { RunError } from '../errors.js';
import type { Framing } from '../formats/framing.js';
import type { Output } from '../formats/sinks.js';
import { withDescriptor, writeFully } from '../sort/scratch.js';
import { breathe } from '../stages/gate.js';
import type { NewFraming } from './destination.js';

const MOST_FILES = 100_000;

export interface PartStyle {
  /** `r` for reducers' parts and `m` for mappers'. */
  kind: 'r' | 'm';
  /** Whether records go into folders, in which case there are no empty parts. */
  hasFolders: boolean;
  gzip: boolean;
}

/** Each file's size. Plain data, so that a run can be resumed. */
export type PartSizes = Map<string, number>;

export function partName(kind: PartStyle['kind'], partition: number): string {
  return `part-${kind}-${String(partition).padStart(5, '0')}`;
}

export function syncPath(path: string): void {
  withDescriptor(openSync(path, 'r'), fsyncSync);
}

/** Takes the files back to their sizes at a checkpoint. Gives false if one has less than that. */
export function rewindParts(directory: string, sizes: PartSizes): boolean {
  const isWhole = [...sizes].every(
    ([name, size]) => (statSync(join(directory, name), { throwIfNoEntry: false })?.size ?? -1) >= size,
  );
  if (!isWhole) return false;
  for (const name of readdirSync(directory, { recursive: true, encoding: 'utf8' })) {
    const [path, size] = [join(directory, name), sizes.get(name)];
    if (size !== undefined) truncateSync(path, size);
    else if (statSync(path).isFile()) rmSync(path);
  }
  return true;
}

export class PartFiles {
  private readonly framings = new Map<string, Framing>();

  constructor(
    private readonly directory: string,
    private readonly style: PartStyle,
    private readonly newFraming: NewFraming,
    private readonly sizes: PartSizes,
  ) {}

  write({ spans, bytes, names }: Output): void {
    const all = asBuffer(bytes!);
    const byFile = new Map<string, Buffer[]>();
    let start = 0;
    for (const { partition, folder, end } of spans) {
      const name = join(folder, partName(this.style.kind, partition));
      const pieces = byFile.get(name) ?? [];
      byFile.set(name, pieces);
      pieces.push(...this.framingOf(name).around(all.subarray(start, end), names));
      start = end;
    }
    for (const [name, pieces] of byFile) this.append(name, pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces));
  }

  /** Ends every file, adds `_SUCCESS`, and has it all reach the disk. */
  async seal(parts: number, advance: (bytes: number) => void): Promise<void> {
    const { kind, hasFolders, gzip } = this.style;
    const names = hasFolders
      ? [...this.sizes.keys()]
      : Array.from({ length: parts }, (_, partition) => partName(kind, partition));
    for (const name of names) {
      this.append(name, this.framingOf(name).closing());
      const path = join(this.directory, name);
      if (gzip) await compress(path);
      if (gzip || this.sizes.get(name)! > 0) syncPath(gzip ? `${path}.gz` : path);
      advance(this.sizes.get(name)!);
      await breathe();
    }
    closeSync(openSync(join(this.directory, '_SUCCESS'), 'w'));
    const folders = new Set(['.']);
    for (const name of names)
      for (let folder = dirname(name); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
    for (const folder of folders) syncPath(join(this.directory, folder));
  }

  private framingOf(name: string): Framing {
    let framing = this.framings.get(name);
    if (framing) return framing;
    if (this.framings.size === MOST_FILES)
      throw new RunError('--output-by would make more than 100,000 files; choose columns with fewer values');
    framing = this.newFraming();
    if (this.sizes.has(name)) framing.continue();
    this.framings.set(name, framing);
    return framing;
  }

  /** A file is open only during the call, so that any number of parts needs one descriptor. */
  private append(name: string, bytes: Buffer): void {
    const path = join(this.directory, name);
    const size = this.sizes.get(name);
    if (size === undefined && this.style.hasFolders) mkdirSync(dirname(path), { recursive: true });
    withDescriptor(openSync(path, 'a'), (descriptor) => writeFully(descriptor, bytes));
    this.sizes.set(name, (size ?? 0) + bytes.length);
  }
}

/** Compressing whole files makes their bytes the same however the records arrived. */
async function compress(path: string): Promise<void> {
  const { createGzip } = await import('node:zlib');
  await pipeline(
    createReadStream(path, { highWaterMark: MB }),
    createGzip({ chunkSize: MB / 4 }),
    createWriteStream(`${path}.gz`),
  );
  rmSync(path);
}
