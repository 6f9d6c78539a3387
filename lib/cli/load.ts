// Loads the command's files. Each is a script that gives a function, because only a script can start from cached bytecode.
// The build makes them from CommonJS (scripts/command-scripts.mjs).

import { createRequire } from 'node:module';
import { join } from 'node:path';
import { cachedScript } from './code-cache.js';

/** Set by the build, which also has the library's ES modules look for this. */
declare const RUNNING_COPY: string;

const requirePackage = createRequire(__filename);
const loaded = new Map<string, object>();

/** `specifier` is as for `require` in dist/. */
export function load(specifier: string): object {
  if (!specifier.startsWith('./')) return requirePackage(specifier);
  if (!loaded.has(specifier)) {
    const [exports, filename] = [{}, join(__dirname, specifier)];
    loaded.set(specifier, exports);
    cachedScript(filename).runInThisContext()(exports, load, filename, (url: string) => import(url));
  }
  return loaded.get(specifier)!;
}

// Two copies of the library do not know each other's classes, so whatever imports it in this thread must get this one.
Object.defineProperty(globalThis, Symbol.for(RUNNING_COPY), { value: load });
