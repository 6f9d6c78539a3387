// The files that the build puts beside this code. They are missing where a program has bundled mrstream into itself.

import { existsSync, readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { UsageError } from '../support/errors.js';

type OwnFile = 'index.mjs' | 'worker.cjs' | 'cli-worker.cjs' | 'spark-task.cjs' | 'spark-driver.py';

export function hasOwnFiles(): boolean {
  // The build makes this `__dirname`, which a bundle that is an ES module does not declare.
  return typeof import.meta.dirname === 'string' && existsSync(`${import.meta.dirname}/spark-driver.py`);
}

export function ownDirectory(): URL {
  if (hasOwnFiles()) return pathToFileURL(`${import.meta.dirname}/`);
  throw new UsageError("workers and job files need mrstream's own files; mark 'mrstream' as external in your bundler");
}

export function ownFile(name: OwnFile): URL {
  return new URL(name, ownDirectory());
}

export function ownVersion(): string {
  return JSON.parse(readFileSync(new URL('../package.json', ownDirectory()), 'utf8')).version;
}
