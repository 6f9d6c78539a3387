// Stretches of plain lines pass through kernels, and any other line through the job's own map.

import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { gathering } from '../../lib/runners/streaming/gathering.js';
import { mrstream } from '../support/cli.js';
import { folder } from '../support/files.js';
import { asLines, byBytes, times } from '../support/jobs.js';
import { seeded } from '../support/streams.js';

const random = seeded(3);
const pick = (...items) => items[Math.floor(random() * items.length)];
const LINES = times(6000, (i) =>
  i === 2500
    ? `long\t${'x'.repeat(20_000)}`
    : times(pick(0, 1, 2, 3, 3, 3), (field) => (field < 2 ? pick('', 'a', 'é', 'a key of many bytes') : i)).join('\t'),
);
/** A few stretches have other line breaks, and a few lines start as a file that was joined on does. */
const SAVED = LINES.map(
  (line, i) => `${i % 1700 === 1699 ? '\uFEFF' : ''}${line}${i % 2000 > 1900 ? '\r\n' : i === 4321 ? ' \r' : '\n'}`,
).join('');
const READ = LINES.with(4321, `${LINES[4321]} `);

test.each(['64K', '64M'])('a mapper gets every line, ended by LF, with %s', async (memory) => {
  const cwd = folder({ 'in.txt': SAVED });
  const { stdout } = await mrstream(['--mapper', "tr '\\r' '!'", '-r', '0', '-m', memory, 'in.txt'], { cwd });
  expect(stdout).toBe(asLines(READ));
});

test.each([
  [1, '64K'],
  [1, '64M'],
  [2, '64M'],
])('lines are cut after %i fields and keep their order in large groups, with %s', async (keyFields, memory) => {
  const pairs = READ.map((line) => line.split('\t')).map((fields) => [
    fields.slice(0, keyFields).join('\t'),
    fields.slice(keyFields).join('\t'),
  ]);
  const expected = pairs.sort(([a], [b]) => byBytes(a, b)).map((pair) => pair.join('\t'));
  const args = ['--mapper', 'cat', '--key-fields', String(keyFields), '-m', memory, 'in.txt'];
  expect((await mrstream(args, { cwd: folder({ 'in.txt': SAVED }) })).stdout).toBe(asLines(expected));
});

test('a slow writer is held back while nobody reads', async () => {
  const stream = gathering();
  for (let writes = 0; writes < 8; writes++) {
    stream.write(Buffer.alloc(100_000));
    await setTimeout(70);
  }
  expect([stream.readableLength, stream.writableNeedDrain]).toEqual([400_000, true]);
  stream.destroy();
});

test('small writes are joined, and do not wait for more to come', async () => {
  const stream = gathering();
  const given = [];
  stream.on('data', (chunk) => given.push(String(chunk)));
  for (const text of ['a\n', 'b\n']) stream.write(text);
  await setTimeout(100);
  expect(given).toEqual(['a\nb\n']);
  stream.destroy();
});
