// Programs that some checks need beside Node. Each is installed once, into the user's cache.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export function cached(name) {
  return join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'mrstream', name);
}

export function isOnPath(name) {
  return process.env.PATH.split(delimiter).some((directory) => existsSync(join(directory, name)));
}

/** The path of a program from conda-forge. */
export function fromConda(name, packages, program) {
  const path = join(cached(name), 'bin', program);
  if (existsSync(path)) return path;
  if (!isOnPath('micromamba')) throw new Error(`Put micromamba on the PATH, so that ${program} can be installed.`);
  execFileSync('micromamba', ['create', '-y', '-q', '-p', cached(name), '-c', 'conda-forge', ...packages], {
    stdio: ['ignore', 2, 2],
  });
  return path;
}

/** The path of a file in an npm package, given as `name@version`. */
export function fromNpm(wanted, file) {
  const prefix = cached(wanted);
  const path = join(prefix, 'node_modules', wanted.replace(/@[^@]*$/, ''), file);
  if (!existsSync(path))
    execFileSync('npm', ['install', '--prefix', prefix, '--no-audit', '--no-fund', wanted], {
      stdio: ['ignore', 2, 2],
    });
  return path;
}
