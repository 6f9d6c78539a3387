import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** A directory with these files in it, which is removed when the test ends. A concurrent test passes its own hook. */
export function folder(files = {}, atEnd = onTestFinished) {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'test-')));
  atEnd(() => rmSync(path, { recursive: true, force: true }));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), contents);
  }
  return path;
}

/** Every file under a directory, by its relative path. */
export function readTree(path, encoding = 'utf8') {
  const files = readdirSync(path, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((entry) => join(entry.parentPath, entry.name)).sort();
  return Object.fromEntries(paths.map((file) => [relative(path, file), readFileSync(file, encoding)]));
}

export function sample(name) {
  return join(ROOT, 'samples', name);
}
