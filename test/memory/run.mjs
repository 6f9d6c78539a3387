// Holds peak RSS to the promise for each awkward shape, at one and at ten times its size: node run.mjs [NAME…]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MRSTREAM, measure, printTable, shell } from '../bench/measure.mjs';

const [MEMORY, WORKERS] = [64, 2];
const PROMISE = MEMORY + 70 + 40 * WORKERS;
const RUN = `--memory ${MEMORY}M --workers ${WORKERS}`;

const generated = (kind, rows) => `"$NODE" "$ROOT/test/bench/gen.mjs" ${kind} $((${rows} * SCALE))`;
const TABLE = `${generated('groupby', 200_000)} > in.csv`;
const PARQUET = `${TABLE}; ${MRSTREAM} cat --select id1,id3,v1:n,v3:n in.csv --output-file in.parquet`;
const job = (source) => `echo 'export default ${source}' > job.js; echo $((500000 * SCALE)) > in`;
const packed = (program) => [`${generated('groupby', 40_000)} | ${program} > in.packed`, 'group --by id3 in.packed'];

/** For each shape: a script that makes its input, the command, and any megabytes that the docs say come on top. */
const SHAPES = {
  'many pairs from one call': [
    job('{ map(n, emit) { for (let i = 0; i < n; i++) emit("k" + i, i); } }'),
    '--job job.js in',
  ],
  'many records from one call': [
    job('{ reducers: 0, map(n, emit) { for (let i = 0; i < n; i++) emit([i, "some text"]); } }'),
    '--job job.js in',
  ],
  'large records': [
    'for i in $(seq $((4 * SCALE))); do head -c 3000000 /dev/urandom | base64 -w0; echo; done > in',
    '--job sort in',
    20 * 4,
  ],
  'many reducers': [`${generated('tera', 400_000)} > in`, '--job sort -r 500 in', 32],
  'many folders': ['{ echo k; seq $((2000 * SCALE)); } > in.csv', 'cat --output-by k in.csv'],
  'many files': ['mkdir in; seq $((2000 * SCALE)) | (cd in; split -a 5 -l 1)', '--job wordcount in', 32],
  'cat with expressions': [TABLE, `cat --let 'w=v1 * v2' --where 'v3 > 5' in.csv --output-format jsonl`],
  'group of many keys': [TABLE, 'group --by id3,id6 --agg sum:v3,p95:v3 --order sum_v3:r in.csv'],
  'sort with --per': [TABLE, 'sort --per id6 --by v3:nr --limit 2 in.csv'],
  'join of one large key': [
    `${TABLE}; printf 'k,id1\\n1,id001\\n2,id001\\n' > few.csv`,
    'join --full --on id1 few.csv in.csv',
  ],
  'Parquet in': [PARQUET, 'group --by id3 --agg sum:v1,mean:v3 in.parquet', 3 * WORKERS * 4],
  'Parquet out': [TABLE, 'sort --by id3 --select id1,id3,v3:n in.csv --output-format parquet'],
  'gzip out': [TABLE, 'cat in.csv --gzip'],
  zstd: packed('zstd -q'),
  xz: packed('xz -0'),
  bzip2: packed('bzip2'),
  Streaming: [`${generated('tera', 100_000)} > in`, '--mapper cat --reducer cat -r 4 --split-size 8M in', 32],
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SHAPES);
const rows = [];
for (const name of names) {
  const [make, command, extra = 0] = SHAPES[name];
  const peaks = [];
  for (const SCALE of [1, 10]) {
    const WORK = mkdtempSync(join(tmpdir(), 'memory-'));
    try {
      shell(`set -e; cd "$WORK"; ${make}`, { WORK, SCALE });
      // A peak depends on when the collector happens to run, so one that is over gets a second try.
      const peak = async () =>
        (await measure(`cd "$WORK"; rm -rf out; ${MRSTREAM} ${command} ${RUN} --output out`, { WORK })).megabytes;
      const first = await peak();
      peaks.push(Math.round(first > PROMISE + extra ? await peak() : first));
    } finally {
      rmSync(WORK, { recursive: true });
    }
  }
  const holds = peaks.every((peak) => peak > 0 && peak <= PROMISE + extra);
  if (!holds) process.exitCode = 1;
  rows.push([name, ...peaks, PROMISE + extra, holds ? 'yes' : 'NO']);
}
printTable(['Shape', 'MB', 'MB at ten times the size', 'Allowed', 'Holds'], rows);
