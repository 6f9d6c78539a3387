// What a run refuses to write over.

import { fstatSync, lstatSync, readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { codeOf, fileFailure, UsageError } from '../support/errors.js';
import { option, optionName } from '../support/option-names.js';
import { STDIN } from './file-source.js';

const OWN_FILE = /^(?:_SUCCESS|part-[rm]-\d{5,}(?:\.gz|\.parquet)?)$/;

/** The path with its links followed, whether or not it exists yet. */
export function truePath(path: string): string {
  try {
    return realpathSync(path);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw fileFailure(`use ${path}`, error);
    return join(truePath(dirname(resolve(path))), basename(resolve(path)));
  }
}

function statsOf(path: string): Stats | undefined {
  try {
    return path === STDIN ? fstatSync(0) : statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    throw fileFailure(`use ${path}`, error);
  }
}

function identityOf(path: string): string | undefined {
  const stats = statsOf(path);
  return stats?.isFile() ? `${stats.dev} ${stats.ino}` : undefined;
}

function checkContents(directory: string, shown: string, inputs: Map<string | undefined, string>): void {
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    const path = join(directory, entry.name);
    const input = entry.isFile() ? inputs.get(identityOf(path)) : undefined;
    if (input !== undefined) throw new UsageError(`${optionName('overwrite')}: ${shown} holds the input ${input}`);
    if (entry.isDirectory() && entry.name.includes('=')) checkContents(path, join(shown, entry.name), inputs);
    else if (!entry.isFile() || !OWN_FILE.test(entry.name)) {
      throw new UsageError(`${optionName('overwrite')}: ${shown} holds ${entry.name}, which mrstream did not write`);
    }
  }
}

/** Says whether there is an old result to replace. `directory` is a true path, and `shown` is as the user gave it. */
export function checkOutputDirectory(
  directory: string,
  shown: string,
  overwrite: boolean,
  inputs: readonly string[],
): boolean {
  try {
    const stats = lstatSync(directory, { throwIfNoEntry: false });
    if (!stats) return false;
    if (!stats.isDirectory()) throw new UsageError(`${optionName('output')}: ${shown} exists, and is not a directory`);
    if (!overwrite)
      throw new UsageError(
        `${optionName('output')}: ${shown} exists already; add ${option('overwrite')} to replace it`,
      );
    if (`${process.cwd()}${sep}`.startsWith(directory + sep))
      throw new UsageError(`${optionName('overwrite')}: ${shown} holds the current directory`);
    if (stats.dev !== statSync(dirname(directory)).dev)
      throw new UsageError(
        `${optionName('overwrite')}: ${shown} is a mount point, which cannot be replaced; name a directory inside it`,
      );
    checkContents(directory, shown, new Map(inputs.map((path) => [identityOf(path) ?? '', path])));
    return true;
  } catch (error) {
    throw fileFailure(`use ${shown}`, error);
  }
}

/** `written` has the files that a run writes beside its output, by the flags that name them. */
export function checkSideOutputs(
  written: Record<string, string | undefined>,
  read: readonly string[],
  directory: string | undefined,
): void {
  const taken = new Map<string, string>();
  for (const [flag, path] of Object.entries(written)) {
    if (path === undefined || path.startsWith('/dev/')) continue;
    const [identity, place] = [identityOf(path), truePath(path)];
    if (identity && read.some((input) => identityOf(input) === identity))
      throw new UsageError(`${flag}: ${path} is an input of this run`);
    if (directory && place.startsWith(directory + sep))
      throw new UsageError(`${flag}: ${path} must be outside the output directory`);
    if (statsOf(place)?.isDirectory()) throw new UsageError(`${flag}: ${path} is a directory`);
    if (taken.has(place)) throw new UsageError(`${flag} and ${taken.get(place)} name the same file`);
    if (!statsOf(dirname(place))) throw new UsageError(`${flag}: there is no directory ${dirname(path)}`);
    taken.set(place, flag);
  }
}
