// Node sets 10 GB of address space aside for each WebAssembly memory. Under `ulimit -v` the command starts itself again
// with the flag that turns that off, which a running process cannot set.

import { readFileSync } from 'node:fs';

const FLAG = '--disable-wasm-trap-handler';

export function needsRestart(): boolean {
  try {
    const hasFlag = process.execArgv.includes(FLAG) || process.env.NODE_OPTIONS?.includes(FLAG);
    return !hasFlag && /^Max address space +\d/m.test(readFileSync('/proc/self/limits', 'latin1'));
  } catch {
    return false;
  }
}

export async function restart(): Promise<void> {
  const { spawn } = await import('node:child_process');
  const child = spawn(process.execPath, [FLAG, ...process.execArgv, ...process.argv.slice(1)], { stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  child.on('exit', (code, signal) => {
    if (!signal) process.exit(code);
    process.removeAllListeners(signal).kill(process.pid, signal);
  });
}
