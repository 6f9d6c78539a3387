import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder, readTree } from '../support/files.js';
import { seeded } from '../support/streams.js';
import { BARE, EMP, toJsonLines } from '../support/tables.js';

const group = (flags, options) => mrstream(['group', ...flags.split(' ')], options);

test.each([
  [
    'gives every aggregate, sorted by key',
    '--by deptno --agg count,sum:sal,mean:comm,min:hiredate,max:ename,first:comm,last:job,median:sal,distinct:job,count:comm',
    EMP,
    `deptno,count,sum_sal,mean_comm,min_hiredate,max_ename,first_comm,last_job,median_sal,distinct_job,count_comm
10,3,8750,,1981-06-09,MILLER,,CLERK,2450,3,0
20,5,10875,,1980-12-17,SMITH,,ANALYST,2975,3,0
30,6,9400,550,1981-02-20,WARD,300,CLERK,1375,3,4
`,
  ],
  ['takes columns by number', '--no-header --by 8 --agg sum:6', BARE, '10,8750\n20,10875\n30,9400\n'],
  ['gives one row with no --by', '--agg count,max:sal', gzipSync(EMP), 'count,max_sal\n14,5000\n'],
  ['sums exactly', '--agg sum:v', 'v\n0.10\n0.20\n9007199254740993\nNULL\n', 'sum_v\n9007199254740993.3\n'],
  [
    'keeps the delimiter and decimal mark',
    '--by k --agg sum:v',
    'Title\n\nK;V\na;1,5\na;1.000,25\n',
    'k;sum_v\na;1001,75\n',
  ],
  ['keeps codes apart, in text order', '--by k', 'k\n010\n10\n9\n1E1\n', 'k,count\n010,1\n10,1\n1E1,1\n9,1\n'],
  [
    'merges and orders numbers with :n',
    '--by k:nr,x',
    'k,x\n9,a\n,a\n010,a\n1E1,a\n',
    'k,x,count\n10,a,2\n9,a,1\n,a,1\n',
  ],
  ['reads days with :d', '--by d:d --agg max:d:d', 'd\n20200102\n2 Jan 2020\n', 'd,max_d\n2020-01-02,2020-01-02\n'],
  [
    'reads one column in several ways',
    '--by v --agg sum:v,min:v:t,max:v',
    'v\n07\n07\n',
    'v,sum_v,min_v,max_v\n07,14,07,7\n',
  ],
  [
    'has no result for empty cells',
    '--by k --agg sum:v,median:v,distinct:v',
    'k,v\na,\n',
    'k,sum_v,median_v,distinct_v\na,,,\n',
  ],
  ['gives a header for a header', '--by k', 'k,v\n', 'k,count\n'],
  ['gives a row for no input', '--agg count,sum:v', '', 'count,sum_v\n0,\n'],
  [
    'takes any name',
    '--by __proto__,É,a"b`); --agg sum:constructor --output-format jsonl',
    '__proto__,é,"a""b`);",constructor\nx,y,z,2\n',
    '{"__proto__":"x","É":"y","a\\"b`);":"z","sum_constructor":2}\n',
  ],
  [
    'follows paths in JSON, and keeps types and ids',
    '--input-format jsonl --by u.id --agg sum:ms,last:u',
    '{"u":{"id":"1"},"ms":1}\n{"u":{"id":18446744073709551615},"ms":2}\n{"ms":3}\n{"u":{"id":1}}\n',
    `{"u.id":1,"sum_ms":null,"last_u":{"id":1}}
{"u.id":18446744073709551615,"sum_ms":2,"last_u":{"id":18446744073709551615}}
{"u.id":"1","sum_ms":1,"last_u":{"id":"1"}}
{"u.id":null,"sum_ms":3,"last_u":null}
`,
  ],
  ['gives an array for an array', '--input-format json --by k', '[{"k":1},{"k":1}]', '[\n{"k":1,"count":2}\n]\n'],
])('group %s', async (_, flags, input, stdout) => {
  expect(await group(flags, { input })).toMatchObject({ code: 0, stdout, stderr: '' });
});

test.each([
  [
    '--by dept',
    EMP,
    2,
    'there is no column "dept"; the columns are empno, ename, job, mgr, hiredate, sal, comm, deptno',
  ],
  ['--by clerk', EMP, 2, 'there is no column "clerk"; the columns are empno,'],
  ['--by paris', 'name,city\nann,Paris\nbo,Rome\n', 2, 'the columns are name, city'],
  ['--input-format jsonl --by x', '{"a":{"b":1},"c":2}', 2, 'the columns are a.b, c'],
  ['--agg total:sal', EMP, 2, 'expected one of count, sum'],
  ['--agg sum', EMP, 2, 'sum needs a column'],
  ['--agg count,count', EMP, 2, 'two columns named "count"'],
  ['--agg sum:ename', EMP, 1, 'stdin:2: column "ename": expected a number, got "SMITH"'],
  ['--agg min:v', 'v\n1\nx\n', 1, 'stdin:3: column "v": expected a number, like the first'],
  ['--no-header --by 2', 'Title\na,b\nc,d\n', 1, 'stdin:1: expected 2 fields, got 1'],
  ['--by comm', gzipSync(EMP).subarray(0, 10), 1, 'cut short'],
])('group %s is refused', async (flags, input, code, message) => {
  expect(await group(flags, { input })).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(message) });
});

test('files of several formats make one table, in folders', async () => {
  const cwd = folder({
    'in/a.jsonl': '',
    'in/b.jsonl': toJsonLines([{ k: 1, v: 'x' }]),
    'in/c.csv': 'V;K\ny;1\nz;2\n',
  });
  await group('--by k --agg count,max:v in --output-format csv --output-by k --output out', { cwd });
  expect(readTree(join(cwd, 'out'))).toEqual({
    _SUCCESS: '',
    'k=1/part-r-00000': 'k,count,max_v\n1,2,y\n',
    'k=2/part-r-00000': 'k,count,max_v\n2,1,z\n',
  });
});

test('a pipe gives the right table with spills, workers and reducers', async () => {
  const random = seeded(4);
  const rows = Array.from({ length: 20_000 }, () => [Math.floor(random() * 3000), Math.floor(random() * 999) - 500]);
  const groups = new Map();
  for (const [k, v] of rows) groups.set(k, [...(groups.get(k) ?? []), v]);
  const expected = [...groups]
    .sort(([a], [b]) => a - b)
    .map(([k, all]) => {
      const sorted = all.toSorted((a, b) => a - b);
      const median = (sorted[all.length >> 1] + sorted[(all.length - 1) >> 1]) / 200;
      return `${[k, all.reduce((a, b) => a + b) / 100, sorted[0] / 100, all.at(-1) / 100, median, new Set(all).size]}\n`;
    });
  const input = `k,v\n${rows.map(([k, v]) => `${k},${v / 100}\n`).join('')}`;
  const { stdout } = await group('--by k:n --agg sum:v,min:v,last:v,median:v,distinct:v -m 64K --workers 2 -r 3', {
    input,
  });
  expect(stdout).toBe(`k,sum_v,min_v,last_v,median_v,distinct_v\n${expected.join('')}`);
});

test.each([
  ['plain', 'city,eur\nOslo,1\n', 'city,eur\nBern,2.5\n'],
  ['with byte order marks and CRLF', '\uFEFFcity;day\r\nOslo;2020-01-31\r\n', '\uFEFFcity;day\r\nBern;\r\n'],
  ['quoted', '"n","city"\n1,"Oslo"\n', '"n","city"\n2,"Bern"\n'],
])('skips the header of a second file in a pipe, though only text is read: %s', async (_, first, second) => {
  const { stdout, stderr } = await group('--by city --output-delimiter ,', { input: first + second });
  expect([stdout, stderr]).toEqual(['city,count\nBern,1\nOslo,1\n', '']);
});

test.each([
  ['city,name\nOslo,Ann\ncity,name\n', 'city', 'city,count\nOslo,1\ncity,1\n'],
  ['a\nb\na\n', 'a', 'a,count\na,1\nb,1\n'],
])('keeps a line like the header of a table of text, and warns: %j', async (input, column, expected) => {
  const { stdout, stderr } = await group(`--by ${column}`, { input });
  expect(stdout).toBe(expected);
  expect(stderr).toMatch(/repeats the header was read as a row/);
});
