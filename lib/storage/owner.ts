// Directories carry their owner in their names, so that what a killed process left can be told from what is in use.

import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { randomWord } from '../support/chance.js';
import { codeOf } from '../support/errors.js';
import { isOwn, orNothing } from '../support/files.js';

/** The machine, the process id, when that process started, and a random part. */
const OWNER = /^([0-9a-f]{8})-(\d+)-(\d+)-[0-9a-f]{8}$/;
const STATE_FIELD = 0;
const START_FIELD = 19;

export type OwnerState = 'alive' | 'gone' | 'elsewhere';

function hex(word: number): string {
  return (word >>> 0).toString(16).padStart(8, '0');
}

/**
 * Process ids mean nothing across machines or containers that share a disk. The hash is FNV-1a, because every run
 * needs it, and `node:crypto` is slow to load.
 */
function machineTag(): string {
  const namespace = orNothing(() => readlinkSync('/proc/self/ns/pid'));
  const name = Buffer.from(`${hostname()} ${namespace}`);
  return hex(name.reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5));
}

/** Only Linux says. */
function processFields(pid: number): string[] | undefined {
  return orNothing(() =>
    readFileSync(`/proc/${pid}/stat`, 'latin1')
      .replace(/^.*\) /s, '')
      .split(' '),
  );
}

export function newOwner(): string {
  return [machineTag(), process.pid, processFields(process.pid)?.[START_FIELD] ?? 0, hex(randomWord())].join('-');
}

/** A name for what this process gives up while it lives on. */
export function noOwner(): string {
  return [machineTag(), 0, 0, hex(randomWord())].join('-');
}

function stateOf(machine: string, pid: number, started: string): OwnerState {
  if (pid === 0) return 'gone';
  if (machine !== machineTag()) return 'elsewhere';
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (codeOf(error) === 'ESRCH') return 'gone';
  }
  const fields = processFields(pid);
  return fields && (fields[START_FIELD] !== started || fields[STATE_FIELD] === 'Z') ? 'gone' : 'alive';
}

/** This user's own directories in `parent` whose names start with `prefix`. */
export function ownDirectories(parent: string, prefix: string): string[] {
  const names = orNothing(() => readdirSync(parent))?.filter((name) => name.startsWith(prefix)) ?? [];
  return names.filter((name) => {
    const stats = orNothing(() => lstatSync(join(parent, name)));
    return stats?.isDirectory() && isOwn(stats);
  });
}

/** Those named `prefix` and then an owner. */
export function ownedDirectories(parent: string, prefix: string): { path: string; pid: number; state: OwnerState }[] {
  return ownDirectories(parent, prefix).flatMap((name) => {
    const [, machine, pid, started] = OWNER.exec(name.slice(prefix.length)) ?? [];
    return machine
      ? [{ path: join(parent, name), pid: Number(pid), state: stateOf(machine, Number(pid), started!) }]
      : [];
  });
}
