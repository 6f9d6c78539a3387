import { fstatSync } from 'node:fs';
import { isatty } from 'node:tty';

/** The first test spares most runs the loading of `node:tty`. */
export function isTerminal(descriptor: number): boolean {
  return fstatSync(descriptor).isCharacterDevice() && isatty(descriptor);
}
