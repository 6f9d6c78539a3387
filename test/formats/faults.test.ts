import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { csv, jsonArray, jsonl, lines, mapReduce, t } from 'mrstream';
import { describe, expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder } from '../support/files.js';
import { collect } from '../support/streams.js';
import { copying, EMP, outputOf, rowsOf, TOTALS } from '../support/tables.js';

const SKIP = { skipBadRecords: true };

describe('gzip', () => {
  const whole = gzipSync(EMP);

  test('a file that is cut anywhere is an error, even when skipping', async () => {
    for (let length = 0; length < whole.length; length += length < 80 || length > whole.length - 20 ? 1 : 17) {
      await expect(outputOf('salary', { 'emp.csv.gz': whole.subarray(0, length) }, SKIP), `${length}`).rejects.toThrow(
        'cut short or damaged',
      );
    }
  });

  test.each([
    ['a wrong checksum', Buffer.concat([whole.subarray(0, -8), Buffer.alloc(8)])],
    ['a cut second member', Buffer.concat([whole, whole.subarray(0, 1)])],
    ['text after it', Buffer.concat([whole, Buffer.from(EMP)])],
    ['a member after zeros', Buffer.concat([whole, Buffer.alloc(4), whole])],
  ])('%s is an error', async (_, bytes) => {
    await expect(outputOf('salary', bytes, SKIP)).rejects.toThrow(/gzip data/);
    await expect(rowsOf(csv(), bytes, { size: 1 })).rejects.toThrow(/gzip data/);
  });

  test('zeros may pad the end', async () => {
    expect(await outputOf('salary', Buffer.concat([whole, Buffer.alloc(200_000)]))).toBe(TOTALS);
  });
});

describe.each([{ workers: 0 }, { workers: 2, memory: '64K' }])('bad records, with %j', (options) => {
  const rows = Array.from({ length: 6000 }, (_, i) => (i % 1000 === 999 ? 'n/a,10,"x\ny"\r\n' : '1,10,"x\r\ny"\n'));
  const text = `sep=,\nTitle\n\nsal,deptno,note\n${rows.join('')}`;

  test('the first fails the run, with its line', async () => {
    await expect(outputOf('salary', text, options)).rejects.toMatchObject({
      name: 'DataError',
      line: 2003,
      column: 'sal',
      reason: 'expected a number, got "n/a"',
    });
  });

  test('a rejects file has each in order, with lines that start again in each file', async () => {
    const rejects = join(folder(), 'rejects.jsonl');
    expect(await outputOf('salary', { 'a.csv': text, 'b.csv.gz': gzipSync(text) }, { ...options, rejects })).toBe(
      '10\t11988\n',
    );
    const expected = ['a.csv', 'b.csv.gz'].flatMap((file) =>
      [2003, 4003, 6003, 8003, 10003, 12003].map((line) => ({
        file: expect.stringContaining(file),
        line,
        column: 'sal',
        reason: 'expected a number, got "n/a"',
        text: 'n/a,10,"x\ny"',
      })),
    );
    expect(
      readFileSync(rejects, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toEqual(expected);
  });

  test('one more than the most allowed stops the run', async () => {
    expect(await outputOf('salary', text, { ...options, maxBadRecords: 6 })).toBe('10\t5994\n');
    await expect(outputOf('salary', text, { ...options, maxBadRecords: 5 })).rejects.toThrow(/:12003: .*maxBadRecords/);
  });

  test('an unclosed quote is fatal even when skipping', async () => {
    await expect(outputOf('salary', `${text}1,10,"open\n1,10,x\n`, { ...options, ...SKIP })).rejects.toThrow(
      /:12005: a quote opens/,
    );
  });

  test('an oversize record is fatal even when skipping', async () => {
    const long = `${text}1,10,${'x'.repeat(40_000)}\n`;
    await expect(outputOf('salary', long, { ...options, ...SKIP, maxRecordSize: '1K' })).rejects.toThrow(
      /:12005: .*maxRecordSize/,
    );
  });
});

test('the command says how to skip, and then how many it skipped', async () => {
  const input = EMP.replace('5000', 'n/a');
  expect(await mrstream(['--job', 'salary'], { input })).toMatchObject({
    code: 1,
    stdout: '',
    stderr: 'mrstream: stdin:10: column "sal": expected a number, got "n/a". Use --skip-bad-records to go on.\n',
  });
  expect(await mrstream(['--job', 'salary', '--skip-bad-records'], { input })).toMatchObject({
    code: 0,
    stdout: TOTALS.replace('8750', '3750'),
    stderr: 'mrstream: skipped 1 bad record\n',
  });
});

test.each([
  ['line', lines(), '', 'x'],
  ['header', csv(), '', 'x'],
  ['quote', csv(), 'a,b\n1,"', 'x\n'],
  ['JSON line', jsonl(), '{"a":"', 'x'],
  ['JSON item', jsonArray(), '[{"a":"', 'x'],
])('an endless %s is refused soon after the limit', async (_, format, start, filler) => {
  let given = 0;
  function* endless() {
    yield Buffer.from(start);
    for (; ; given += 65_536) yield Buffer.alloc(65_536, filler);
  }
  const stream = mapReduce(copying(format), { maxRecordSize: '256K', memory: '1M' });
  await expect(collect(Readable.from(endless()), stream)).rejects.toThrow(/longer than 256.*maxRecordSize/);
  expect(given).toBeLessThan(4 * 2 ** 20);
});

test('a record may be as long as the limit, and longer than the memory', async () => {
  const line = 'x'.repeat(200_000);
  expect(await rowsOf(lines(), `${line}\r\n${line}`, { maxRecordSize: 200_000, memory: '64K' })).toEqual([line, line]);
  await expect(rowsOf(lines(), `${line}\n`, { maxRecordSize: 199_999 })).rejects.toThrow('`maxRecordSize`');
});

test.each([
  [{ reducers: 10_001 }, 'reducers'],
  [{ delimiter: '::' }, 'delimiter'],
  [{ decimal: ';' }, 'decimal'],
  [{ dateOrder: 'ydm' }, 'dateOrder'],
  [{ encoding: 'klingon' }, 'encoding'],
  [{ inputFormat: 'xml' }, 'inputFormat'],
  [{ inputFormat: 'lines' }, 'inputFormat'],
  [{ maxRecordSize: '1G' }, 'maxRecordSize'],
  [{ outputFormat: 'xml' }, 'outputFormat'],
  [{ outputDelimiter: ';' }, "`outputFormat: 'csv'`"],
])('%j is wrong usage', async (options, flag) => {
  await expect(outputOf('salary', EMP, options)).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringContaining(flag),
  });
});

test('a table may have up to 100,000 columns', async () => {
  const header = (count) => `k${',x'.repeat(count - 1)}\n`;
  expect(await rowsOf(csv({ k: t.text }), header(100_000).repeat(2))).toEqual([{ k: 'k' }]);
  await expect(rowsOf(csv({ k: t.text }), header(100_001))).rejects.toThrow(/^line 1: .*more than 100,000 fields/);
});
