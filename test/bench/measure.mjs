// Runs shell commands, and measures the whole of each: wall time, and the peak RSS of its processes.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const DIRECTORY = process.env.BENCH_DIR ?? join(tmpdir(), 'bench-mrstream');
export const OUT = join(DIRECTORY, 'out');
const POLL_MS = 40;

// With extra certificates, Node loads all its roots at each start, which can take longer than a small run.
// Unbuffered, a Python mapper makes a system call for each word.
const { NODE_EXTRA_CA_CERTS: _, PYTHONUNBUFFERED: __, ...inherited } = process.env;
export const environment = { ...inherited, LC_ALL: 'C', NODE: process.execPath, ROOT, OUT, DIRECTORY };
export const MRSTREAM = '"$NODE" "$ROOT/bin/mrstream.js"';

export function succeeds(script) {
  return spawnSync('sh', ['-c', script]).status === 0;
}

/** The path of what a script writes to $OUT, which is made once. */
export function made(name, script, variables) {
  const path = join(DIRECTORY, name);
  if (existsSync(path)) return path;
  mkdirSync(DIRECTORY, { recursive: true });
  rmSync(OUT, { recursive: true, force: true });
  console.error(`making ${path}`);
  shell(`${script} && sync`, variables);
  renameSync(OUT, path);
  return path;
}

export function input(kind, rows, extension = 'txt') {
  return made(`${kind}-${rows}.${extension}`, `"$NODE" "$ROOT/test/bench/gen.mjs" ${kind} ${rows} > "$OUT"`);
}

export function shell(script, variables = {}) {
  return execFileSync('bash', ['-o', 'pipefail', '-c', script], {
    env: { ...environment, ...variables },
    encoding: 'utf8',
  });
}

function notePeaks(pid, peaks) {
  try {
    const status = readFileSync(`/proc/${pid}/status`, 'latin1');
    if (!/^Name:\s+(bash|cat)$/m.test(status)) peaks.set(pid, Number(/VmHWM:\s+(\d+)/.exec(status)[1]) / 1024);
    for (const child of readFileSync(`/proc/${pid}/task/${pid}/children`, 'latin1').split(' '))
      if (child) notePeaks(child, peaks);
  } catch {
    // It has just ended, or this is not Linux.
  }
}

/** The command's output is left in OUT. */
export function measure(script, variables, onPoll = () => {}) {
  rmSync(OUT, { recursive: true, force: true });
  // Every contender starts with its input in the page cache.
  if (variables?.IN) shell('find "$IN" -type f -exec cat {} + > /dev/null', variables);
  const peaks = new Map();
  const started = performance.now();
  const child = spawn('bash', ['-o', 'pipefail', '-c', script], {
    env: { ...environment, ...variables },
    stdio: ['ignore', 2, 2],
  });
  const timer = setInterval(() => {
    notePeaks(child.pid, peaks);
    onPoll();
  }, POLL_MS);
  return new Promise((resolve, reject) => {
    child.on('exit', (code) => {
      clearInterval(timer);
      if (code !== 0) reject(new Error(`exit code ${code} from: ${script}`));
      resolve({
        seconds: (performance.now() - started) / 1000,
        megabytes: [...peaks.values()].reduce((a, b) => a + b, 0),
      });
    });
  });
}

/**
 * Runs the contenders in turn, `rounds` times over, and gives each one's median time and highest peak.
 * Each has a `script`, and may have `variables`. After its first run, its output must have the same digest as the first
 * contender's, once both have been through its `view`; a `view` of null says that they are not meant to agree.
 * One that `mayRunOut` of memory by chance gets two more tries, and only the one that succeeds is timed.
 */
export async function race(contenders, rounds, variables = {}) {
  const results = contenders.map(() => []);
  const digestOf = (view = 'cat "$OUT"') => shell(`{ ${view}; } | cksum`);
  let expected;
  for (let round = 0; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) {
      const run = () => measure(contender.script, { ...variables, ...contender.variables });
      results[index].push(await (contender.mayRunOut ? run().catch(run).catch(run) : run()));
      if (round > 0) continue;
      if (index === 0) expected = contenders.map(({ view }, other) => other > 0 && view !== null && digestOf(view));
      else if (expected[index] && (expected[index].endsWith(' 0\n') || digestOf(contender.view) !== expected[index])) {
        throw new Error(`${contender.name} and ${contenders[0].name} disagree on: ${contender.script}`);
      }
    }
  }
  rmSync(OUT, { recursive: true, force: true });
  return contenders.map(({ name }, index) => ({
    name,
    seconds: results[index].map(({ seconds }) => seconds).sort((a, b) => a - b)[rounds >> 1],
    megabytes: Math.max(...results[index].map(({ megabytes }) => megabytes)),
  }));
}

export function printTable(header, rows) {
  console.log([header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n'), '\n');
}
