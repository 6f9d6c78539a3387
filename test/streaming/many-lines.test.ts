// Stretches of plain lines pass through kernels, and any other line through the job's own map.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { gathered } from '../../lib/runners/streaming/gathering.js';
import { mrstream } from '../support/cli.js';
import { folder } from '../support/files.js';
import { asLines, byBytes, grouped, times } from '../support/jobs.js';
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

/** Keys of many lengths and bytes, whose values stay the same for a while and then change. */
const COUNTS = times(40_000, (i) => {
  const number = Math.floor(random() ** 4 * 3000);
  const value = random() < 0.97 ? `${(number + (i >> 12)) % 3}` : pick('', '13 bytes long', 'fourteen bytes', 'a\tb');
  return [`${'é-'.repeat(number % 14)}${number || ''}`, value];
});
const hashOf = (key) => new Int8Array(Buffer.from(key)).reduce((hash, byte) => (Math.imul(hash, 31) + byte) | 0, 1);

test.each([
  ['64K', 0, 1],
  ['4M', 2, 3],
  ['64M', 0, 300],
])('repeated lines keep their order and their count, with %s, %i workers and %i reducers', async (...settings) => {
  const [memory, workers, reducers] = settings.map(String);
  const cwd = folder({ 'in.txt': asLines(COUNTS.map((pair) => pair.join('\t'))) });
  const flags = ['-m', memory, '--workers', workers, '-r', reducers, '--stats', 'stats'];
  const { stdout } = await mrstream(['--mapper', 'cat', ...flags, 'in.txt'], { cwd });
  const partitionOf = (key) => (hashOf(key) & 0x7fffffff) % reducers;
  const groups = grouped(COUNTS).sort(([a], [b]) => partitionOf(a) - partitionOf(b) || byBytes(a, b));
  expect(stdout).toBe(asLines(groups.flatMap(([key, values]) => values.map((value) => `${key}\t${value}`))));
  const { counters, largestGroups } = JSON.parse(readFileSync(join(cwd, 'stats'), 'utf8'));
  expect(counters).toMatchObject({
    mapOutputRecords: COUNTS.length,
    combineInputRecords: 0,
    reduceInputGroups: groups.length,
    reduceInputRecords: COUNTS.length,
    reduceOutputRecords: COUNTS.length,
  });
  expect(largestGroups[0].records).toBe(Math.max(...groups.map(([, values]) => values.length)));
});

test('repeated lines take far less room in the sort', async () => {
  const cwd = folder({ 'in.txt': 'one\t1\ntwo\t1\n'.repeat(100_000) });
  const flags = ['-m', '1M', '--workers', '0', '--stats', 'stats'];
  const { stdout } = await mrstream(['--mapper', 'cat', '--reducer', 'uniq -c', ...flags, 'in.txt'], { cwd });
  expect(stdout.trim().split(/\s+/)).toEqual(['100000', 'one', '1', '100000', 'two', '1']);
  expect(JSON.parse(readFileSync(join(cwd, 'stats'), 'utf8')).counters.spilledBytes).toBe(0);
});

test('a writer is held back while nobody reads', async () => {
  let asked = 0;
  async function* endless() {
    for (; ; asked++) yield Buffer.alloc(1 << 16);
  }
  const { value } = await gathered(endless()).next();
  await setTimeout(50);
  expect([value.length, asked]).toEqual([(asked + 1) << 16, expect.toSatisfy((count) => count < 8)]);
});

test('small writes are joined, and do not wait for more to come', async () => {
  async function* stalling() {
    yield* ['a\n', 'b\n'].map((text) => Buffer.from(text));
    await new Promise(() => {});
  }
  expect(String((await gathered(stalling()).next()).value)).toBe('a\nb\n');
});
