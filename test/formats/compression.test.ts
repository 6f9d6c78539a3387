import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync, inflateRawSync } from 'node:zlib';
import { runJob } from 'mrstream';
import { describe, expect, test } from 'vitest';
import { shell, start } from '../support/cli.js';
import { folder, ROOT, readTree } from '../support/files.js';
import { asLines, failureOf, jobFile, MODES, printed, recordsOf, times } from '../support/jobs.js';

const salary = () =>
  jobFile(`defineJob({ input: csv({ 6: t.int, 8: t.text }), map: (row, emit) => emit(row[8], row[6]), reduce: sum })`);
const fixture = (name) => readFileSync(join(ROOT, 'test/fixtures/compressed', name));
const totals = (copies) => [8750, 10875, 9400].map((total, index) => [`${index + 1}0`, copies * total]);

describe.each(['emp.csv.zst', 'long.csv.zst', 'emp.csv.xz', 'emp.csv.bz2'])('%s', (name) => {
  const whole = fixture(name);

  test('is known by its first bytes, in chunks of any size, and streams joined by cat are all read', async () => {
    expect(await recordsOf(salary(), whole, { chunk: 7 })).toEqual(totals(1));
    expect(await recordsOf(salary(), Buffer.concat([whole, whole, whole]))).toEqual(totals(3));
  });

  test('fails in one line wherever it is cut or damaged, even when bad records are skipped', async () => {
    const damaged = Buffer.from(whole);
    damaged[whole.length >> 1] ^= 4;
    const cuts = [0, 3, 12, whole.length >> 1, whole.length - 5, whole.length - 1].map((end) => whole.subarray(0, end));
    const job = salary();
    for (const bytes of [...cuts, damaged, Buffer.concat([whole, Buffer.from('and more text')])]) {
      const inputs = join(folder({ [name]: bytes }), name);
      const { message } = await failureOf(printed(job, '', { inputs, skipBadRecords: true }));
      expect(message).toMatch(/^.*: the \w+ data (is cut short|cannot be read).*$/);
    }
  });
});

test('a zstd frame that needs a wider window than any decoder has is refused at once', async () => {
  const header = Buffer.from('28b52ffd80b0000000c0', 'hex');
  const { message } = await failureOf(recordsOf(salary(), Buffer.concat([header, Buffer.alloc(30)])));
  expect(message).toContain('zstd -dc --long=31');
});

test.each([
  ['many blocks', 'f"{random.getrandbits(400):x},,,,,{row},,10\\n"', 30_000],
  ['a block that unpacks to megabytes', 'f"{\'x\' * 9000},,,,,{row},,10\\n"', 500],
])('bzip2 of %s is read whole', async (_, line, rows) => {
  const script = `import bz2, random, sys; random.seed(1)
sys.stdout.buffer.write(bz2.compress("".join(${line} for row in range(${rows})).encode()))`;
  const { bytes } = await start('python3', ['-c', script]).done;
  expect(await recordsOf(salary(), bytes)).toEqual([['10', (rows * (rows - 1)) / 2]]);
});

describe('gzip', () => {
  const whole = gzipSync(asLines(times(300_000, (row) => `,,,,,${row},,${row % 2}`)), { level: 0 });
  const halves = [
    ['0', 22_499_850_000],
    ['1', 22_500_000_000],
  ];

  test('may be padded with zeros', async () => {
    expect(await recordsOf(salary(), Buffer.concat([whole, Buffer.alloc(3 << 20)]))).toEqual(halves);
  });

  test('is refused where other data follows, however far behind', async () => {
    const { message } = await failureOf(recordsOf(salary(), Buffer.concat([whole, Buffer.alloc(3 << 20), whole])));
    expect(message).toContain('other data follows the gzip data');
  });
});

test('a name gives the format under any compression', async () => {
  const cwd = folder({ 'a.jsonl': '{"k":1}\n' });
  const script = `python3 -c "import lzma; open('a.jsonl.xz', 'wb').write(lzma.compress(b'[1]\\n[2]\\n'))"
    mrstream group --agg sum:0 a.jsonl.xz`;
  expect(await shell(script, { cwd })).toMatchObject({ stdout: '{"sum_0":3}\n', stderr: '' });
});

describe.each(MODES)('several compressed files, %s', (_, mode) => {
  const listing = () =>
    jobFile('defineJob({ input: csv({ k: t.text, n: t.int }), map: (row, emit) => emit(row.k, row.n) })');
  const files = (spoil) =>
    Object.fromEntries(
      times(5, (file) => {
        const rows = times(9000, (row) =>
          spoil && file === 3 && row === 8000 ? 'k,x' : `k${row % 3},${(file * 9000 + row) * 7919}`,
        );
        return [`${file}.csv.gz`, gzipSync(asLines(['k,n', ...rows]))];
      }),
    );

  test('keep the order of their rows', async () => {
    const numbers = times(45000, (row) => row);
    const expected = times(3, (key) => numbers.filter((row) => row % 3 === key).map((row) => `k${key}\t${row * 7919}`));
    expect(await printed(listing(), '', { ...mode, inputs: folder(files()) })).toBe(asLines(expected.flat()));
  });

  test('give a bad record its line', async () => {
    const { message } = await failureOf(printed(listing(), '', { ...mode, inputs: folder(files(true)) }));
    expect(message).toContain('3.csv.gz:8002: column "n"');
  });
});

test('a large gzipped part is one member, whose bytes depend on its records alone', async () => {
  const text = asLines(times(200_000, (row) => `${row} ${(row * 7919) % 100_003} and some words`));
  const cwd = folder({ text });
  const copy = jobFile('defineJob({ reducers: 0, map: (line, emit) => emit(line) })');
  const parts = [];
  for (const memory of ['256M', '1M']) {
    await runJob(copy, { inputs: join(cwd, 'text'), output: join(cwd, memory), gzip: true, memory, workers: 0 });
    parts.push(readTree(join(cwd, memory), null)['part-m-00000.gz']);
  }
  expect(parts[0].equals(parts[1])).toBe(true);
  expect([gunzipSync(parts[0]), inflateRawSync(parts[0].subarray(10))].map((bytes) => String(bytes) === text)).toEqual([
    true,
    true,
  ]);
});

test('an output is not named as if it were compressed in another way', async () => {
  const { code, stderr } = await shell('echo a | mrstream cat --output-file out.csv.zst', { cwd: folder() });
  expect([code, stderr]).toEqual([2, expect.stringContaining('only gzip can be written')]);
});
