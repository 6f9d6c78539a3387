import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { mrstream, start } from './support/cli.js';
import { folder, ROOT, sample } from './support/files.js';

const TOTALS = '10\t8750\n20\t10875\n30\t9400\n';
const staff = (names, department) => names.split(' ').map((name) => `${name},${department}\n`);
const OUTPUTS = {
  '1brc.ts': '{Accra=31.2/31.2/31.2, Oslo=-3.4/0.2/4.1, Zürich=9.5/10.8/12.0}\n',
  'join.ts': [
    'ename,deptno,dname\n',
    ...staff('CLARK KING MILLER', '10,ACCOUNTING'),
    ...staff('SMITH JONES SCOTT ADAMS FORD', '20,RESEARCH'),
    ...staff('ALLEN WARD MARTIN BLAKE TURNER JAMES', '30,SALES'),
  ].join(''),
  'latest.ts':
    '{"id":"17","at":"2024-03-01T10:30:00.000Z","status":"shipped"}\n' +
    '{"id":"9007199254740993","at":"2024-03-02T08:15:00.000Z","status":"cancelled"}\n',
  'salary-records.ts': TOTALS,
  'salary.ts': TOTALS,
  'sessions.ts':
    'al\t1700000000\t1700001860\t3\nal\t1700003661\t1700003661\t1\n' +
    'bo\t1700000400\t1700000500\t2\ncy\t1700009000\t1700009000\t1\n',
  'status-codes.ts':
    'hour,status,requests\n2024-03-01T09:00:00.000Z,200,2\n2024-03-01T09:00:00.000Z,404,1\n' +
    '2024-03-01T10:00:00.000Z,200,2\n2024-03-01T10:00:00.000Z,500,1\n',
  'top-words.ts': 'the\t5\na\t3\nand\t2\n',
};
const TESTED_ELSEWHERE = ['employee.ts', 'enrich.ts', 'near-duplicates.ts', 'pagerank.ts', 'tf-idf.ts'];
const JOBS = readdirSync(sample('')).filter((name) => name.endsWith('.ts') && !TESTED_ELSEWHERE.includes(name));

test.each(JOBS)('the command at the top of %s gives its result', async (name) => {
  const args = /^\/\/ +mrstream (.*)/m.exec(readFileSync(sample(name), 'utf8'))[1].split(' ');
  expect(await mrstream(args, { cwd: ROOT })).toMatchObject({ code: 0, stdout: OUTPUTS[name], stderr: '' });
});

test('an Employee has mgr -1 and comm 0 where those are empty', async () => {
  const cwd = folder({
    'job.ts': `import { csv } from 'mrstream';
      import { EMPLOYEE } from ${JSON.stringify(sample('employee.ts'))};
      export default { input: csv(EMPLOYEE), reducers: 0, map: (e, emit) => e.ename === 'KING' && emit(e) };`,
  });
  const { stdout } = await mrstream(['--job', 'job.ts', sample('emp.csv')], { cwd });
  expect(JSON.parse(stdout)).toMatchObject({ empno: 7839, mgr: -1, hiredate: '1981-11-17', sal: 5000, comm: 0 });
});

test('a line that is no log entry is a bad record', async () => {
  const { code, stderr } = await mrstream(['--job', sample('status-codes.ts')], { input: 'hello\n' });
  expect(code).toBe(1);
  expect(stderr).toContain(':1: expected an entry in the Common Log Format');
});

test('the upload server answers with totals, or with a 400 before a bad upload has ended', async () => {
  const tmp = folder();
  const { child, done } = start(process.execPath, [sample('upload-server.mjs'), '0'], { env: { TMPDIR: tmp } });
  onTestFinished(() => child.kill() && done);
  const url = String((await once(child.stdout, 'data'))[0]).trim();
  const body = readFileSync(join(ROOT, 'samples/emp.csv'), 'utf8');
  const post = async (contents) => {
    const response = await fetch(url, { method: 'POST', body: contents });
    return [response.status, await response.json()];
  };

  const open = request(url, { method: 'POST' });
  open.write(`${body}1,X,CLERK,,1981/1/1,n/a,,10\n${body.repeat(8000)}`);
  const [response] = await once(open, 'response');
  expect(response.statusCode).toBe(400);
  expect(JSON.parse(await text(response))).toEqual({ error: 'expected a number, got "n/a"', line: 15, column: 'sal' });
  open.destroy();

  const dropped = request(url, { method: 'POST' }).on('error', () => {});
  dropped.write(body, () => dropped.destroy());
  expect(await post(body)).toEqual([200, { 10: 8750, 20: 10875, 30: 9400 }]);
  expect(await post('')).toEqual([200, {}]);
  expect(readdirSync(tmp)).toEqual([]);
});
