// Files that are easy to misread, or to refuse without need.
import { expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder } from '../support/files.js';

export const latin1 = (text) => Buffer.from(text, 'latin1');

function job(body) {
  return `import { count, csv, defineJob, jsonl, max, t } from 'mrstream'; export default defineJob({ ${body} });`;
}

export const JOBS = {
  'near.js': job('input: csv({ user: t.text, country: t.text }), map: (r, emit) => emit(r.country, 1), reduce: count'),
  'misspelt.js': job('input: jsonl({ orgin: t.text }), map: (r, emit) => emit(r.orgin, 1), reduce: count'),
  'latest.js': job('input: csv({ t: t.timestamp }), value: t.timestamp, map: (r, emit) => emit(0, r.t), reduce: max'),
  'copy.js': job('input: csv(), reducers: 0, map: (row, emit) => emit(row)'),
  'keys.js': job('input: jsonl({ k: t.text }), map: (r, emit) => emit(r.k, 1), reduce: count'),
};

/** Defines a test for each. Rows are repeated `n` times, so that a run can be made to spill and to use workers. */
export function testMisreads(n, engineFlags) {
  /** A case gives `[flags, input, stdout, what stderr holds]`. With no stdout, the run must fail. */
  const cases = {
    'a near header names the missing column': [
      '--job near.js',
      `country,user_name\n${'NO,cy\n'.repeat(n)}`,
      null,
      /no column "user".*--no-header/,
    ],
    '--no-header binds it by position': [
      '--job near.js --no-header',
      `country,user_name\n${'NO,cy\n'.repeat(n)}`,
      `cy\t${n}\nuser_name\t1\n`,
    ],
    'a misspelt JSON field is reported': [
      '--job misspelt.js',
      '{"origin":"a"}\n'.repeat(n),
      `\t${n}\n`,
      /"orgin"; did you mean "origin"/,
    ],
    ':d sorts by microseconds': [
      'sort --by t:d',
      `t\n${'2024-05-01T10:00:00.123900Z\n2024-05-01T10:00:00.123100Z\n'.repeat(n)}`,
      `t\n${'2024-05-01T10:00:00.123100Z\n'.repeat(n)}${'2024-05-01T10:00:00.123900Z\n'.repeat(n)}`,
    ],
    ':d keeps nanoseconds': [
      'group --agg max:t:d',
      `t\n${'2024-05-01T10:00:00.123456789Z\n2024-05-01T10:00:00.123456788Z\n'.repeat(n)}`,
      'max_t\n2024-05-01T10:00:00.123456789Z\n',
    ],
    't.timestamp says that it drops digits': [
      '--job latest.js',
      `t\n${'2024-05-01T10:00:00.123900Z\n'.repeat(n)}`,
      '0\t2024-05-01T10:00:00.123Z\n',
      /digits were dropped/,
    ],
    'long JSON numbers are different keys': [
      'group --by p --agg first:p',
      '{"p":12345678901234567.89}\n{"p":12345678901234567.1}\n'.repeat(n),
      '{"p":12345678901234567.1,"first_p":12345678901234567.1}\n{"p":12345678901234567.89,"first_p":12345678901234567.89}\n',
    ],
    'long JSON numbers reach a table as typed': [
      'sort --by p --output-format csv',
      '{"p":12345678901234567.89}\n{"p":12345678901234567.1}\n'.repeat(n),
      `p\n${'12345678901234567.1\n'.repeat(n)}${'12345678901234567.89\n'.repeat(n)}`,
    ],
    'an epoch in seconds is reported': [
      'group --agg max:t:d',
      `t\n${'1707369660\n'.repeat(n)}`,
      'max_t\n1970-01-20T18:16:09.660Z\n',
      /--epoch s\|ms\|us\|ns/,
    ],
    'day numbers of a spreadsheet are reported': [
      'group --agg max:t:d',
      `t\n${'45321\n'.repeat(n)}`,
      'max_t\n1970-01-01T00:00:45.321Z\n',
      /spreadsheet's day numbers/,
    ],
    'comments in JSON are suggested': [
      'group --by k --input-format jsonl',
      `// today\n${'{"k":1}\n'.repeat(n)}`,
      null,
      /--comment \/\n$/,
    ],
    'JSON with no rows makes an empty table': ['cat --input-format jsonl --output-format csv', '', ''],
    '--epoch s': [
      'group --agg max:t:d --epoch s',
      `t\n${'1707369660\n'.repeat(n)}`,
      'max_t\n2024-02-08T05:21:00.000Z\n',
    ],
    '--epoch ns': [
      'group --agg max:t:d --epoch ns',
      `t\n${'1707369660000000001\n'.repeat(n)}`,
      'max_t\n2024-02-08T05:21:00.000000001Z\n',
    ],
    'an ISO basic date': ['--job latest.js', `t\n${'20240131\n'.repeat(n)}`, '0\t2024-01-31T00:00:00.000Z\n'],
    'an ISO basic time': ['--job latest.js', `t\n${'20240131T120000Z\n'.repeat(n)}`, '0\t2024-01-31T12:00:00.000Z\n'],
    'money is a number': [
      'group --agg max:v,sum:v,min:v',
      `v\n${'$9\n$10\n($5.00)\n'.repeat(n)}`,
      `max_v,sum_v,min_v\n10,${14 * n},-5\n`,
    ],
    'a second currency is a bad record': [
      'group --agg sum:v',
      `v\n${'$9\n'.repeat(n)}€10\n`,
      null,
      `input:${n + 2}: column "v"`,
    ],
    'percentages are not compared as text': ['group --agg max:v', `v\n${'9%\n10%\n'.repeat(n)}`, null, /add :t/],
    'months are not compared as text': ['group --agg max:v', `v\n${'Dec 2023\nFeb 2024\n'.repeat(n)}`, null, /add :t/],
    'a second decimal mark is a bad record': [
      'group --agg sum:v',
      `k,v\n${'a,1.25\na,3.5\n'.repeat(n)}b,"1,2"\nb,7.25\n`,
      null,
      `input:${2 * n + 2}: column "v"`,
    ],
    'two marks below the first rows are reported': [
      'group --agg sum:v',
      `k,v\n${'a,1\n'.repeat(200 + n)}a,1.5\n${'a,1\n'.repeat(n)}b,"1,2"\n`,
      null,
      /different decimal marks/,
    ],
    'a comment is no header': [
      'sort --by n',
      `# columns: site, n\nsite,n\n${'a,1\n'.repeat(n)}`,
      `site,n\n${'a,1\n'.repeat(n)}`,
    ],
    '--comment drops lines anywhere': [
      'group --agg sum:n --comment #',
      `site,n\n${'a,1\n# it\'s "odd, this\n'.repeat(n)}`,
      `sum_n\n${n}\n`,
    ],
    'a second possible header is reported': [
      'group --by region',
      `Filter,region\nregion,n\n${'west,1\n'.repeat(n)}`,
      `region,count\n1,${n}\nn,1\n`,
      /--skip-lines 1/,
    ],
    '--skip-lines settles it': [
      'group --by region --skip-lines 1',
      `Filter,region\nregion,n\n${'west,1\n'.repeat(n)}`,
      `region,count\nwest,${n}\n`,
    ],
    'a title above a table of text could be its header': [
      'group',
      `name,\n${'Ann,x\nBob,y\n'.repeat(n)}`.replace('Ann', 'Cy'),
      `count\n${2 * n - 1}\n`,
      /line 2 was taken as the header, but line 1 could be; say --skip-lines 0/,
    ],
    '--skip-lines 0 makes it the header': ['group --skip-lines 0', `name,\n${'Ann,x\n'.repeat(n)}`, `count\n${n}\n`],
    'and a header of one name keeps its cells whole': [
      'group --skip-lines 0',
      `tags\n${'a;b\n'.repeat(n)}`,
      `count\n${n}\n`,
    ],
    'a title of two cells could lie above the header': [
      'group',
      `Sales,March,\nregion,q1,q2\n${'N,1,2\n'.repeat(n)}`,
      `count\n${n + 1}\n`,
      /line 1 was taken as the header, but line 2 could be; say --skip-lines 1/,
    ],
    'a title above names of numbers leaves no doubt': [
      'group',
      `Sales,\nregion,q1\n${'N,1\n'.repeat(n)}`,
      `count\n${n}\n`,
    ],
    'blank names do not hide the header': [
      'group --header',
      `name,,\n${'ann,1,2\nbob,3,4\n'.repeat(n)}`,
      `count\n${2 * n}\n`,
    ],
    'names that are numbers stay in place': [
      '--job copy.js --output-format csv',
      `country,2020,2019\n${'NO,5,4\n'.repeat(n)}`,
      `country,2020,2019\n${'NO,5,4\n'.repeat(n)}`,
    ],
    'a BOM after cat': ['group --no-header --by 1', '\uFEFFa,1\n\uFEFFa,2\n'.repeat(n), `a,${2 * n}\n`],
    'lone surrogates are bad records': [
      'group --by k --skip-bad-records',
      '{"k":"a"}\n{"k":"\\ud800"}\n{"k":"\\ud801"}\n'.repeat(n),
      `{"k":"a","count":${n}}\n`,
      `skipped ${(2 * n).toLocaleString('en-US')} bad`,
    ],
    'and in a job': [
      '--job keys.js',
      `${'{"k":"a"}\n'.repeat(n)}{"k":"\\ud800"}\n`,
      null,
      `input:${n + 1}: column "k"`,
    ],
    'EUC-KR is read as the standard says': [
      'group --no-header --by 1 --encoding euc-kr',
      latin1('\x8c\x63\n'.repeat(2 * n)),
      `똠,${2 * n}\n`,
    ],
    "pandas' index column": [
      'sort --by k --output-format jsonl',
      `,k\n${'0,a\n'.repeat(n)}`,
      '{"1":"0","k":"a"}\n'.repeat(n),
    ],
    'a repeated name': ['group --agg sum:amt_2', `k,amt,amt\n${'a,1,10\n'.repeat(n)}`, `sum_amt_2\n${10 * n}\n`],
    'a JSON name with a dot': [
      'group --by attrs.http.method',
      '{"attrs":{"http.method":"GET"}}\n'.repeat(n),
      `{"attrs.http.method":"GET","count":${n}}\n`,
    ],
    'a name with a comma': [
      ['group', '--agg', 'sum:"Amount, EUR"'],
      `k,"Amount, EUR"\n${'a,1\n'.repeat(n)}`,
      `"sum_Amount, EUR"\n${n}\n`,
    ],
    'a time after many dates': [
      'group --agg max:d:d',
      `d\n${'2024-01-01\n'.repeat(8000 + n)}2024-01-02 13:45:00\n`,
      'max_d\n2024-01-02T13:45:00.000Z\n',
    ],
    'a JSON field that comes late': [
      'group --agg max:late',
      `${'{"k":"abcdefgh"}\n'.repeat(6000 + n)}{"late":7}\n`,
      '{"max_late":7}\n',
    ],
    'and in a table made of JSON': [
      'sort --by k --output-format csv',
      `${'{"k":"abcdefgh"}\n'.repeat(6000 + n)}{"k":"z","late":7}\n`,
      `k,late\n${'abcdefgh,\n'.repeat(6000 + n)}z,7\n`,
    ],
    'a JSON field that never comes': [
      'group --by kye',
      '{"key":1}\n'.repeat(n),
      null,
      /no column "kye".*did you mean "key"/,
    ],
    'a last column that is filled late': [
      'group --by k --agg sum:v',
      `k,v,\n${'a,1,\n'.repeat(150 + n)}b,2,note\n`,
      `k,sum_v\na,${150 + n}\nb,2\n`,
    ],
    'another word for empty is suggested': [
      'group --agg count,mean:x',
      `x,y\n${'1,NA\nNA,5\n'.repeat(n)}`,
      null,
      /--null NA\n$/,
    ],
    '--null': [
      'group --agg count,mean:x --null NA --null -999',
      `x,y\n${'1,NA\nNA,5\n-999,1\n'.repeat(n)}`,
      `count,mean_x\n${3 * n},1\n`,
    ],
    'backslash escapes are suggested': [
      'group --by note',
      `id,note\n${'1,"say \\"hi\\""\n'.repeat(n)}`,
      null,
      /--escape '\\'\n$/,
    ],
    '--escape': [
      'group --by note --escape \\',
      `id,note\n${'1,"say \\"hi\\""\n'.repeat(n)}`,
      `note,count\n"say ""hi""",${n}\n`,
    ],
    'one cell settles the mark': [
      'group --agg sum:pop',
      `pop\n${'"1,234,567"\n"578,759"\n'.repeat(n)}`,
      `sum_pop\n${1813326 * n}\n`,
    ],
    'two-digit years': [
      'group --agg min:d:d,max:d:d --date-order mdy',
      `d\n${'10/13/98\n1/2/69\n1/2/68\n'.repeat(n)}`,
      'min_d,max_d\n1969-01-02,2068-01-02\n',
    ],
    'pretty-printed values': [
      'group --by k --output-format csv',
      '{\n  "k": "a"\n}\n'.repeat(2 * n),
      `k,count\na,${2 * n}\n`,
    ],
    'values with nothing between them': [
      'group --by k --output-format csv',
      '{"k":"a"}'.repeat(2 * n),
      `k,count\na,${2 * n}\n`,
    ],
    'an array inside a document is suggested': [
      'group --by k',
      `{"items":[${'{"k":"a"},'.repeat(n)}{"k":"a"}]}`,
      null,
      /--json-path items/,
    ],
    '--json-path': [
      'group --by k --json-path items --output-format csv',
      `{"items":[${'{"k":"a"},'.repeat(n)}{"k":"a"}]}`,
      `k,count\na,${n + 1}\n`,
    ],
    'a missing header is suggested': ['group --by 2', `a,b\n${'c,d\n'.repeat(n)}`, null, /--no-header/],
  };

  test.for(Object.entries(cases))('%s', async ([, [flags, input, stdout, stderr]], { onTestFinished }) => {
    const cwd = folder({ ...JOBS, input }, onTestFinished);
    const result = await mrstream([...(Array.isArray(flags) ? flags : flags.split(' ')), ...engineFlags, 'input'], {
      cwd,
    });
    if (stderr) expect(result.stderr).toMatch(stderr);
    else expect(result.stderr).toBe('');
    expect([result.code === 0, result.stdout]).toEqual([stdout !== null, stdout ?? '']);
  });

  test('files are matched by their names, and a missing column is reported', async ({ onTestFinished }) => {
    const cwd = folder({ 'in/1.csv': `k,v\n${'a,1\n'.repeat(n)}`, 'in/2.csv': 'w,v,k\n5,2,b\n' }, onTestFinished);
    expect(await mrstream(['group', '--by', 'k', '--agg', 'sum:v,sum:w', ...engineFlags, 'in'], { cwd })).toMatchObject(
      {
        stdout: `k,sum_v,sum_w\na,${n},\nb,2,5\n`,
        stderr: expect.stringMatching(/1\.csv has no column "w"/),
      },
    );
    expect(await mrstream(['sort', '--by', 'k', ...engineFlags, 'in'], { cwd })).toMatchObject({
      stdout: `k,v,w\n${'a,1,\n'.repeat(n)}b,2,5\n`,
      stderr: expect.stringMatching(/1\.csv has no column "w"/),
    });
  });

  test('folders of --output-by are read back, whatever their names', async ({ onTestFinished }) => {
    const cwd = folder({ input: '{"_id":1}\n{"_id":2}\n'.repeat(n), 'none/_hidden': 'a' }, onTestFinished);
    await mrstream(['sort', '--by', '_id', '--output-by', '_id', '-o', 'u', ...engineFlags, 'input'], { cwd });
    expect((await mrstream(['group', 'u'], { cwd })).stdout).toBe(`{"count":${2 * n}}\n`);
    expect((await mrstream(['group', 'none'], { cwd })).stderr).toMatch(/none holds no file to read/);
  });
}
