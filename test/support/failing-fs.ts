// Watches the synchronous calls of node:fs, in this thread.

import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const OPERATIONS =
  'access close fstat fsync ftruncate lstat mkdir open read readdir readFile realpath rename rm stat truncate write writeFile';

export function ioError(code, operation) {
  return Object.assign(new Error(`${code}: injected fault, ${operation}`), { code, syscall: operation });
}

/** During `work`, `onCall(operation, path, carryOut, target)` stands in for each call that touches one of `directories`. */
export async function watchingFiles(directories, onCall, work) {
  const originals = OPERATIONS.split(' ').map((operation) => [operation, fs[`${operation}Sync`]]);
  const paths = new Map();
  let isInside = false;
  for (const [operation, original] of originals) {
    fs[`${operation}Sync`] = (target, ...rest) => {
      const path = paths.get(target) ?? String(target);
      if (isInside || !directories.some((directory) => path.startsWith(directory))) return original(target, ...rest);
      const carryOut = () => {
        const result = original(target, ...rest);
        if (operation === 'open') paths.set(result, path);
        if (operation === 'close') paths.delete(target);
        return result;
      };
      isInside = true;
      try {
        return onCall(operation, path, carryOut, target);
      } finally {
        isInside = false;
      }
    };
  }
  syncBuiltinESMExports();
  try {
    return { result: await work().catch((error) => error), stillOpen: [...paths.values()] };
  } finally {
    for (const [operation, original] of originals) fs[`${operation}Sync`] = original;
    syncBuiltinESMExports();
  }
}
