import { fileURLToPath } from 'node:url';
import { start } from './cli.js';
import { fromConda } from './programs.mjs';

const ORACLE = fileURLToPath(new URL('parquet_oracle.py', import.meta.url));

/** Runs a command of parquet_oracle.py, and gives what it printed. */
export async function pyarrow(args, cwd) {
  const python = fromConda('peers', ['duckdb-cli', 'polars', 'pyarrow'], 'python3');
  const { code, stdout, stderr } = await start(python, [ORACLE, ...args], { cwd }).done;
  if (code !== 0) throw new Error(stderr);
  return stdout.trim();
}
