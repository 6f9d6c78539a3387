// The build puts every entry, and every chunk that they share, in one directory.

import { readFileSync } from 'node:fs';

export function entryUrl(name: 'index' | 'testing' | 'jobs' | 'worker' | 'spark-task'): URL {
  return new URL(`./${name}.js`, import.meta.url);
}

export function ownVersion(): string {
  return JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')).version;
}
