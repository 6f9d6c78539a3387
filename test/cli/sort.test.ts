import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder, readTree } from '../support/files.js';
import { seeded } from '../support/streams.js';
import { EMP } from '../support/tables.js';

const sort = (flags, options) => mrstream(['sort', ...flags.split(' ')], options);

test('sort orders by several columns, under the header', async () => {
  const { stdout } = await sort('--by deptno:n,sal:nr,ename', { input: EMP });
  expect(stdout.match(/(?<=^\w+,)\w+/gm).join(' ')).toBe(
    'ename KING CLARK MILLER FORD SCOTT JONES ADAMS SMITH BLAKE ALLEN TURNER MARTIN WARD JAMES',
  );
});

test.each([
  ['keeps rows as typed', '--by k', '"K" ;v\r\nb;"say ""hi"""\r\n"a";"x\ny"', '"K" ;v\n"a";"x\ny"\nb;"say ""hi"""\n'],
  ['is stable in reverse', '--no-header --by 1:r', 'b,1\na,2\nb,3\na,4\n', 'b,1\nb,3\na,2\na,4\n'],
  ['puts empty numbers last', '--by v:nr', 'k,v\na,\nb,9\nc,1e2\nd,-0.5\n', 'k,v\nc,1e2\nb,9\nd,-0.5\na,\n'],
  [
    'tells long numbers apart',
    '--by v:n',
    'v\n9007199254740993\n9007199254740992\n',
    'v\n9007199254740992\n9007199254740993\n',
  ],
  [
    'orders dates in any form',
    '--by d:d --date-order dmy',
    'd\n20200102\n03/01/2020\n2020-01-01 10:00\n',
    'd\n2020-01-01 10:00\n20200102\n03/01/2020\n',
  ],
  ['gives a header for a header', '--by k', 'k,v\n', 'k,v\n'],
  ['gives nothing for nothing', '--by k', '', ''],
  [
    'keeps JSON lines as typed',
    '--input-format jsonl --by a.b',
    '{"a": {"b":10}, "x":1.0}\n{"a":{"b":9}}\n',
    '{"a":{"b":9}}\n{"a": {"b":10}, "x":1.0}\n',
  ],
  [
    'keeps the digits in an array',
    '--input-format json --by k:r',
    '[{"k":1.0},\n {"k":2}]',
    '[\n{"k":2},\n{"k":1.0}\n]\n',
  ],
  [
    'converts a table without retyping it',
    '--by é:n --output-format jsonl',
    'é,__proto__\n010,"a"\n9,\n',
    '{"é":"9","__proto__":""}\n{"é":"010","__proto__":"a"}\n',
  ],
  [
    'converts JSON whose rows have different fields',
    '--input-format jsonl --by k --output-format csv',
    '{"k":"c","v":18446744073709551615}\n{"v":2,"k":"b"}\n{"k":"a","w":[1,2]}\n',
    'k,v,w\na,,"[1,2]"\nb,2,\nc,18446744073709551615,\n',
  ],
  [
    'converts JSON of one field',
    '--input-format jsonl --by k --output-format csv',
    '{"k":[2,1]}\n{"k":1}\n',
    'k\n1\n"[2,1]"\n',
  ],
])('sort %s', async (_, flags, input, stdout) => {
  expect(await sort(flags, { input })).toMatchObject({ code: 0, stdout, stderr: '' });
});

test.each([
  ['-r 2', EMP, 2, 'say what to sort by'],
  ['--by pay:n', EMP, 2, 'there is no column "pay"; the columns are empno,'],
  ['--by d:d', 'd\n03/04/2020\n', 1, '--date-order'],
  ['--input-format jsonl --by a', '{"a":{"b":1}}', 1, 'stdin:1: column "a": expected a number, text'],
])('sort %s is refused', async (flags, input, code, message) => {
  expect(await sort(flags, { input })).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(message) });
});

test('several files share one header, and are written afresh if they are laid out differently', async () => {
  const cwd = folder({ 'a.csv': 'k,v\nb,1\n', 'b.csv': 'K,V\na,2\n', 'c.csv': 'v;k\n3;c\n' });
  expect((await sort('--by k a.csv b.csv', { cwd })).stdout).toBe('k,v\na,2\nb,1\n');
  expect((await sort('--by k a.csv c.csv', { cwd })).stdout).toBe('k,v\nb,1\nc,3\n');
  expect((await sort('--by k a.csv c.csv --output-delimiter ;', { cwd })).stdout).toBe('k;v\nb;1\nc;3\n');
});

test.each([
  ['a.csv', 'k,v\nx,2\nx,1\n', 'k,v\nx,1\nx,2\n'],
  ['a.jsonl', '{"k":"x","v":2.50}\n{"k":"x","v":1}\n', '{"k":"x","v":1}\n{"k":"x","v":2.50}\n'],
])('the rows of %s go into folders', async (name, text, part) => {
  const cwd = folder({ [name]: text });
  await sort(`--by v:n ${name} --output-by k -o out`, { cwd });
  expect(readTree(join(cwd, 'out'))).toEqual({ _SUCCESS: '', 'k=x/part-r-00000': part });
});

test('the parts of a spilling sort each have the header, and join into a stable order', async () => {
  const random = seeded(4);
  const rows = Array.from({ length: 10_000 }, (_, i) => `${Math.floor(random() * 900) / 4},"row\n${i}"\n`);
  const cwd = folder();
  await sort('--by k:n -m 64K --workers 2 -r 3 -o out', { cwd, input: `k,v\n${rows.join('')}` });
  const sorted = rows.toSorted((a, b) => Number.parseFloat(a) - Number.parseFloat(b));
  const parts = Object.values(readTree(join(cwd, 'out'))).slice(1);
  expect(parts.map((part) => part.slice(0, 4))).toEqual(['k,v\n', 'k,v\n', 'k,v\n']);
  expect(parts.map((part) => part.slice(4)).join('')).toBe(sorted.join(''));
});
