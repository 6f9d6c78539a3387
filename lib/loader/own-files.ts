// The files that the build puts beside this code. They are missing where a program has bundled mrstream into itself.

import { existsSync, readFileSync } from 'node:fs';
import { UsageError } from '../support/errors.js';

type OwnFile =
  'index.js' | 'core.js' | 'table.js' | 'worker.js' | '../bin/worker.js' | 'spark-task.js' | 'spark-driver.py';

export function hasOwnFiles(): boolean {
  // In a CommonJS bundle, import.meta has no URL.
  return import.meta.url !== undefined && existsSync(new URL('./spark-driver.py', import.meta.url));
}

export function ownDirectory(): URL {
  if (hasOwnFiles()) return new URL('./', import.meta.url);
  throw new UsageError("workers and job files need mrstream's own files; mark 'mrstream' as external in your bundler");
}

export function ownFile(name: OwnFile): URL {
  return new URL(name, ownDirectory());
}

export function ownVersion(): string {
  return JSON.parse(readFileSync(new URL('../package.json', ownDirectory()), 'utf8')).version;
}
