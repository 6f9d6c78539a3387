import { accessSync, constants, fstatSync, readdirSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fileFailure, show, UsageError } from '../errors.js';
import type { ByteSource } from '../formats/byte-source.js';
import type { Job } from '../job/job.js';
import type { Scope } from '../stages/scope.js';
import type { Source } from '../stages/split.js';
import { compareText } from '../types/order.js';
import { openFile, STDIN } from './file-source.js';
import type { Paths } from './options.js';

export interface InputFile {
  /** Which of the job's inputs it belongs to. */
  input: number;
  path: string;
  /** Undefined for what is not a regular file. */
  stats: Stats | undefined;
  /** Set where the file has been opened already, to look at its head. */
  opened?: ByteSource;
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
    const stats = isStdin ? fstatSync(0) : statSync(path);
    if (!isStdin) accessSync(path, constants.R_OK);
    if (isStdin || !stats.isDirectory())
      return [{ input, path: isStdin ? STDIN : path, stats: stats.isFile() ? stats : undefined }];
    const names = readdirSync(path).filter((name) => !/^[_.]/.test(name));
    return names.sort(compareText).flatMap((name) => filesAt(join(path, name), input));
  } catch (error) {
    throw fileFailure(`read ${path}`, error);
  }
}

/** `paths` has those of each of the job's inputs. Directories are listed in the order of their names. */
export function listFiles(paths: readonly (readonly string[])[]): InputFile[] {
  const files = paths.flatMap((ofInput, input) => ofInput.flatMap((path) => filesAt(path, input)));
  if (files.filter(({ path }) => path === STDIN).length > 1)
    throw new UsageError('standard input can be read only once');
  return files;
}

export function totalSize(files: readonly InputFile[]): number | undefined {
  return files.every(({ stats }) => stats) ? files.reduce((total, { stats }) => total + stats!.size, 0) : undefined;
}

export function counting(source: ByteSource, onRead: (count: number) => void): ByteSource {
  return {
    async read(into) {
      const count = await source.read(into);
      onRead(count);
      return count;
    },
    close: () => source.close(),
  };
}

/** Whichever file is open when the scope ends is closed. */
export function fileSources(files: readonly InputFile[], scope: Scope, onRead: (count: number) => void): Source[] {
  let current: ByteSource | undefined;
  scope.defer(() => current?.close());
  return files.map(({ input, path, stats, opened }) => ({
    input,
    file: path === STDIN ? undefined : path,
    async open() {
      scope.check();
      current = opened ?? (await openFile(path, stats?.size));
      return counting(current, onRead);
    },
  }));
}

export interface BoundInputs {
  /** For each of the first step's inputs; undefined where none were given. */
  paths: (string[] | undefined)[];
  sidePaths: Record<string, string[]>;
}

/** Sorts the named paths into those of a join and those of side inputs. */
export function bindInputs(
  job: Job,
  unnamed: string[] | undefined,
  named: Readonly<Record<string, Paths>>,
): BoundInputs {
  const joined = job.steps[0]!.inputs.map(({ name }) => name);
  const sides = job.steps.flatMap((step) => Object.keys(step.sideInputs));
  const known = [...joined.filter((name) => name !== undefined), ...sides];
  const unknown = Object.keys(named).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new UsageError(
      `--input: the job has no input named ${show(unknown)}${known.length > 0 ? `; it has ${known.join(', ')}` : ''}`,
    );
  }
  const paths = joined.map((name) =>
    name !== undefined && Object.hasOwn(named, name) ? pathList(named[name]!) : undefined,
  );
  const open = paths.filter((ofInput) => !ofInput).length;
  if (open > 1 || (open === 0 && unnamed)) {
    throw new UsageError(`this job joins ${joined.join(' and ')}; give each with --input NAME=PATH`);
  }
  const sideInputs = Object.entries(named).filter(([name]) => sides.includes(name));
  return {
    paths: paths.map((ofInput) => ofInput ?? unnamed),
    sidePaths: Object.fromEntries(sideInputs.map(([name, given]) => [name, pathList(given)])),
  };
}
