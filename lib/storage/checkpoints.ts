// What lets a run be resumed: a checkpoint in its staging directory, and runs in a scratch directory that outlives it.
// This is scratch, not a stored format. Whatever cannot be read, or does not match, is thrown away.

import { createHash, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { Run } from '../sort/run-store.js';
import { removeScratch, Scratch, scratchPlace } from '../sort/scratch.js';
import { DamageError, fileFailure } from '../support/errors.js';
import { cleanUpOnExit } from '../support/exit-guard.js';
import { sweep } from '../support/files.js';
import { option } from '../support/option-names.js';
import type { Scope } from '../support/scope.js';
import type { OutputDirectory } from './directory-output.js';
import { ownDirectories } from './owner.js';
import { type Parts, rewindParts } from './part-files.js';
import { type KeptRejects, stillHolds } from './rejects.js';
import type { ScratchSpace } from './scratch-space.js';
import { hasStaging } from './staging.js';

const PREFIX = 'mrstream-kept-';
/** In a kept scratch directory, the file that names the output it is for. */
const OUTPUT_NOTE = 'output';
const DIGEST = 32;
const LONGEST_MAKING_MS = 60_000;
const DAMAGED = 'some of the kept work is gone or damaged';

/** All that the kept work depends on, by what a message calls each part. */
export type Fingerprint = Record<string, string>;

export interface Checkpoint<State> {
  state: State;
  /** The sorted runs that the state relies on. */
  runs: readonly Run[];
  /** The most that any step has skipped. */
  badRecords: number;
  parts: Parts;
  keptRejects: KeptRejects;
}

export interface CheckpointOptions {
  fingerprint: Fingerprint;
  tmpDir: string;
  /** The file of bad records, and how many of them the run allows. */
  rejects: string | undefined;
  mostBadRecords: number;
  onNotice: ((message: string) => void) | undefined;
}

interface Entry<State = unknown> extends Checkpoint<State> {
  fingerprint: Fingerprint;
  scratch: string;
}

function digestOf(bytes: Uint8Array): Buffer {
  return createHash('sha256').update(bytes).digest();
}

function makeKept(path: string, target: string): void {
  mkdirSync(path, { mode: 0o700 });
  writeFileSync(join(path, OUTPUT_NOTE), target, { mode: 0o600 });
}

/** Those written after the checkpoint. */
function removeStrayRuns({ scratch, runs }: Entry): void {
  const wanted = new Set([join(scratch, OUTPUT_NOTE), ...runs.map(({ place }) => place)]);
  for (const name of readdirSync(scratch)) if (!wanted.has(join(scratch, name))) rmSync(join(scratch, name));
}

/** Removes kept runs whose output no longer has a staging directory. */
export function sweepKept(tmpDir: string): void {
  for (const name of ownDirectories(tmpDir, PREFIX)) {
    const path = join(tmpDir, name);
    try {
      // One that names no output yet may be just being made.
      const target = existsSync(join(path, OUTPUT_NOTE)) && readFileSync(join(path, OUTPUT_NOTE), 'utf8');
      if (target ? !hasStaging(target) : Date.now() - statSync(path).mtimeMs > LONGEST_MAKING_MS) sweep(path);
    } catch {
      // A later run tries again.
    }
  }
}

export class CheckpointStore<State> {
  /** What an earlier run kept, if it can be used. */
  readonly kept: Checkpoint<State> | undefined;
  readonly space: ScratchSpace;
  private readonly file: string;

  constructor(
    private readonly directory: OutputDirectory,
    private readonly options: CheckpointOptions,
    scope: Scope,
  ) {
    const { staging } = directory;
    this.file = join(staging.root, 'checkpoint');
    const entry = this.usableEntry();
    this.kept = entry;
    if (!entry) directory.writing(() => staging.clear());
    // Before there is a staging directory again, for which stale runs would be spared.
    sweepKept(options.tmpDir);
    directory.writing(() => staging.make());

    const place = scratchPlace(entry?.scratch ?? join(options.tmpDir, PREFIX + randomBytes(8).toString('hex')));
    cleanUpOnExit(scope, () => staging.isWorthKeeping || removeScratch(place))();
    this.space = { place, scratch: new Scratch(place), share: () => {} };
    try {
      if (entry) removeStrayRuns(entry);
      else makeKept(place.path, directory.target);
    } catch (error) {
      throw fileFailure(
        `write scratch files in ${dirname(place.path)}`,
        error,
        `Choose another place with ${option('tmpDir')}`,
      );
    }
  }

  save(checkpoint: Checkpoint<State>): void {
    const entry: Entry = { ...checkpoint, fingerprint: this.options.fingerprint, scratch: this.space.place.path };
    const bytes = serialize(entry);
    this.directory.writing(() => {
      writeFileSync(`${this.file}.next`, Buffer.concat([digestOf(bytes), bytes]));
      renameSync(`${this.file}.next`, this.file);
    });
    this.directory.staging.isWorthKeeping = true;
  }

  /** Damaged runs would only fail again. */
  onFailure(error: unknown): void {
    if (error instanceof DamageError) this.directory.staging.isWorthKeeping = false;
  }

  /** Says why, if there is kept work that cannot be used. */
  private usableEntry(): Entry<State> | undefined {
    if (!this.directory.staging.isWorthKeeping || !existsSync(this.file)) return undefined;
    const entry = this.read();
    const objection = entry ? this.objectionTo(entry) : DAMAGED;
    if (!objection) return entry;
    this.options.onNotice?.(`starting over, because ${objection}`);
    if (entry) sweep(entry.scratch);
    return undefined;
  }

  private read(): Entry<State> | undefined {
    try {
      const bytes = readFileSync(this.file);
      return digestOf(bytes.subarray(DIGEST)).equals(bytes.subarray(0, DIGEST))
        ? deserialize(bytes.subarray(DIGEST))
        : undefined;
    } catch {
      return undefined;
    }
  }

  private objectionTo({ fingerprint, runs, badRecords, parts, scratch, keptRejects }: Entry): string | undefined {
    const { fingerprint: current, rejects, mostBadRecords } = this.options;
    const changed = Object.keys(current).find((part) => fingerprint[part] !== current[part]);
    if (changed) return `${changed} changed since the work was kept`;
    if (badRecords > mostBadRecords)
      return `the kept work skipped more bad records than ${option('maxBadRecords')} allows`;
    try {
      const isWhole =
        statSync(scratch).isDirectory() &&
        runs.every(({ place, end }) => statSync(String(place)).size === end) &&
        (keptRejects.size === 0 || stillHolds(rejects!, keptRejects));
      return isWhole && rewindParts(this.directory.staging.parts, parts) ? undefined : DAMAGED;
    } catch {
      return DAMAGED;
    }
  }
}
