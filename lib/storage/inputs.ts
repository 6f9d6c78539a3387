import { accessSync, constants, fstatSync, readdirSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ByteSource } from '../formats/input/byte-source.js';
import type { SeekableFile } from '../formats/input/file-range.js';
import type { Source } from '../stages/split.js';
import { fileFailure, RunError, UsageError } from '../support/errors.js';
import { nameOf, nativePath } from '../support/files.js';
import type { Scope } from '../support/scope.js';
import { compareText } from '../types/order.js';
import { openFile, STDIN } from './file-source.js';

/** Files and directories. */
export type Paths = string | URL | readonly (string | URL)[];

/** As in Hadoop, but for a folder such as `_id=7`, which holds data. */
const HIDDEN = /^\.|^_[^=]*$/;

/** Whole stats take a kilobyte, and there may be very many files. */
type FileStats = Pick<Stats, 'dev' | 'ino' | 'size' | 'mtimeMs' | 'ctimeMs'>;

export interface InputFile {
  /** Which of the job's inputs it belongs to. */
  input: number;
  path: string;
  /** Undefined for what is not a regular file. */
  stats: FileStats | undefined;
  /** Set where a pipe has been read before: gives its bytes from the start. */
  reopen?: () => ByteSource;
}

export function pathOf(path: string | URL): string {
  return path instanceof URL ? fileURLToPath(path) : path;
}

export function pathList(paths: Paths): string[] {
  return [paths].flat().map(pathOf);
}

function filesAt(path: string, input: number): InputFile[] {
  try {
    const isStdin = path === STDIN || path === '/dev/stdin';
    const stats = isStdin ? fstatSync(0) : statSync(nativePath(path));
    if (!isStdin) accessSync(nativePath(path), constants.R_OK);
    const { dev, ino, size, mtimeMs, ctimeMs } = stats;
    if (isStdin || !stats.isDirectory())
      return [
        {
          input,
          path: isStdin ? STDIN : path,
          stats: stats.isFile() ? { dev, ino, size, mtimeMs, ctimeMs } : undefined,
        },
      ];
    const names = readdirSync(nativePath(path), 'buffer')
      .map(nameOf)
      .filter((name) => !HIDDEN.test(name));
    return names.sort(compareText).flatMap((name) => filesAt(join(path, name), input));
  } catch (error) {
    throw fileFailure(`read ${path}`, error);
  }
}

/** `paths` has those of each of the job's inputs. Directories are listed in the order of their names. */
export function listFiles(paths: readonly (readonly string[])[], warnings: string[] = []): InputFile[] {
  const listed = (path: string, input: number): InputFile[] => {
    const found = filesAt(path, input);
    if (found.length === 0)
      warnings.push(`${path} holds no file to read; names that start with . or _ are passed over`);
    return found;
  };
  const files = paths.flatMap((ofInput, input) => ofInput.flatMap((path) => listed(path, input)));
  if (files.filter(({ path }) => path === STDIN).length > 1)
    throw new UsageError('standard input can be read only once');
  return files;
}

export function totalSize(files: readonly InputFile[]): number | undefined {
  return files.every(({ stats }) => stats) ? files.reduce((total, { stats }) => total + stats!.size, 0) : undefined;
}

export function seekableOf({ path, stats }: Pick<InputFile, 'path' | 'stats'>): SeekableFile | undefined {
  return stats && path !== STDIN ? { path, inode: stats.ino, end: stats.size } : undefined;
}

/** Whichever file is open when the scope ends is closed. */
export function fileSources(files: readonly InputFile[], scope: Scope): Source[] {
  let current: ByteSource | undefined;
  scope.defer(() => current?.close());
  return files.map(({ input, path, stats, reopen }) => ({
    input,
    file: path === STDIN ? undefined : path,
    isWhole: stats !== undefined,
    seekable: seekableOf({ path, stats }),
    async open() {
      scope.check();
      current = reopen?.() ?? (await openFile(path, stats?.size));
      return current;
    },
  }));
}

function statsNow(path: string): Stats | undefined {
  try {
    return path === STDIN ? fstatSync(0) : statSync(nativePath(path), { throwIfNoEntry: false });
  } catch (error) {
    throw fileFailure(`read ${path}`, error);
  }
}

/** Throws if a file has been written to since it was listed, unless it has grown, as a log does. */
export function checkUnchanged(files: readonly InputFile[]): void {
  for (const { path, stats } of files) {
    const now = stats?.size && statsNow(path);
    if (now && now.ino === stats.ino && now.size <= stats.size && now.mtimeMs !== stats.mtimeMs)
      throw new RunError(`${path === STDIN ? 'standard input' : path} was changed while it was being read`);
  }
}
