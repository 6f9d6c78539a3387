// What is measured besides the race with the peers. Each trial prints a table.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sparkEnvironment } from '../spark/setup.mjs';
import { DIRECTORY, input, MRSTREAM, made, measure, printTable, race, shell } from './measure.mjs';
import { mrstream, WORKLOADS } from './workloads.mjs';

const time = ({ seconds }) => `${seconds.toFixed(2)} s`;
const memory = ({ megabytes }) => `${Math.round(megabytes)} MB`;
const ratio = (a, b) => `${(a.seconds / b.seconds).toFixed(2)} ×`;
const inputOf = (name) => ({ IN: input(...WORKLOADS[name].input) });
const JOBS = { salary: 'salary', wordcount: 'wordcount', sort: 'sort', secondary: 'secondary-sort' };
const FIRST_RELEASE = 'dfe1b22';
const BUILD_RELEASE = `mkdir "$OUT" && git -C "$ROOT" archive ${FIRST_RELEASE} | tar x -C "$OUT" && (cd "$OUT" && npm ci >&2)`;

async function workers(rounds) {
  const rows = [];
  for (const [name, job] of Object.entries(JOBS)) {
    const [one, two] = await race(
      [1, 2].map((count) => mrstream(`--job ${job} --workers ${count}`, `${count} workers`)),
      rounds,
      inputOf(name),
    );
    rows.push([`\`${job}\``, time(one), time(two), ratio(one, two)]);
  }
  printTable(['Job', 'One worker', 'Two workers', 'Speed-up'], rows);
}

/** The differences are small, so it takes many short runs to see them. */
async function overheads(rounds) {
  const sample = { IN: join(import.meta.dirname, '../../samples/emp.csv') };
  const pairs = [
    ['The 14-row sample, and `node -e 0`', mrstream('--job salary'), { script: '"$NODE" -e 0', view: null }, sample],
    [
      'The same with no code cache, and with it',
      { ...mrstream('--job salary'), variables: { NODE_DISABLE_COMPILE_CACHE: '1' } },
      mrstream('--job salary'),
      sample,
    ],
    [
      'The same as a first run, which fills the cache, and as a later one',
      { script: `mkdir "$OUT" && XDG_CACHE_HOME="$OUT" ${MRSTREAM} --job salary "$IN" > "$OUT/part"`, view: null },
      { ...mrstream('--job salary'), view: null },
      sample,
    ],
    [
      "`salary` of 1M rows as a user's `.ts` file, and built in",
      mrstream('--job "$ROOT/samples/salary.ts"'),
      mrstream('--job salary'),
      { IN: input('emp', 1e6, 'csv') },
    ],
    [
      '`sort` of 1M rows with `--progress`, and without',
      mrstream('--job sort --progress 2> /dev/null'),
      mrstream('--job sort'),
      { IN: input('tera', 1e6) },
    ],
  ];
  const rows = [];
  for (const [title, first, second, variables] of pairs) {
    const [a, b] = await race([first, second], 4 * rounds + 1, variables);
    rows.push([title, time(a), time(b), time({ seconds: a.seconds - b.seconds })]);
  }
  printTable(['Pair', 'First', 'Second', 'Difference'], rows);
}

async function keys(rounds) {
  const rows = [];
  for (const [count, kinds] of [
    [3e6, ['random', 'sorted', 'reversed', 'equal', 'nonascii', 'colliding']],
    [1e6, ['long', 'prefixed']],
  ]) {
    const raceOf = (job) =>
      race(
        kinds.map((kind) => ({ ...mrstream(`--job ${job}`), variables: { IN: input(kind, count) }, view: null })),
        rounds,
      );
    const [sorts, counts] = [await raceOf('sort'), await raceOf('wordcount')];
    for (const [i, kind] of kinds.entries())
      if (i > 0) rows.push([kind, ratio(sorts[i], sorts[0]), ratio(counts[i], counts[0])]);
  }
  printTable(['Keys', '`sort`, against random keys of that size', '`wordcount`, likewise'], rows);
}

async function bounds(rounds) {
  const small = (job) => `${MRSTREAM} --job ${job} --memory 64M --workers 2 "$IN" > "$OUT"`;
  const sizes = [2e6, 2e7].map((rows) => ({
    script: small('sort'),
    variables: { IN: input('tera', rows) },
    view: null,
  }));
  await measure(sizes[1].script, sizes[1].variables);
  shell('sort -c "$OUT" && test $(wc -l < "$OUT") = 20000000');
  const [tenth, whole] = await race(sizes, rounds);
  const group = await measure(small('secondary-sort'), { IN: input('onekey', 1e7) });
  shell('sort -c -s -k2,2 "$OUT" && test $(wc -l < "$OUT") = 10000001');
  const objects = await measure('"$NODE" "$ROOT/test/bench/sort-objects.mjs" 5000000');
  printTable(
    ['With 64M', 'Time', 'Peak RSS', 'Promised'],
    [
      ['`sort` of 200 MB, two workers', time(tenth), memory(tenth), '214 MB'],
      ['`sort` of 2 GB, two workers', `${time(whole)} (${ratio(whole, tenth)})`, memory(whole), '214 MB'],
      ['`secondary-sort` of one group of 10M rows, two workers', time(group), memory(group), '214 MB'],
      ['`externalSort()` of 5M objects', time(objects), memory(objects), '134 MB'],
    ],
  );
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** What limits a run on many cores: the main thread's share of the CPU, and what the combiners let through. */
async function cores(rounds) {
  const SHARES = join(DIRECTORY, 'shares.json');
  const cpuOf = async (job, flags, copies) => {
    const script = `"$NODE" -r "$ROOT/test/bench/cpu-shares.cjs" "$ROOT/bin/mrstream.js" --job ${job} ${flags} ${'"$IN" '.repeat(copies)} > "$OUT"`;
    const runs = [];
    for (let round = 0; round < rounds; round++) {
      await measure(script, { ...inputOf(job), SHARES });
      runs.push(JSON.parse(readFileSync(SHARES)));
    }
    return ['main', 'all'].map((part) => median(runs.map((run) => run[part])));
  };
  const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;
  const rows = [];
  for (const [job, copies, flags] of [
    ['salary', 10, '--workers 2'],
    ['salary', 10, '--workers 16'],
    ['sort', 3, '--workers 2'],
  ]) {
    const [[main, all], [longMain, longAll]] = [await cpuOf(job, flags, 1), await cpuOf(job, flags, copies)];
    rows.push([`\`${job} ${flags}\``, percent(main / all), `${percent(longMain / longAll)} (${copies} ×)`]);
  }
  printTable(['Main thread, share of all CPU', 'On its input', 'On a longer one'], rows);
  await measure(`${MRSTREAM} --job wordcount --workers 16 --stats "$SHARES" "$IN" > "$OUT"`, {
    ...inputOf('wordcount'),
    SHARES,
  });
  const { reduceInputRecords, mapOutputRecords } = JSON.parse(readFileSync(SHARES)).counters;
  console.log(`With 16 workers, wordcount passes on ${percent(reduceInputRecords / mapOutputRecords)} of its pairs.\n`);
}

function objects(rounds) {
  const cpuOf = (how) => Number(shell(`"$NODE" "$ROOT/test/bench/sort-nested.mjs" ${how} 1000000`));
  const runs = Array.from({ length: rounds }, () => ['external', 'array'].map(cpuOf));
  const [ours, theirs] = [0, 1].map((side) => ({ seconds: median(runs.map((run) => run[side])) }));
  printTable(
    ['CPU for 1M nested objects', '`externalSort()`', '`Array.sort`', 'Ratio'],
    [['', time(ours), time(theirs), ratio(ours, theirs)]],
  );
}

async function programs(rounds) {
  const secondsOf = (kind) =>
    Number(shell(`"$NODE" "$ROOT/test/bench/programs.mjs" ${kind} "$IN"`, { IN: input('emp', 2000, 'csv') }));
  const pair = (title, ...kinds) => {
    const runs = Array.from({ length: rounds }, () => kinds.map(secondsOf));
    const [ours, theirs] = [0, 1].map((side) => ({ seconds: median(runs.map((run) => run[side])) }));
    return [title, time(ours), time(theirs), ratio(ours, theirs)];
  };
  printTable(
    ['Pair', 'First', 'Second', 'Ratio'],
    [
      pair('10,000 calls of 5 ms at `concurrency: 32`, and `Readable.map`', 'concurrent', 'readable'),
      pair('Twenty runs of 2,000 rows on two workers of a warm pool, and on their own', 'pool', 'cold'),
    ],
  );
  const rows = [];
  const [few, many] = [9, 1e6].map((count) => input('users', count, 'csv'));
  for (const workers of [0, 2, 8]) {
    const script = `${MRSTREAM} --job "$ROOT/test/bench/jobs/lookup.js" --workers ${workers} --input users="$USERS" "$IN" > "$OUT"`;
    const peaks = [];
    for (const USERS of [few, many]) peaks.push((await measure(script, { ...inputOf('jsonl'), USERS })).megabytes);
    const [cost, size] = [peaks[1] - peaks[0], statSync(many).size / 2 ** 20];
    rows.push([workers, memory({ megabytes: size }), memory({ megabytes: cost }), `${(cost / size).toFixed(1)} ×`]);
  }
  printTable(['Workers', 'File of a lookup of 1M rows', 'Peak RSS that it adds', 'Ratio'], rows);
}

async function spark(rounds) {
  const variables = sparkEnvironment({ installs: false });
  if (!variables) return console.log('Spark is missing; `npm run test:spark` installs it.\n');
  const rows = [];
  for (const job of ['salary', 'sort']) {
    const view = job === 'sort' ? 'cat "$OUT"/part*' : 'sort "$OUT"/part*';
    const scripts = [
      ...['', "--spark 'local[2]'"].map((flags) => `${MRSTREAM} --job ${job} -r 2 ${flags} "$IN" -o "$OUT"`),
      `spark-submit --master 'local[2]' "$ROOT/test/bench/spark-sql.py" ${job} "$IN" "$OUT" 2> /dev/null`,
    ];
    const [local, cluster, sql] = await race(
      scripts.map((script) => ({ script, view })),
      rounds,
      { ...variables, ...inputOf(job) },
    );
    rows.push([`\`${job}\``, time(local), time(cluster), time(sql), ratio(cluster, sql)]);
  }
  printTable(['Job, two reducers', 'Local engine', 'On Spark', 'Spark SQL', 'Against Spark SQL'], rows);
}

async function streaming(rounds) {
  const scripts = ['mapper', 'reducer']
    .map((role) => `--${role} "python3 $ROOT/samples/streaming/${role}.py"`)
    .join(' ');
  const release = made(`release-${FIRST_RELEASE}`, BUILD_RELEASE);
  const contenders = [
    mrstream(`${scripts} -r 2 --split-size 16M`),
    { name: 'The first release', script: `"$NODE" "${release}/bin/mrstream.js" ${scripts} -r 2 "$IN" > "$OUT"` },
  ];
  const rows = [];
  for (const lines of [3e6, 5e5]) {
    const [split, first] = await race(contenders, rounds, { IN: input('words', lines) });
    rows.push([`${lines.toLocaleString('en')} lines`, time(first), time(split), ratio(split, first)]);
  }
  printTable(['Python word count, two reducers', 'The first release', '`--split-size 16M`', 'Ratio'], rows);
}

function sizeOf(directory) {
  try {
    return readdirSync(directory, { recursive: true }).reduce(
      (total, name) => total + statSync(join(directory, name)).size,
      0,
    );
  } catch {
    return 0;
  }
}

/** It needs 35 GB of disk, so it runs only when it is named. */
async function huge() {
  const variables = { IN: input('tera', 1e8), SCRATCH: join(DIRECTORY, 'scratch') };
  const scripts = {
    mrstream: `${MRSTREAM} --job sort --tmp-dir "$SCRATCH" "$IN" > "$OUT"`,
    'GNU sort': 'sort -s -S 256M --parallel=2 -T "$SCRATCH" "$IN" > "$OUT"',
  };
  const rows = [];
  for (const [name, script] of Object.entries(scripts)) {
    mkdirSync(variables.SCRATCH, { recursive: true });
    let [peak, polls] = [0, 0];
    const result = await measure(script, variables, () => {
      if (polls++ % 25 === 0) peak = Math.max(peak, sizeOf(variables.SCRATCH));
    });
    rows.push([
      name,
      time(result),
      memory(result),
      `${(peak / 1e9).toFixed(1)} GB`,
      shell('sort -c "$OUT" && cksum < "$OUT"').trim(),
    ]);
    rmSync(variables.SCRATCH, { recursive: true });
  }
  if (rows[0].at(-1) !== rows[1].at(-1)) throw new Error('the sorted files differ');
  printTable(['Sort of 10 GB, 256 MB', 'Time', 'Peak RSS', 'Peak scratch', '`cksum`'], rows);
}

export const TRIALS = { workers, cores, objects, programs, overheads, keys, bounds, streaming, spark, huge };
