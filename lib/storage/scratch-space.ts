import { join } from 'node:path';
import { removeScratch, Scratch, type ScratchPlace, scratchPlace } from '../sort/scratch.js';
import { cleanUpOnExit } from '../support/exit-guard.js';
import { sweep } from '../support/files.js';
import type { Scope } from '../support/scope.js';
import { newOwner, ownedDirectories } from './owner.js';

const PREFIX = 'mrstream-';

export interface ScratchSpace {
  place: ScratchPlace;
  /** For this thread. */
  scratch: Scratch;
  /** To be called before another thread may use the place. */
  share(): void;
}

/** A private directory that lasts as long as the scope. Those of dead processes are swept first. */
export function openScratch(tmpDir: string, scope: Scope): ScratchSpace {
  for (const { path, state } of ownedDirectories(tmpDir, PREFIX)) if (state === 'gone') sweep(path);
  const place = scratchPlace(join(tmpDir, PREFIX + newOwner()));
  const arm = cleanUpOnExit(scope, () => removeScratch(place));
  return { place, scratch: new Scratch(place, arm), share: arm };
}
