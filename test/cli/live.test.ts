import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BIN, start } from '../support/cli.js';
import { folder } from '../support/files.js';

function live(args, input, cwd) {
  const running = start(process.execPath, [BIN, ...args], { input, keepsStdinOpen: true, cwd });
  onTestFinished(() => running.child.kill() && running.done);
  let printed = '';
  running.child.stdout.on('data', (chunk) => {
    printed += chunk;
  });
  const until = async (text) => {
    while (printed.length < text.length) await once(running.child.stdout, 'data');
    expect(printed).toBe(text);
  };
  return { ...running, until };
}

test.each([
  [[], 'A title\nk,v\n', (v) => `a,${v}\n`, 'k,v\n'],
  [['--comment', '#', '--encoding', 'latin1'], 'k,v\n', (v) => `a,${v}\n`, 'k,v\n'],
  [[], '', (v) => `{"v":${JSON.stringify(v)}}\n`, ''],
])('a row is printed, and a bad one reported, while the pipe stays open: %j %j', async (flags, head, row, header) => {
  const { child, done, until } = live(['cat', '--where', 'v > 1', ...flags], head + row(2));
  await until(header + row(2));
  child.stdin.write(row(1) + row(3) + row(4).slice(0, 3));
  await until(header + row(2) + row(3));
  child.stdin.write(row(4).slice(3) + row('x'));
  expect(await done).toMatchObject({
    code: 1,
    stdout: header + row(2) + row(3) + row(4),
    stderr: expect.stringContaining('got "x"'),
  });
});

test('a job file is live too, and so are its rejects', async () => {
  const cwd = folder({
    'job.js':
      "export default { reducers: 0, map: (line, emit, { reject }) => (line === 'bad' ? reject('no') : emit(line)) };",
  });
  await live(['--job', 'job.js', '--rejects', 'bad.jsonl'], 'bad\na\n', cwd).until('a\n');
  await vi.waitUntil(() => readFileSync(join(cwd, 'bad.jsonl'), 'utf8').includes('"no"'), 10_000);
});
