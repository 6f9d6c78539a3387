// Keeps the bytecode of the command's own files between runs, because compiling them takes a third of a small run.
// Node has such a cache only from version 22, and that one leaves out every function that is not called at once.

import { fstatSync, fsyncSync, mkdirSync, openSync, readFileSync, renameSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { cachedDataVersionTag, setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { isMainThread } from 'node:worker_threads';
import { randomWord } from '../support/chance.js';
import { isOwn, orNothing, sweep, withDescriptor, writeFully } from '../support/files.js';

/** Undefined where there is to be no cache. That includes another user's home, as under `sudo -E`. */
function entryFor(filename: string): string | undefined {
  const { NODE_DISABLE_COMPILE_CACHE, XDG_CACHE_HOME = '' } = process.env;
  const [owned, below] = isAbsolute(XDG_CACHE_HOME) ? [XDG_CACHE_HOME, ''] : [homedir(), '.cache'];
  if (NODE_DISABLE_COMPILE_CACHE || !isOwn(statSync(owned))) return undefined;
  // The tag stands for V8's flags and the processor's features.
  return join(owned, below, 'mrstream', 'code', `${process.version}-${cachedDataVersionTag()}`, basename(filename));
}

/**
 * An entry is the file's source and path, and then its bytecode. V8 itself would take bytecode for any source of the same
 * length, and Node 20 would show the old path in stack traces.
 */
function readEntry(entry: string, origin: Buffer): Buffer | undefined {
  return withDescriptor(openSync(entry, 'r'), (descriptor) => {
    // What is in the cache gets run, so nobody else may have put it there.
    if (!isOwn(fstatSync(descriptor))) return undefined;
    const bytes = readFileSync(descriptor);
    return origin.equals(bytes.subarray(0, origin.length)) ? bytes.subarray(origin.length) : undefined;
  });
}

/** Compiles every function, so that the entry serves any later run. */
function compileWhole(compile: () => Script): Script {
  setFlagsFromString('--no-lazy');
  try {
    return compile();
  } finally {
    setFlagsFromString('--lazy');
  }
}

/** V8 does not check bytecode for damage, so an entry gets its name only once it is on the disk. */
function writeEntry(entry: string, origin: Buffer, compile: () => Script): Script {
  mkdirSync(dirname(entry), { recursive: true, mode: 0o700 });
  const draft = `${entry}.${randomWord()}`;
  const descriptor = openSync(draft, 'wx', 0o600);
  try {
    const script = withDescriptor(descriptor, () => {
      writeFully(descriptor, origin);
      const whole = compileWhole(compile);
      writeFully(descriptor, whole.createCachedData());
      fsyncSync(descriptor);
      return whole;
    });
    renameSync(draft, entry);
    return script;
  } finally {
    sweep(draft);
  }
}

/** A cache that is missing, full or forbidden costs only time. */
export function cachedScript(filename: string): Script {
  const source = readFileSync(filename);
  const compile = (cachedData?: Buffer): Script => new Script(source.toString(), { filename, cachedData });
  const entry = orNothing(() => entryFor(filename));
  if (!entry) return compile();
  const origin = Buffer.concat([source, Buffer.from(`${filename}\0`)]);
  const bytecode = orNothing(() => readEntry(entry, origin));
  // Flags are the whole process's, so only one thread may change them.
  if (!bytecode) return (isMainThread && orNothing(() => writeEntry(entry, origin, compile))) || compile();
  const script = compile(bytecode);
  // The next run makes it again. In this one V8 would only give back what it has just compiled.
  if (script.cachedDataRejected && isMainThread) sweep(entry);
  return script;
}
