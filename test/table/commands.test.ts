import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { mrstream, shell } from '../support/cli.js';
import { folder, readTree } from '../support/files.js';
import { asLines, times } from '../support/jobs.js';

const TABLE = 'Name,n,odd name,date\nann,10,x,2024-03-01T23:30:00-02:00\nbo,9,,01.02.2024\ncy,,z,\n';
const JSONL = '{"id":9007199254740993,"user":{"name":"Al"},"ms":5,"tags":["a"]}\n{"id":2,"ms":null,"s":"7"}\n';

test('cells are text until they meet a number', async () => {
  const cases = {
    'n > 9': ['true', 'false', 'false'],
    "n > '9'": ['false', 'false', 'false'],
    'n + 1': ['11', '10', ''],
    "NAME + '!' + n": ['ann!10', 'bo!9', 'cy!'],
    'Math.max(n, 9.5)': ['10', '9.5', ''],
    '[9, 11].includes(n)': ['false', 'true', 'false'],
    '(name === "bo" ? n : 1) * 2': ['2', '18', '2'],
    "$['odd name'] || $file": ['x', '-', 'z'],
    'date(date)': ['2024-03-02', '2024-02-01', ''],
    'time(date) / 864e5 % 1': ['0.0625', '0', ''],
    'round(n * 0.1005, 2)': ['1.01', '0.9', ''],
    "name.split('').map((row) => row + n).join('')": ['a10n10n10', 'b9o9', 'cy'],
    'JSON.stringify({ n }).length': ['10', '9', '8'],
  };
  const lets = Object.keys(cases).flatMap((text, index) => ['--let', `c${index}=${text}`]);
  const { stdout, stderr } = await mrstream(
    [
      'cat',
      ...lets,
      '--select',
      Object.keys(cases)
        .map((_, index) => `c${index}`)
        .join(),
    ],
    { input: TABLE },
  );
  expect([stderr, ...stdout.trimEnd().split('\n').slice(1)]).toEqual([
    '',
    ...times(3, (row) =>
      Object.values(cases)
        .map((cells) => cells[row])
        .join(),
    ),
  ]);
});

test('JSON values keep their types, and a path through a missing object is empty', async () => {
  const lets = [
    'up=user.name.toUpperCase()',
    'next=ms + 1',
    'low=ms < 9',
    'same=s === 7',
    'first=tags[0]',
    'ms=id > 2',
  ].flatMap((each) => ['--let', each]);
  expect((await mrstream(['cat', ...lets], { input: JSONL })).stdout).toBe(
    '{"id":9007199254740993,"user":{"name":"Al"},"ms":true,"tags":["a"],"up":"AL","next":6,"low":true,"same":false,"first":"a"}\n' +
      '{"id":2,"ms":false,"s":"7","up":null,"next":null,"low":false,"same":false,"first":null}\n',
  );
});

test.concurrent.each([
  [
    ['cat', '--where', 'n + name > 1'],
    2,
    /write num\(n\) \+ num\(name\), and for text text\(n\).*\n {2}n \+ name > 1\n {4}\^/,
  ],
  [['cat', '--where', 'n > 1 && nmae'], 2, /no column "nmae"; the columns are Name, n, odd name, date\n.*\n {11}\^/],
  [['cat', '--where', 'n = 1'], 2, /write ===/],
  [['cat', '--where', 'n > '], 2, /ends too soon/],
  [['cat', '--where', 'n); process.exit(0); ('], 2, /unexpected token/],
  [['cat', '--let', 'n == 1'], 2, /expected NAME=EXPRESSION/],
  [['cat', '--where', 'name > 1'], 1, /stdin:2: column "Name": expected a number, got "ann"/],
  [['cat', '--where', 'JSON.parse(name)'], 1, /stdin:2: map failed on "ann,10/],
  [['group', '--by', 'name', '--order', 'total'], 2, /no column "total"; its columns are name, count/],
  [['group', '--agg', 'p101:n'], 2, /p0 to p100/],
  [['cat', '--pattern', '(a)'], 2, /named groups/],
  [['join', '--on', 'n', '-'], 2, /two inputs/],
])('%j is refused', async (args, code, message) => {
  expect(await mrstream(args, { input: TABLE })).toMatchObject({
    code,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test.concurrent.each([
  [
    'a cell that no expression reaches is not read',
    ['group', '--where', "k === 'a' && v > 0", '--agg', 'sum:v'],
    'k,v\na,1\nb,junk\na,2\n',
    'sum_v\n3\n',
  ],
  [
    'an integer that a number cannot hold is a bad record',
    ['cat', '--where', 'v > 0', '--skip-bad-records'],
    'v\n9007199254740993\n1\n',
    'v\n1\n',
  ],
  [
    "the file's own decimal mark counts",
    ['cat', '--let', 'w=v * 2'],
    'k;v\na;1,25\nb;1.000\n',
    'k;v;w\na;1,25;2,5\nb;1.000;2000\n',
  ],
  [
    'totals of rounded numbers are exact',
    ['group', '--let', 'w=round(v / 10, 1)', '--agg', 'sum:w'],
    'v\n1\n2\n',
    'sum_w\n0.3\n',
  ],
  [
    'names and cells stay text',
    ['cat', '--let', "__proto__=$['a\\'); throw 1; (\\'']", '--output-format', 'jsonl'],
    "a'); throw 1; (',2,1\n`+x+`,b,c\n",
    '{"a\'); throw 1; (\'":"`+x+`","2":"b","1":"c","__proto__":"`+x+`"}\n',
  ],
  [
    'a suffix types a column',
    ['cat', '--select', 'date:d,n:n', '--output-format', 'jsonl', '--limit', '2'],
    TABLE,
    '{"date":"2024-03-02T01:30:00.000Z","n":10}\n{"date":"2024-02-01","n":9}\n',
  ],
  ['columns with no header keep the order asked for', ['cat', '--no-header', '--select', '3,1'], 'a,b,c\n', 'c,a\n'],
  ['a bad row past the limit is never met', ['cat', '--limit', '1', '--where', 'v > 0'], 'v\n1\nx\n', 'v\n1\n'],
  [
    'rows may differ in length at blanks',
    ['cat', '--delimiter', 'whitespace', '--no-header', '--output-format', 'csv'],
    `${' a \t b\n'.repeat(200)}c d e\n`,
    `${'a,b,\n'.repeat(200)}c,d,e\n`,
  ],
  [
    'and stay as they were typed',
    ['sort', '--delimiter', 'whitespace', '--by', 'n:n'],
    'k   n\na  10\nb   9\n',
    'k   n\nb   9\na  10\n',
  ],
  [
    'a line that does not match is a bad record',
    ['cat', '--pattern', '^(?<k>\\w)=(?<v>\\d)?', '--skip-bad-records'],
    'a=1\n?\nb=\n',
    'k,v\na,1\nb,\n',
  ],
  [
    'a late field of JSON in a pipe gets its column',
    ['cat', '--output-format', 'csv'],
    `${'{"k":"abcdefghijklmnopqrstuvwxyz"}\n'.repeat(140_000)}{"z":1}\n`,
    `k,z\n${'abcdefghijklmnopqrstuvwxyz,\n'.repeat(140_000)},1\n`,
  ],
  [
    'describe as JSON',
    ['describe', '--output-format', 'jsonl'],
    'v,w\n10,\n9,\n,x\n',
    '{"column":"v","kind":"number","empty":1,"least":9,"greatest":10,"example":"10"}\n{"column":"w","kind":"text","empty":2,"least":"x","greatest":"x","example":"x"}\n',
  ],
])('%s', async (_, args, input, stdout) => {
  expect(await mrstream(args, { input })).toMatchObject({ code: 0, stdout });
});

test('cat refuses a misspelt field of JSON before it writes a row', async () => {
  expect(await mrstream(['cat', '--where', '!sm'], { input: JSONL })).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/no column "sm".*\n {2}!sm\n {3}\^/),
  });
});

test('describe reads the head, or with --all the rest too', async () => {
  const input = `v\n${asLines(times(12_000, (i) => i))}`;
  expect((await mrstream(['describe'], { input })).stdout).toMatch(/10,000 were read.*\nv +number +0 +0 +9999 /s);
  expect((await mrstream(['describe', '--all'], { input })).stdout).toMatch(/12,000\n.*\nv +number +0 +0 +11999 /s);
});

test('cat stops reading at its limit', async () => {
  expect(await shell('{ yes a,b || true; } | mrstream cat --no-header --limit 2')).toMatchObject({
    code: 0,
    stdout: 'a,b\na,b\n',
  });
});

test.each([[[]], [['--per', 'k']]])('a sort with a limit and %j sorts only what it keeps', async (per) => {
  const cwd = folder({ 'in.csv': `k,v\n${asLines(times(60_000, (i) => `${i % 3},${i}`))}` });
  const { stdout } = await mrstream(
    ['sort', ...per, ...'--by v:nr --limit 2 -m 256K --workers 0 --stats s.json in.csv'.split(' ')],
    { cwd },
  );
  expect(stdout).toBe(
    per.length > 0 ? 'k,v\n0,59997\n0,59994\n1,59998\n1,59995\n2,59999\n2,59996\n' : 'k,v\n2,59999\n1,59998\n',
  );
  expect(JSON.parse(readFileSync(join(cwd, 's.json'))).counters).toMatchObject({
    combineOutputRecords: per.length > 0 ? 6 : 2,
    spilledRuns: 0,
  });
});

test.each([
  ['ok', '1'],
  ['!ok', '2 3'],
  ['ok === true', '1'],
  ['false == ok', '2'],
  ['ok !== (n > 1)', '1 2 3'],
  ['n > 2 || (ok && note)', '1 3'],
  ['(ok ? 1 : 0) === 0', '2 3'],
  ["ok === 'false'", '2'],
  ['note', '1 2'],
])('a column of true and false passes %s in rows %s', async (where, rows) => {
  const input = 'n,ok,note\n1,TRUE,false\n2,false,x\n3,,\n';
  const { stdout } = await mrstream(['cat', '--where', where, '--select', 'n'], { input });
  expect(stdout).toBe(asLines(['n', ...rows.split(' ')]));
});

test('an integer that a number would round is refused, and the advice finds its row', async () => {
  const input = `{"id":9007199254740992}\n${JSONL}`;
  const keep = (where) => mrstream(['cat', '--select', 'id', '--where', where], { input });
  const advice = "text(id) === '9007199254740993'";
  expect(await keep('id == 9007199254740993')).toMatchObject({ code: 2, stderr: expect.stringContaining(advice) });
  for (const where of [advice, 'id === 9007199254740993n'])
    expect((await keep(where)).stdout).toBe('{"id":9007199254740993}\n');
});

describe('a field that holds a number in its first row', () => {
  const selected = (line) =>
    mrstream(['cat', '--select', 'v', 'in.jsonl'], { cwd: folder({ 'in.jsonl': asLines(['{"v":1}', line]) }) });

  test.each([
    ['a number too large for a float', '{"v":1e999}'],
    ['a long list of objects', `{"v":[${Array(1500).fill('{}')}]}`],
  ])('may go on to hold %s', async (_, line) => {
    expect((await selected(line)).stdout).toBe(asLines(['{"v":1}', line]));
  });

  test('may stand beside text with millions of escapes', async () => {
    const { stdout } = await selected(`{"v":1.0,"s":"${'\\n'.repeat(7_000_000)}"}`);
    expect(stdout).toBe(asLines(['{"v":1}', '{"v":1.0}']));
  });

  test('is refused at the line that nests too deep', async () => {
    const { stderr } = await selected(`{"v":1.0,"d":${'['.repeat(20_000)}${']'.repeat(20_000)}}`);
    expect(stderr).toContain('in.jsonl:2: values are nested more than 1,000 deep');
  });
});

describe("a join's first rows", () => {
  const joined = (left, right, ...flags) =>
    mrstream(['join', '--on', 'k', ...flags, 'left', 'right'], {
      cwd: folder({ left: asLines(left), right: asLines(right) }),
    });

  test.each([
    [['k', '7', '8'], ['k', '7.0', '8.0'], '0 and 0.0'],
    [['k', '10.50', '3.25'], ['k', '10.5', '3.25'], '0.00 and 0'],
    [['{"k":7.0}'], ['{"k":7}'], '0.0 and 0'],
  ])('show that the keys %j and %j differ in form', async (left, right, forms) => {
    expect((await joined(left, right)).stderr).toContain(`column "k" has the forms ${forms}, which differ as text`);
  });

  test.each([
    [
      ['k', '10.50'],
      ['k', '3.25'],
    ],
    [['k', '7', '1.5'], ['{"k":7}']],
    [
      ['k', '1.10', 'main'],
      ['k', '2'],
    ],
  ])('give no warning for %j and %j', async (left, right) => {
    expect(await joined(left, right)).toMatchObject({ code: 0, stderr: '' });
  });

  test('show what the columns of an expression hold', async () => {
    const [left, right] = [
      ['k', 'a', 'b'],
      ['k,day,paid', 'a,01/18/2024,false', 'b,03/18/2024,true'],
    ];
    expect((await joined(left, right, '--where', 'paid', '--select', 'k')).stdout).toBe('k\nb\n');
    expect((await joined(left, right, '--where', "day > '2024-02-01'")).stderr).toContain('would be compared as text');
  });
});

describe('a column of dates that meets text', () => {
  const keep = (where, ...days) => mrstream(['cat', '--where', where], { input: asLines(['day', ...days]) });

  test.each([
    ["day > '2024-03-01'", '03/18/2024'],
    ["'2024-03-18' === day", '2024/03/18'],
    ["day >= '01.03.2024'", '18.03.2024'],
    ["day < '2024/10/1'", '2024/3/18'],
  ])('refuses %s on %s', async (where, day) => {
    expect(await keep(where, day)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(`dates such as "${day}" would be compared as text; compare date(day) with`),
    });
  });

  test.each([
    ["day >= '2024-03-18 11:00:00'", '2024-03-18T10:00:00'],
    ["day === '2024-03-18T10:00:00'", '2024-03-18T10:00:00.000'],
    ["day <= '2024-03-18 10:00'", '2024-03-18 10:00:00'],
    ["'2024-03-18 10:00' < day", '2024-03-18 10:00:00'],
    ["day >= '2024-03-18 00:00'", '2024-03-18'],
    ["day >= '2024-03-18T09:00:00+00:00'", '2024-03-18T10:00:00+02:00'],
  ])('refuses the time in %s on %s', async (where, day) => {
    expect(await keep(where, day)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('would be compared as text; compare time(day) with time('),
    });
  });

  test.each([
    ["day >= '2024-3-1'", '2024-03-18', "write the date as 'YYYY-MM-DD'"],
    ["date(day) >= '03/02/2024'", '03/18/2024', "write the date as 'YYYY-MM-DD'"],
    ["['2024-03-18'].includes(day)", '03/18/2024', 'compare date(day) with'],
    ["day >= '2024-02-01'", '20240118', 'compare date(day) with'],
    ["time(day) >= '2024-02-01'", '2024-03-18', 'for a time, write time("2024-02-01")'],
  ])('refuses %s on %s before any work', async (where, day, advice) => {
    expect(await keep(where, day)).toMatchObject({ code: 2, stderr: expect.stringContaining(advice) });
  });

  test.each([
    ["day >= new Date('2024-03-02')", '2024-03-02', '2024-03-01'],
    ["day > '2024-03-18T09:00:00+02:00'", '2024-03-18T10:00:00+02:00', '2024-03-18T08:00:00+02:00'],
    ["day <= '2024-03-18 10:00:00'", '2024-03-18 10:00:00', '2024-03-18 10:00:01'],
    ["day >= '2024-03-18T10:00'", '2024-03-18T10:00:00Z', '2024-03-18T09:59:59Z'],
    ["'2024-03-18T10:00' > day", '2024-03-18T09:59:59Z', '2024-03-18T10:00:00Z'],
    ["time(day) >= time('2024-03-18 11:00')", '2024-03-18T11:00:00Z', '2024-03-18T10:00:00Z'],
    ["date(day) > '2024-03-01'", '03/18/2024', '01/18/2024'],
    ["text(day) > '02'", '03/18/2024', '01/18/2024'],
    ["day === '03/18/2024'", '03/18/2024', '01/18/2024'],
    ["day > '2024/03/01'", '2024/03/18', '2024/01/18'],
    ["day > '2024-03'", '2024-03-18T10:00:00Z', '2024-01-18'],
  ])('lets %s keep %s and drop %s', async (where, kept, dropped) => {
    expect(await keep(where, kept, dropped)).toMatchObject({ code: 0, stdout: `day\n${kept}\n` });
  });
});

test.each([
  ['GET /a 200 5\nGET /b 404 7\n', 'each line is one column; to split a log, use --pattern or --delimiter whitespace'],
  [
    '{"data":{"items":[{"id":1}]}}',
    'the input is one row; if the rows are the items of "data.items", say so with --json-path',
  ],
  ['full name\nAl Bo\n', undefined],
  ['{"items":[{"id":1}]}\n{"items":[]}\n', undefined],
])('describe of %j advises: %s', async (input, advice) => {
  expect(await mrstream(['describe'], { input })).toMatchObject({
    code: 0,
    stderr: advice ? `mrstream: ${advice}\n` : '',
  });
});

test('blanks at the end of a line do not defeat a pattern, and stay where it takes them', async () => {
  const read = async (pattern) => (await mrstream(['cat', '--pattern', pattern], { input: 'a 1  \na 2\n' })).stdout;
  expect(await read('(?<ms>\\d+)$')).toBe('ms\n1\n2\n');
  expect(await read('a (?<rest>.*)$')).toBe('rest\n"1  "\n2\n');
});

describe('join', () => {
  test.each([
    [',', ';'],
    [';', ','],
    [',', '|'],
  ])("writes the left's delimiter %s, and not the right's %s", async (left, right) => {
    const cwd = folder({ 'l.csv': `k${left}a\n1${left}x\n`, 'r.csv': `k${right}b\n1${right}y\n` });
    const { stdout } = await mrstream(['join', '--on', 'k', 'l.csv', 'r.csv'], { cwd });
    expect(stdout).toBe('k,a,b\n1,x,y\n'.replaceAll(',', left));
  });

  test("holds when one key's rows are larger than memory, on both sides", async () => {
    const padding = 'x'.repeat(300);
    const cwd = folder({
      'l.csv': `k,a,p\n${asLines(times(300, (i) => `1,${i},${padding}`))}`,
      'r.csv': `k,b,q\n${asLines(times(400, (i) => `1,${i},${padding}`))}`,
    });
    const { stdout } = await mrstream(
      ['join', '--on', 'k', '--where', 'p === q', '--select', 'a,b', '-m', '64K', 'l.csv', 'r.csv'],
      { cwd },
    );
    expect(stdout).toBe(`a,b\n${asLines(times(120_000, (i) => `${Math.floor(i / 400)},${i % 400}`))}`);
  });

  test('adds columns to JSON as it was typed, and a late clash gets _2', async () => {
    const cwd = folder({ 'r.csv': 'code,name\n01,Al\n' });
    const input = `{"u": 1, "p": 1.50}\n${'{"u":7}\n'.repeat(200)}{"u":1,"name":"own"}\n`;
    expect((await mrstream(['join', '--on', 'u=code:n', '-', 'r.csv'], { cwd, input })).stdout).toBe(
      '{"u": 1, "p": 1.50,"name":"Al"}\n{"u":1,"name":"own","name_2":"Al"}\n',
    );
  });
});

describe('--output-file', () => {
  test('takes its format and gzip from the name, and replaces a file only when told to', async () => {
    const cwd = folder({ 'in.csv': 'k\na\n' });
    const run = (...more) => mrstream(['cat', 'in.csv', '--output-file', 'out.jsonl.gz', ...more], { cwd });
    expect([(await run()).code, (await run()).code, (await run('--overwrite')).code]).toEqual([0, 2, 0]);
    expect(String(gunzipSync(readFileSync(join(cwd, 'out.jsonl.gz'))))).toBe('{"k":"a"}\n');
    expect(readdirSync(cwd)).toEqual(['in.csv', 'out.jsonl.gz']);
  });

  test('leaves the old file if the run fails, and never replaces an input', async () => {
    const files = { 'in.csv': 'k\n1\nx\n', 'out.csv': 'old' };
    const cwd = folder(files);
    const run = (file) =>
      mrstream(['cat', '--where', 'k > 0', 'in.csv', '--output-file', file, '--overwrite'], { cwd });
    expect([(await run('out.csv')).code, (await run('in.csv')).code, readTree(cwd)]).toEqual([1, 2, files]);
  });

  test('is suggested for a directory that is named like a file', async () => {
    expect((await mrstream(['cat', '-o', 'out.csv'], { cwd: folder(), input: 'k\na\n' })).stderr).toContain(
      '--output-file',
    );
  });
});

test('a job whose result is an object is told once how to get columns', async () => {
  const cwd = folder({
    'job.js':
      "import { count, folds } from 'mrstream'; export default { map: (line, emit) => emit(line, 1), reduce: folds({ count }) };",
  });
  const { stderr } = await mrstream(['--job', 'job.js', '--output-format', 'csv'], { cwd, input: 'a\nb\n' });
  expect(stderr).toMatch(/^mrstream: a result is an object.*output: csv\(.*\}\)\n$/);
});

test.concurrent.each(['cat', 'group', 'sort', 'join', 'describe'])(
  '%s --help starts with examples',
  async (command) => {
    expect((await mrstream([command, '--help'])).stdout).toMatch(new RegExp(`^Examples:\n  mrstream ${command} `));
  },
);
