// An output directory is written under a hidden name beside its place, and appears by one rename.
// Each run has a staging directory of its own, so two runs cannot mix.

import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, RunError } from '../support/errors.js';
import { cleanUpOnExit } from '../support/exit-guard.js';
import { sweep } from '../support/files.js';
import type { Scope } from '../support/scope.js';
import { newOwner, noOwner, ownedDirectories } from './owner.js';
import { syncDirectory } from './syncer.js';

const PARTS = 'parts';
const OLD = 'old';
const LONGEST_STEM = 40;

function prefixOf(target: string): string {
  const name = basename(target);
  // A long name is cut to leave room for the owner. Its sum keeps it apart from others.
  const sum = Buffer.from(name).reduce((hash, byte) => (Math.imul(hash, 31) + byte) >>> 0, 0);
  return `.${name.length > LONGEST_STEM ? `${name.slice(0, LONGEST_STEM).toWellFormed()}${sum}` : name}.mrstream-`;
}

/** Throws where that cannot be told, because kept runs are removed on its word. */
export function hasStaging(target: string): boolean {
  const [parent, prefix] = [dirname(target), prefixOf(target)];
  return existsSync(parent) && readdirSync(parent).some((name) => name.startsWith(prefix));
}

function stagingsOf(target: string): ReturnType<typeof ownedDirectories> {
  return ownedDirectories(dirname(target), prefixOf(target));
}

/** Between the two renames of an overwrite, the old result exists only in the staging directory. */
function restoreOld(root: string, target: string): void {
  if (existsSync(join(root, OLD)) && existsSync(join(root, PARTS)) && !existsSync(target))
    renameSync(join(root, OLD), target);
}

export class Staging {
  readonly root: string;
  readonly parts: string;
  /** Whether it is to stay if the run is cut off. */
  isWorthKeeping = false;
  private isMade = false;
  private readonly arm: () => void;

  /** With `takesOver`, what an earlier run left becomes this one's. Otherwise it is swept. `target` is a true path. */
  constructor(
    private readonly target: string,
    private readonly shown: string,
    takesOver: boolean,
    scope: Scope,
  ) {
    this.root = this.pathFor(newOwner());
    this.parts = join(this.root, PARTS);
    this.arm = cleanUpOnExit(scope, () => this.leave());
    for (const { path, pid, state } of stagingsOf(target)) {
      if (state === 'alive') throw new RunError(`another run (process ${pid}) is writing ${shown}`);
      if (state === 'elsewhere' && !takesOver) continue;
      restoreOld(path, target);
      // One that has no parts was cut off before it began, or after its commit.
      if (takesOver && !this.isMade && existsSync(join(path, PARTS))) this.takeOver(path);
      else if (state === 'gone') sweep(path);
    }
  }

  /** Fails early where `make` would fail late. */
  checkWritable(): void {
    let parent = dirname(this.target);
    while (!existsSync(parent)) parent = dirname(parent);
    accessSync(parent, constants.W_OK);
  }

  make(): void {
    if (this.isMade) return;
    this.arm();
    mkdirSync(dirname(this.root), { recursive: true });
    mkdirSync(this.root, { mode: 0o700 });
    this.isMade = true;
    mkdirSync(this.parts);
  }

  /** Empties it. */
  clear(): void {
    rmSync(this.root, { recursive: true, force: true });
    [this.isMade, this.isWorthKeeping] = [false, false];
  }

  commit(replacesOld: boolean): void {
    const { root, parts, target } = this;
    if (replacesOld) {
      chmodSync(parts, statSync(target).mode & 0o7777);
      renameSync(target, join(root, OLD));
    }
    try {
      renameSync(parts, target);
      try {
        syncDirectory(dirname(target));
      } catch (error) {
        renameSync(target, parts);
        throw error;
      }
    } catch (error) {
      restoreOld(root, target);
      if (codeOf(error) !== 'ENOTEMPTY' && codeOf(error) !== 'EEXIST') throw error;
      throw new RunError(`another run wrote ${this.shown} first`);
    }
    this.isWorthKeeping = false;
  }

  private pathFor(owner: string): string {
    return join(dirname(this.target), prefixOf(this.target) + owner);
  }

  private takeOver(path: string): void {
    this.arm();
    renameSync(path, this.root);
    [this.isMade, this.isWorthKeeping] = [true, true];
  }

  private leave(): void {
    if (!this.isMade) return;
    this.isMade = false;
    restoreOld(this.root, this.target);
    if (this.isWorthKeeping) renameSync(this.root, this.pathFor(noOwner()));
    else sweep(this.root);
  }
}
