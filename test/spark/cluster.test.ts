import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { mrstream, shell, start } from '../support/cli.js';
import { folder, ROOT, readTree } from '../support/files.js';
import { seeded } from '../support/streams.js';

const CLUSTER = 'local-cluster[2,1,1024]';
const SMALL_SPLITS = ['--spark-conf', 'spark.mrstream.splitSize=60000', '--spark-conf', 'spark.ui.enabled=false'];
const RECORD_COUNTS = [
  'mapInputRecords',
  'mapOutputRecords',
  'reduceInputGroups',
  'reduceOutputRecords',
  'badRecords',
  'titleLines',
];

function linesOf(count, line) {
  const random = seeded(count);
  const int = (bound) => Math.floor(random() * bound);
  return Array.from({ length: count }, (_, index) => `${line(int, index)}\n`).join('');
}

const HEADER = 'empno,ename,job,mgr,hiredate,sal,comm,deptno\n';
const employees = (count, name) =>
  HEADER + linesOf(count, (int, i) => `${i},${name(i)},CLERK,,2020/1/1,${int(5000)}.25,,${int(40)}`);
const VISITS = linesOf(8000, (int, i) => (i % 1000 === 7 ? 'short' : `é${int(50)}\t${int(5)}\trow ${i}`));
const WORDS = linesOf(6000, (int) => Array.from({ length: 5 }, () => `w${int(int(500) + 1)}`).join(' '));

/** Runs the job locally and on Spark, and expects the same parts and record counts. */
async function expectSame(
  cwd,
  args,
  master,
  { local = [], spark = [], under = '', env, counters: compared = /./, read = (path) => readTree(path, 'latin1') } = {},
) {
  const outcomes = [];
  for (const [name, flags] of [
    ['local', [...local, '-o', 'local']],
    ['spark', [...spark, '--spark', master, ...SMALL_SPLITS, '-o', `${under}spark`]],
  ]) {
    const { code, stderr } = await mrstream([...args, ...flags, '--stats', `${name}.json`], { cwd, env });
    expect(code, stderr).toBe(0);
    const { counters, partitions } = JSON.parse(readFileSync(join(cwd, `${name}.json`), 'utf8'));
    const counts = Object.entries(counters).filter(
      ([counter]) =>
        compared.test(counter) && (RECORD_COUNTS.includes(counter) || !/^(combine|spill|reduce)/.test(counter)),
    );
    outcomes.push({
      stderr,
      counts,
      sizes: partitions.map(({ records, bytes }) => [records, bytes]),
      parts: read(join(cwd, name)),
    });
  }
  expect(outcomes[1]).toEqual(outcomes[0]);
  expect(Object.values(outcomes[0].parts).join('')).not.toBe('');
  expect(readdirSync(cwd).filter((name) => name.startsWith('.'))).toEqual([]);
}

test('salary reads split, gzipped and multi-line tables, each with its header', async () => {
  const cwd = folder({
    'in/a.csv': `\uFEFFStaff list\n${employees(5000, (i) => `"N, ${i}"`)}`.replaceAll('\n', '\r\n'),
    'in/b.csv.gz': gzipSync(employees(3000, String)),
    'in/c.csv': employees(3000, (i) => `"${'line\n'.repeat(20)}${i}"`),
  });
  await expectSame(cwd, ['--job', 'salary', 'in', '-r', '5'], CLUSTER);
});

test('a secondary sort is stable', async () => {
  await expectSame(
    folder({ 'visits.tsv': VISITS }),
    ['--job', 'secondary-sort', 'visits.tsv', '-r', '3', '-m', '64K'],
    CLUSTER,
  );
});

test('a random deal gives the same parts, with the same gzip bytes', async () => {
  const args = ['--job', 'sort', '--partitioner', 'random', 'visits.tsv', '-r', '3', '--gzip'];
  await expectSame(folder({ 'visits.tsv': VISITS }), args, 'local[2]');
});

test('a total order has the same split points', async () => {
  const cwd = folder({ 'visits.tsv': VISITS });
  await expectSame(cwd, ['--job', 'sort', 'visits.tsv', '-r', '4', '--samples', '200'], CLUSTER, {
    local: ['--save-partition-file', 'local.points'],
    spark: ['--save-partition-file', 'spark.points'],
  });
  expect(readFileSync(join(cwd, 'spark.points'), 'utf8')).toBe(readFileSync(join(cwd, 'local.points'), 'utf8'));
});

test('a two-step job that imports an npm package takes parameters', async () => {
  const cwd = folder({
    'words.txt': WORDS,
    'job.ts': `
      import { parse } from 'csv-parse/sync';
      import { csv, defineJob, steps, sum, t } from 'mrstream';
      export default steps(
        defineJob({ key: t.text, value: t.int, reducers: 3, reduce: sum,
          map(line, emit) { for (const word of parse(line, { delimiter: ' ' })[0]) emit(word, 1); } }),
        defineJob({ key: t.int.desc(), value: t.text, partitioner: 'total-order', output: csv({ count: t.int, word: t.text }),
          map([word, count], emit, { params }) { if (count >= Number(params.least)) emit(count, word); } }),
      );`,
  });
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  await expectSame(cwd, ['--job', './job.ts', 'words.txt', '-r', '2', '-D', 'least=20'], CLUSTER);
});

test('a map task and a reduce task that are killed once change neither output nor counts', async () => {
  const cwd = folder({
    'words.txt': WORDS,
    'job.ts': `
      import { writeFileSync } from 'node:fs';
      import { defineJob, t } from 'mrstream';
      let calls = 0;
      function dieOnce(mark) {
        if (!mark || ++calls !== 100) return;
        try { writeFileSync(mark, '', { flag: 'wx' }); } catch { return; }
        process.kill(process.pid, 'SIGKILL');
      }
      export default defineJob({ key: t.text, value: t.int,
        map(line, emit, { params, count, offset }) { dieOnce(params.map); count('lines'); for (const word of line.split(' ')) emit(word, offset); },
        reduce(word, offsets, { params }) { dieOnce(params.reduce); return [offsets.length, offsets.first()]; } });`,
  });
  const marks = ['map', 'reduce'].flatMap((phase) => ['-D', `${phase}=${join(cwd, `${phase}-died`)}`]);
  await expectSame(cwd, ['--job', './job.ts', 'words.txt', '-r', '2'], CLUSTER, { spark: marks });
  expect(['map-died', 'reduce-died'].map((mark) => existsSync(join(cwd, mark)))).toEqual([true, true]);
});

test('a join with a side input, a custom partitioner and bad records gives JSON parts', async () => {
  const cwd = folder({
    'emp.csv': `${employees(4000, String)}1,X,CLERK,,,oops,,3\n`,
    'dept.jsonl': linesOf(40, (_, i) => JSON.stringify({ deptno: i, city: i % 3 })),
    'city.csv': 'city,name\n0,Oslo\n1,Lima\n2,Pune\n',
    'job.ts': `
      import { csv, defineJob, jsonl, t } from 'mrstream';
      export default defineJob({ key: t.int, sideInputs: { cities: csv() },
        inputs: {
          dept: { input: jsonl({ deptno: t.int, city: t.int }), map: (row, emit, { side }) => emit(row.deptno, side.cities[row.city].name) },
          emp: { input: csv({ deptno: t.int, sal: t.float }), map: (row, emit, { file }) => emit(row.deptno, [file, row.sal]) },
        },
        partition: (deptno) => (deptno < 10 ? 0 : 2), reducers: 3,
        reduce: (deptno, values) => [...values].slice(0, 4) });`,
  });
  const inputs = ['emp=emp.csv', 'dept=dept.jsonl', 'cities=city.csv'].flatMap((input) => ['--input', input]);
  await expectSame(cwd, ['--job', './job.ts', ...inputs, '--skip-bad-records', '--output-format', 'json'], 'local[2]');
});

test("a map-only job reads and writes gzip through one of Hadoop's file systems", async () => {
  const cwd = folder({
    'in/a.txt': WORDS,
    'in/b.txt': 'last line',
    'job.ts': 'export default { reducers: 0, map: (line, emit, { offset }) => emit([offset, line.toUpperCase()]) };',
  });
  const mount = ['--spark-conf', `spark.hadoop.fs.viewfs.mounttable.test.link./data=file:${cwd}`];
  const read = (path) =>
    Object.fromEntries(
      Object.entries(readTree(path, null))
        .filter(([name]) => !name.endsWith('.crc'))
        .map(([name, bytes]) => [name, bytes.length && String(gunzipSync(bytes))]),
    );
  await expectSame(cwd, ['--job', './job.ts', '--gzip'], 'local[2]', {
    local: ['in'],
    spark: ['viewfs://test/data/in', ...mount],
    under: 'viewfs://test/data/',
    read,
  });
});

test("a failing task fails the job with the user's message and frame, and leaves no output", async () => {
  const cwd = folder({
    'in.txt': 'a\nb\n',
    'job.ts': "export default { map(line) {\n  if (line === 'b') throw new Error('no b, please');\n} };",
  });
  const { code, stderr } = await mrstream(
    ['--job', './job.ts', 'in.txt', '-o', 'out', '--spark', 'local[2]', ...SMALL_SPLITS],
    { cwd },
  );
  expect(code).toBe(1);
  expect(stderr).toMatch(/^mrstream: in\.txt:2: map failed on "b": no b, please\n +at .*job\.ts:2:\d+\)\n$/);
  expect(readdirSync(cwd).sort()).toEqual(['in.txt', 'job.ts']);
});

test('setup, cleanup, concurrent calls and a lookup work in tasks', async () => {
  const cwd = folder({
    'emp.csv': employees(5000, String),
    'places.csv': `deptno,loc\n${linesOf(30, (int, i) => `${i},place ${int(5)}`)}`,
    'job.js': `import { appendFileSync } from 'node:fs';
      import { csv, defineJob, lookup, t } from 'mrstream';
      export default defineJob({
        input: csv({ deptno: t.int }),
        sideInputs: { places: lookup(csv({ deptno: t.int, loc: t.text }), { by: 'deptno' }) },
        setup: async ({ params }) => ({ log: params.log, rows: 0 }),
        concurrency: 4,
        async map({ deptno }, emit, { side, state }) { state.rows++; emit((await side.places.get(deptno))?.loc ?? '', 1); },
        reduce: async (_, ones, { state }) => [ones.length, typeof state.log],
        cleanup: ({ log, rows }) => appendFileSync(log, 'x'.repeat(rows)),
      });`,
  });
  await expectSame(
    cwd,
    ['--job', 'job.js', 'emp.csv', '--input', 'places=places.csv', '-D', `log=${join(cwd, 'log')}`, '-r', '2'],
    'local[2]',
  );
  expect(readFileSync(join(cwd, 'log')).length).toBe(2 * 5000);
});

test('a table command reads and writes Parquet, in folders, and keeps its bad records', async () => {
  const row = (int, i) =>
    `${i},${int(3)},${i % 900 === 7 ? 'x' : int(99)},2024-01-0${1 + int(9)}${i === 5000 ? ' 10:00' : ''}`;
  const cwd = folder({ 'in/a.csv': `id,k,v,day\n${linesOf(9000, row)}` });
  await mrstream('cat --select id:n,k,v,day in/a.csv --output-file in/b.parquet'.split(' '), { cwd });
  const args = 'group --by k,day:d --agg sum:v,last:id:n in --output-by k --output-format parquet'.split(' ');
  const read = (path) => ({ ...readTree(path, 'latin1'), rejects: readFileSync(join(cwd, 'bad'), 'utf8') });
  await expectSame(cwd, [...args, '--rejects', 'bad', '-r', '2'], 'local[2]', { read });
  expect(readFileSync(join(cwd, 'bad'), 'utf8').match(/\n/g)).toHaveLength(20);
});

test('a join keeps to its limit', async () => {
  const cwd = folder({
    'emp.csv': employees(3000, String),
    'dept.csv': `deptno,loc\n${linesOf(30, (_, i) => `${i},place ${i}`)}`,
  });
  await expectSame(cwd, 'join --on deptno:n emp.csv dept.csv --limit 500'.split(' '), 'local[2]', {
    counters: /^mapInput/,
  });
});

test("the site's settings hold: its mount table, its files, its local file system and its default of cluster mode", async () => {
  const cwd = folder({
    'in/a.txt': WORDS,
    'in/.a.txt.tmp': 'hidden',
    'in/_temporary/b.txt': 'hidden',
    'extra.txt': '',
    'node_modules/placed/index.js': "module.exports = require('fs').readFileSync(__dirname + '/mark', 'utf8');",
    'node_modules/placed/mark': '!',
    'job.js': `import { existsSync, readFileSync } from 'node:fs';
      import { dirname } from 'node:path';
      import mark from 'placed';
      const isTask = process.argv[1].endsWith('task.mjs');
      const isWhole = !isTask || existsSync(dirname(process.argv[1]) + '/extra.txt');
      // YARN counts address space.
      const isModest = () =>
        !isTask || process.platform !== 'linux' || Number(/VmSize:\\s+(\\d+)/.exec(readFileSync('/proc/self/status', 'latin1'))[1]) < 4e6;
      export default { map: (line, emit) => emit(line + mark, [isWhole, isModest()]) };`,
  });
  const mount = `<property><name>fs.viewfs.mounttable.test.link./data</name><value>file:${cwd}/in</value></property>`;
  const events = folder();
  const logging = ['enabled true', `dir ${events}`, 'compress false', 'rolling.enabled false']
    .map((setting) => `spark.eventLog.${setting}\n`)
    .join('');
  const site = folder({
    'core-site.xml': `<configuration>${mount}</configuration>`,
    'spark-defaults.conf': `spark.files ${cwd}/extra.txt\nspark.submit.deployMode cluster\n${logging}`,
  });
  const env = { HADOOP_CONF_DIR: site, SPARK_CONF_DIR: site };
  await expectSame(cwd, ['--job', 'job.js'], 'local[2]', { local: ['in'], spark: ['viewfs://test/data/*'], env });
  // The log lists every setting. With another class for local files, Hadoop's `FileSystem.getLocal` would throw.
  const settings = Object.values(readTree(events)).join('');
  expect([settings.includes('fs.viewfs.mounttable.test'), settings.includes('fs.file.impl')]).toEqual([true, false]);
});

test.runIf(process.platform === 'linux')('a sort of 400 MB keeps each task within its documented memory', async () => {
  const cwd = folder({
    'job.js': `import { appendFileSync, readFileSync } from 'node:fs';
      import { lines, t, verbatim } from 'mrstream';
      const peak = (pid) => /VmHWM:\\s+(\\d+)/.exec(readFileSync('/proc/' + pid + '/status', 'latin1'))[1] / 1024;
      export default {
        input: lines(t.bytes), key: t.bytes, value: t.bytes.optional(), map: (line, emit) => emit(line), output: verbatim(),
        partitioner: 'total-order',
        // The task's parent is its Python worker.
        cleanup: () => appendFileSync(process.env.PEAKS, peak('self') + peak(process.ppid) + '\\n'),
      };`,
  });
  const script = `"$NODE" "$GEN" tera 4000000 > in.txt && mrstream --job job.js -r 2 -m 32M --spark 'local[2]' in.txt -o out &&
    cat out/part* | LC_ALL=C sort -c && cat out/part* | wc -l`;
  const env = { GEN: join(ROOT, 'test/bench/gen.mjs'), PEAKS: join(cwd, 'peaks') };
  const { code, stdout, stderr } = await shell(script, { cwd, env });
  expect([code, stdout], stderr).toEqual([0, '4000000\n']);
  const peaks = readFileSync(env.PEAKS, 'utf8').trim().split('\n').map(Number);
  expect(peaks.length).toBeGreaterThan(3);
  expect(Math.max(...peaks)).toBeLessThan(32 + 210);
});

test('Parquet goes to Spark SQL and comes back with its values and types', async () => {
  const cwd = folder({
    'in.csv': 'id,eur,at,k\n9007199254740993,0.10,2024-05-01T10:00:00.123456Z,a\n2,,2024-05-02T00:00:00Z,b\n',
    'again.py': `from pyspark.sql import SparkSession
table = SparkSession.builder.getOrCreate().read.parquet('ours')
print(table.schema.simpleString())
table.write.parquet('theirs')`,
  });
  await mrstream('cat --select id:n,eur:n,at:d,k in.csv --output-by k --output-format parquet -o ours'.split(' '), {
    cwd,
  });
  const { stdout } = await start('spark-submit', ['--master', 'local[1]', 'again.py'], { cwd }).done;
  expect(stdout).toContain('struct<id:bigint,eur:decimal(38,1),at:timestamp,k:string>');
  expect((await mrstream(['sort', '--by', 'k', 'theirs'], { cwd })).stdout).toBe(
    'id,eur,at,k\n9007199254740993,0.1,2024-05-01T10:00:00.123456000,a\n2,,2024-05-02T00:00:00.000000000,b\n',
  );
});
