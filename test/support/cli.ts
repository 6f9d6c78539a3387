import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from './files.js';

export const BIN = join(ROOT, 'bin', 'mrstream.js');

/** Starts a program. `done` gives its exit code, signal, stdout (also as `bytes`) and stderr. */
export function start(command, args, { input = '', env = {}, keepsStdinOpen = false, ...options } = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, ...options });
  const [stdout, stderr] = [[], []];
  child.stdout.on('data', (chunk) => stdout.push(chunk));
  child.stderr.on('data', (chunk) => stderr.push(chunk));
  child.stdin.on('error', () => {});
  child.stdin[keepsStdinOpen ? 'write' : 'end'](input);
  const done = new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('close', (code, signal) => {
      const bytes = Buffer.concat(stdout);
      resolve({ code, signal, bytes, stdout: bytes.toString(), stderr: Buffer.concat(stderr).toString() });
    });
  });
  return { child, done };
}

/** Runs the real binary. */
export function mrstream(args, options = {}) {
  return start(process.execPath, [BIN, ...args], options).done;
}

/** Runs a bash script in which `mrstream` is the real binary. */
export function shell(script, options = {}) {
  const preamble = 'set -o pipefail; mrstream() { "$NODE" "$BIN" "$@"; }';
  const env = { ...options.env, NODE: process.execPath, BIN };
  return start('bash', ['-c', `${preamble}\n${script}`], { ...options, env }).done;
}
