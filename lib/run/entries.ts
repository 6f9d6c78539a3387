// The files that the build puts beside the bundle.

import { readFileSync } from 'node:fs';

export function entryUrl(
  name: 'index.js' | 'testing.js' | 'worker.js' | 'cli-worker.js' | 'spark-task.js' | '' | 'spark-driver.py',
): URL {
  return new URL(`./${name}`, import.meta.url);
}

export function ownVersion(): string {
  return JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')).version;
}
