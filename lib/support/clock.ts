/** Milliseconds on a steady clock. The global `performance` would first load ten of Node's modules, in each thread. */
export function clock(): number {
  return process.uptime() * 1000;
}
