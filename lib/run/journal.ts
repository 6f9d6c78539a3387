// What lets a run be resumed: a checkpoint in its staging directory, and runs in a scratch directory that outlives it.
// This is scratch, not a stored format. Whatever cannot be read, or does not match, is thrown away.

import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { DamageError, fileFailure } from '../errors.js';
import { Scratch, scratchPlace } from '../sort/scratch.js';
import type { Scope } from '../stages/scope.js';
import type { OutputDirectory } from './directory-output.js';
import type { EngineState } from './engine.js';
import { guard } from './guard.js';
import { ownDirectories } from './owner.js';
import { type PartSizes, rewindParts } from './part-files.js';
import { type ScratchSpace, sweep } from './scratch-space.js';
import { stagingsOf } from './staging.js';

const PREFIX = 'mrstream-kept-';
/** In a kept scratch directory, the file that names the output it is for. */
const OUTPUT_NOTE = 'output';
const DIGEST = 32;

/** All that the kept work depends on, by what a message calls each part. */
export type Fingerprint = Record<string, string>;

export interface Checkpoint {
  engine: EngineState;
  parts: PartSizes;
  rejectsSize: number;
}

interface Entry extends Checkpoint {
  fingerprint: Fingerprint;
  scratch: string;
}

function digestOf(bytes: Uint8Array): Buffer {
  return createHash('sha256').update(bytes).digest();
}

/** Removes kept runs whose output no longer has a staging directory. */
export function sweepKept(tmpDir: string): void {
  for (const name of ownDirectories(tmpDir, PREFIX)) {
    try {
      if (stagingsOf(readFileSync(join(tmpDir, name, OUTPUT_NOTE), 'utf8')).length === 0) sweep(join(tmpDir, name));
    } catch {
      // Its owner is just making it.
    }
  }
}

export class Journal {
  /** What an earlier run kept, if it can be used. */
  readonly kept: Checkpoint | undefined;
  readonly space: ScratchSpace;
  private readonly file: string;

  constructor(
    private readonly directory: OutputDirectory,
    private readonly fingerprint: Fingerprint,
    { tmpDir, onNotice }: { tmpDir: string; onNotice: (message: string) => void },
    scope: Scope,
  ) {
    const { staging } = directory;
    this.file = join(staging.root, 'journal');
    const entry = staging.isWorthKeeping ? this.read() : undefined;
    const objection = entry && this.objectionTo(entry);
    if (objection) onNotice(`starting over, because ${objection}`);
    if (entry && objection) sweep(entry.scratch);
    if (!entry || objection) directory.writing(() => staging.clear());
    this.kept = objection ? undefined : entry;

    const place = scratchPlace(this.kept ? entry!.scratch : join(tmpDir, PREFIX + randomBytes(8).toString('hex')));
    directory.writing(() => staging.make());
    guard(scope, () => staging.isWorthKeeping || sweep(place.path))();
    this.space = { place, scratch: new Scratch(place), share: () => {} };
    try {
      if (this.kept) this.removeStrayRuns(entry!);
      else {
        mkdirSync(place.path, { mode: 0o700 });
        writeFileSync(join(place.path, OUTPUT_NOTE), directory.target, { mode: 0o600 });
      }
    } catch (error) {
      throw fileFailure(`write scratch files in ${dirname(place.path)}`, error, 'Choose another place with --tmp-dir');
    }
  }

  save(checkpoint: Checkpoint): void {
    const entry: Entry = { ...checkpoint, fingerprint: this.fingerprint, scratch: this.space.place.path };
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

  private read(): Entry | undefined {
    try {
      const bytes = readFileSync(this.file);
      return digestOf(bytes.subarray(DIGEST)).equals(bytes.subarray(0, DIGEST))
        ? deserialize(bytes.subarray(DIGEST))
        : undefined;
    } catch {
      return undefined;
    }
  }

  private objectionTo({ fingerprint, engine, parts, scratch }: Entry): string | undefined {
    const changed = Object.keys(this.fingerprint).find((part) => fingerprint[part] !== this.fingerprint[part]);
    if (changed) return `${changed} changed since the work was kept`;
    try {
      const hasRuns =
        statSync(scratch).isDirectory() && engine.runs.every(({ place, end }) => statSync(String(place)).size === end);
      if (hasRuns && rewindParts(this.directory.staging.parts, parts)) return undefined;
    } catch {
      // Some file is missing.
    }
    return 'some of the kept work is gone or cut short';
  }

  /** Those written after the checkpoint. */
  private removeStrayRuns({ scratch, engine }: Entry): void {
    const wanted = new Set([join(scratch, OUTPUT_NOTE), ...engine.runs.map(({ place }) => place)]);
    for (const name of readdirSync(scratch)) if (!wanted.has(join(scratch, name))) rmSync(join(scratch, name));
  }
}
