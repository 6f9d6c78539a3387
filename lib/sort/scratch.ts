// A private directory for one run's files, which any of its threads may use. It is made when it is first needed.

import { mkdirSync, openSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { randomWord } from '../support/chance.js';
import { codeOf, DamageError, fileFailure, RunError } from '../support/errors.js';
import { readFully, sweep, withDescriptor, writeFully } from '../support/files.js';
import { option } from '../support/option-names.js';

const REMOVED = 1;

/** Plain data, because it travels to workers. */
export interface ScratchPlace {
  path: string;
  state: Int32Array;
}

export function scratchPlace(path: string): ScratchPlace {
  return { path, state: new Int32Array(new SharedArrayBuffer(4)) };
}

/** Removes the directory. Threads that are still running cannot make it again. */
export function removeScratch({ path, state }: ScratchPlace): void {
  Atomics.store(state, 0, REMOVED);
  sweep(path);
}

export function damaged(path: string): RunError {
  return new DamageError(`the scratch file ${path} is cut short or corrupted`);
}

function removalFailure(path: string, error: unknown): unknown {
  return fileFailure(`remove the scratch file ${path}`, error);
}

/** Files are open only during a call, so that any number of them needs one descriptor. */
export class Scratch {
  private isMade = false;

  /** `beforeUse` is called before this thread first touches the disk. */
  constructor(
    private readonly place: ScratchPlace,
    private readonly beforeUse: () => void = () => {},
  ) {}

  newPath(): string {
    return join(this.place.path, `${randomWord()}-${randomWord()}`);
  }

  append(path: string, bytes: Uint8Array): void {
    try {
      this.ensureDirectory();
      withDescriptor(openSync(path, 'a', 0o600), (descriptor) => writeFully(descriptor, bytes));
    } catch (error) {
      throw fileFailure(
        `write scratch files in ${dirname(this.place.path)}`,
        error,
        `Choose another place with ${option('tmpDir')}`,
      );
    }
  }

  /** Fills `into` from `position` on. */
  read(path: string, position: number, into: Uint8Array): void {
    try {
      if (!withDescriptor(openSync(path, 'r'), (descriptor) => readFully(descriptor, into, position)))
        throw damaged(path);
    } catch (error) {
      throw fileFailure(`read the scratch file ${path}`, error);
    }
  }

  remove(path: string): void {
    try {
      rmSync(path, { force: true });
    } catch (error) {
      throw removalFailure(path, error);
    }
  }

  /** Side by side, because the system takes about a tenth of a second to free each gigabyte. */
  async removeAll(paths: readonly string[]): Promise<void> {
    const remove = (path: string): Promise<void> =>
      rm(path, { force: true }).catch((error) => Promise.reject(removalFailure(path, error)));
    await Promise.all(paths.map(remove));
  }

  private ensureDirectory(): void {
    const { path, state } = this.place;
    if (Atomics.load(state, 0) === REMOVED) throw new RunError('the run has ended');
    if (this.isMade) return;
    this.beforeUse();
    try {
      mkdirSync(path, { mode: 0o700 });
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
    this.isMade = true;
    if (Atomics.load(state, 0) === REMOVED) removeScratch(this.place);
  }
}
