import { defineJob, runJob } from 'mrstream';
import { expect, test } from 'vitest';
import { summary } from '../../lib/cli/summary.js';
import { duration, escapeControls, grouped } from '../../lib/cli/wording.js';
import { mrstream } from '../support/cli.js';
import { site } from '../support/long-runs.js';

const words = (count, prefix) => Array.from({ length: count }, (_, i) => `${prefix}${i}\n`).join('');

/** Keys that start with `h` go to partition 1, and the others to 0 and 2. */
async function summaryOf(input, reducers = 3) {
  const job = defineJob({
    map: (line, emit) => emit(line, 1),
    partition: (key, n) => (key[0] === 'h' ? 1 : 2 * (key.at(-1) % 2)) % n,
  });
  return summary(await runJob(job, { ...site({ 'in.txt': input }).options, reducers }));
}

test('--verbose prints counters, times, the saving, a bar a partition and the largest groups, on stderr', async () => {
  const { stdout, stderr } = await mrstream(['--job', 'wordcount', '-r', '2', '--verbose'], {
    input: 'a b a c\n'.repeat(500),
  });
  expect(stdout).toBe('a\t1000\nc\t500\nb\t500\n');
  expect(stderr.replace(/ +[\d.]+s$/gm, ' TIME')).toBe(`Counters
  mapInputRecords         500
  mapOutputRecords      2,000
  combineInputRecords   2,000
  combineOutputRecords      3
  reduceInputGroups         3
  reduceInputRecords        3
  reduceOutputRecords       3
Time
  map TIME
  merge TIME
  reduce TIME
  commit TIME
  total TIME
Combiner: 2,000 records became 3, which saved 99.8%
Partitions (records in, records out, bytes out)
  0  ██████████████████████████████  2  2  13 B
  1  ███████████████                 1  1   6 B
`);
});

test.each([
  [
    'one key',
    'hot\n'.repeat(900),
    /takes 90% of the records\.\n {2}One key, "hot", has 900 of them\.\n.*more reducers will not help/,
  ],
  ['a long key', `${'h'.repeat(200)}\n`.repeat(900), /One key, "h{34}…, has 900 of them/],
  ['a few keys', 'hot\nhotter\nhottest\n'.repeat(300), /3 keys have 900 of them\.\n.*more reducers will not help/],
  ['the partitioner', words(900, 'h'), /the partitioner sends many keys there\.\n {2}Try --partitioner total-order/],
])('skew from %s is explained within 80 columns', async (_, heavy, explanation) => {
  const text = await summaryOf(heavy + words(100, 'k'));
  expect(text).toContain('Skew: partition 1 takes 90%');
  expect(text).toMatch(explanation);
  expect(text.split('\n').filter((line) => line.length > 80)).toEqual([]);
});

test('the largest groups are listed, largest first', async () => {
  expect(await summaryOf(`${'hot\n'.repeat(12)}k1\nk1\nk2\n`)).toMatch(
    /Largest groups \(records in\)\n {2}12 {2}key "hot" {2}in partition 1\n {3}2 {2}key "k1" {3}in partition 2$/,
  );
});

test.each([
  ['even partitions', words(300, 'h') + words(600, 'k'), 3],
  ['a single partition', 'hot\n'.repeat(900), 1],
  ['no input', '', 3],
])('%s: no skew is reported', async (_, input, reducers) => {
  expect(await summaryOf(input, reducers)).not.toMatch(/Skew|NaN|undefined/);
});

test('of many partitions only the largest get a bar', async () => {
  const text = await summaryOf(words(10, 'h'), 100);
  expect(text).toContain('Partitions, the largest 32 of 100');
  expect(text.match(/ B$/gm)).toHaveLength(32);
});

test('numbers, times and control characters are written plainly', () => {
  expect([0, 999, 1234567, -1234.5].map(grouped)).toEqual(['0', '999', '1,234,567', '-1,234.5']);
  expect([40, 12_400, 59_700, 3_725_000].map(duration)).toEqual(['0.0s', '12s', '1m 0s', '1h 2m']);
  expect(escapeControls('a\x1b[2J\r\tb\n')).toBe('a\\u001b[2J\\u000d\tb\n');
});
