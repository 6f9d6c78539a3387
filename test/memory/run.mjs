// Holds peak RSS to the promise for each awkward shape, at one and at ten times its size: node run.mjs [NAME…]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MRSTREAM, printTable, shell } from '../bench/measure.mjs';

const [MEMORY, WORKERS] = [64, 2];
const PROMISE = MEMORY + 70 + 40 * WORKERS;
const RUN = `--memory ${MEMORY}M --workers ${WORKERS}`;

const MEASURED = '"$NODE" --require "$ROOT/test/memory/report-peak.cjs" "$ROOT/bin/mrstream.js"';

const generated = (kind, rows) => `"$NODE" "$ROOT/test/bench/gen.mjs" ${kind} $((${rows} * SCALE))`;
const TABLE = `${generated('groupby', 200_000)} > in.csv`;
const PARQUET = `${TABLE}; ${MRSTREAM} cat --select id1,id3,v1:n,v3:n in.csv --output-file in.parquet`;
const job = (source) => `echo 'export default ${source}' > job.js; echo $((500000 * SCALE)) > in`;
/** Rows of 3 MB, and then of 30 MB. */
const largeRows = (count, prefix) =>
  `for i in $(seq ${count}); do printf '${prefix}'; head -c $((2250000 * SCALE)) /dev/urandom | base64 -w0; echo; done`;
const LARGE_CELLS = `{ echo k,v; ${largeRows(4, 'a,')}; } > in.csv`;
const fourRecords = (scale) => (4 * 3e6 * scale) / 2 ** 20;
const COPYING = '--mapper cat --reducer cat';
const packed = (program) => [`${generated('groupby', 40_000)} | ${program} > in.packed`, 'group --by id3 in.packed'];

/** For each shape: a script that makes its input, the command, and the megabytes that the promise adds at a scale. */
const SHAPES = {
  'many pairs from one call': [
    job('{ map(n, emit) { for (let i = 0; i < n; i++) emit("k" + i, i); } }'),
    '--job job.js in',
  ],
  'many records from one call': [
    job('{ reducers: 0, map(n, emit) { for (let i = 0; i < n; i++) emit([i, "some text"]); } }'),
    '--job job.js in',
  ],
  'large records': [`${largeRows(6, '')} > in`, '--job sort in', fourRecords],
  'large cells': [LARGE_CELLS, 'group --by v in.csv', fourRecords],
  'large lines in Streaming': [LARGE_CELLS, `${COPYING} in.csv`, fourRecords],
  'large lines in splits': [LARGE_CELLS, `${COPYING} -r 2 --split-size $((6 * SCALE))M in.csv`, fourRecords],
  'many reducers': [`${generated('tera', 500_000)} > in`, '--job sort -r 500 in'],
  'many folders': ['{ echo k; seq $((10000 * SCALE)); } > in.csv', 'cat --output-by k in.csv'],
  'many files': ['mkdir in; seq $((2000 * SCALE)) | (cd in; split -a 5 -l 1)', '--job wordcount in'],
  'cat with expressions': [TABLE, `cat --let 'w=v1 * v2' --where 'v3 > 5' in.csv --output-format jsonl`],
  'group of many keys': [TABLE, 'group --by id3,id6 --agg sum:v3,p95:v3 --order sum_v3:r in.csv'],
  'whole JSON rows that a fold keeps': [
    `${generated('events', 200_000)} > in.jsonl; echo 'import { jsonl, maxBy } from "mrstream"; export default { input: jsonl(), map: (row, emit) => emit(row.user, row), reduce: maxBy("ms") }' > job.js`,
    '--job job.js in.jsonl',
  ],
  'sort with --per': [TABLE, 'sort --per id6 --by v3:nr --limit 2 in.csv'],
  'join of one large key': [
    `${TABLE}; printf 'k,id1\\n1,id001\\n2,id001\\n' > few.csv`,
    'join --full --on id1 few.csv in.csv',
  ],
  'Parquet in': [PARQUET, 'group --by id3 --agg sum:v1,mean:v3 in.parquet'],
  'wide values in Parquet': [
    '"$NODE" "$ROOT/test/memory/wide-values.mjs" in.parquet $((100000 * SCALE))',
    'cat in.parquet',
  ],
  'Parquet out': [TABLE, 'sort --by id3 --select id1,id3,v3:n in.csv --output-format parquet'],
  'gzip out': [TABLE, 'cat in.csv --gzip'],
  zstd: packed('zstd -q'),
  xz: packed('xz -0'),
  bzip2: packed('bzip2'),
  'bzip2 of padded lines': [
    `{ yes "$(printf 'a%9000s' b)" || true; } | head -n $((1000 * SCALE)) | bzip2 > in.packed`,
    '--job wordcount in.packed',
  ],
  Streaming: [`${generated('tera', 100_000)} > in`, `${COPYING} -r 4 --split-size 8M in`],
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SHAPES);
const rows = new Map(names.map((name) => [name, []]));
let holds = true;
for (const SCALE of [1, 10]) {
  // Shapes with the same input share it.
  for (const make of new Set(names.map((name) => SHAPES[name][0]))) {
    const WORK = mkdtempSync(join(tmpdir(), 'memory-'));
    try {
      shell(`set -e; cd "$WORK"; ${make}`, { WORK, SCALE });
      for (const name of names.filter((each) => SHAPES[each][0] === make)) {
        const [, command, added = () => 0] = SHAPES[name];
        const megabytes = shell(`cd "$WORK"; rm -rf out; ${MEASURED} ${command} ${RUN} --output out`, { WORK }) / 1024;
        const promised = PROMISE + added(SCALE);
        const isWithin = megabytes > 0 && megabytes <= promised;
        holds &&= isWithin;
        rows.get(name).push(`${Math.round(megabytes)}${isWithin ? '' : ' TOO MUCH'}`, Math.floor(promised));
      }
    } finally {
      rmSync(WORK, { recursive: true });
    }
  }
}
printTable(
  ['Shape', 'MB', 'Promised', 'MB at ten times the size', 'Promised'],
  [...rows].map((row) => row.flat()),
);
if (!holds) process.exitCode = 1;
