import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shell } from '../support/cli.js';
import { readTree } from '../support/files.js';
import { pairs, site, sortedPairs } from '../support/long-runs.js';

const INPUT = pairs(100_000);
const OLD = { 'out/_SUCCESS': '', 'out/part-r-00000': 'old\n' };

function run(script, { cwd, tmpDir }) {
  return shell(script, { cwd, env: { TMPDIR: tmpDir } });
}

test.each([
  ['| head -1', sortedPairs(INPUT).match(/.*\n/)[0]],
  ['--workers 2 | head -1', sortedPairs(INPUT).match(/.*\n/)[0]],
  ['--gzip | head -c 0', ''],
  ['| (sleep 1; wc -l | tr -d " ")', '100000\n'],
])('100,000 lines %s is silent, exits with 0 and leaves nothing', async (rest, stdout) => {
  const place = site({ 'in.txt': INPUT });
  expect(await run(`cat in.txt | mrstream --job sort -m 1M ${rest}`, place)).toMatchObject({
    code: 0,
    stdout,
    stderr: '',
  });
  expect(place.leftovers()).toEqual([]);
});

test.each(['', '--workers 2', '--resume --gzip'])(
  '200 inputs and 200 reducers need no more than 64 descriptors %s',
  async (flags) => {
    const inputs = Array.from({ length: 200 }, (_, i) => [`in/${1000 + i}`, pairs(40, { seed: i, keys: 5000 })]);
    const place = site(Object.fromEntries(inputs));
    const script = `ulimit -n 64; mrstream --job sort in -r 200 -m 64K -o out ${flags} && cat out/part-* | gzip -dcf`;
    const stdout = sortedPairs(inputs.map(([, text]) => text).join(''));
    expect(await run(script, place)).toMatchObject({ code: 0, stdout, stderr: '' });
    expect([Object.keys(readTree(place.at('out'))).length, place.leftovers()]).toEqual([201, []]);
  },
);

test.each([
  [
    'scratch',
    '-m 1M -o out --overwrite',
    /^mrstream: cannot write scratch files in .*: file too large \(EFBIG\)\. Choose another place with --tmp-dir\n$/,
  ],
  ['scratch, in workers', '-m 1M --workers 2', /^mrstream: cannot write scratch files in .*\(EFBIG\).*\n$/],
  ['output', '-o out --overwrite', /^mrstream: cannot write out: file too large \(EFBIG\)\n$/],
  ['stdout', '> result', /^mrstream: cannot write to stdout: file too large \(EFBIG\)\n$/],
])('no room for %s is one message, with the old output intact', async (_, rest, message) => {
  const place = site({ ...OLD, 'in.txt': INPUT });
  const { code, stderr } = await run(`ulimit -f 16; mrstream --job sort in.txt ${rest}`, place);
  expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
  expect([readTree(place.at('out'))['part-r-00000'], place.leftovers()]).toEqual(['old\n', []]);
});

test.runIf(existsSync('/dev/full'))('a full device on stdout is a failure, and on stderr is not', async () => {
  const place = site({ 'in.txt': 'a\n' });
  expect(await run('mrstream --job sort in.txt > /dev/full', place)).toMatchObject({
    code: 1,
    stderr: 'mrstream: cannot write to stdout: no space left on the device (ENOSPC)\n',
  });
  expect(await run('mrstream --job sort in.txt --verbose --progress 2> /dev/full', place)).toMatchObject({
    code: 0,
    stdout: 'a\n',
  });
});

test.each([0, 2])("a job's logging goes to stderr whole, even for a slow reader, with %i workers", async (workers) => {
  const job = `process.stderr;
    export default { map(line, emit) { console.log(line.padEnd(99)); emit('lines', 1); }, reduce: (_, ones) => ones.length };`;
  const place = site({ 'in.txt': pairs(5000), 'job.mjs': job });
  const script = `mrstream --job ./job.mjs in.txt --workers ${workers} 2>&1 >result | (sleep 1; wc -c | tr -d ' '); cat result`;
  expect(await run(script, place)).toMatchObject({ code: 0, stdout: '500000\nlines\t5000\n' });
});

test('inputs may be pipes that the shell names', async () => {
  const result = await shell('mrstream --job sort <(echo c) <(sleep 0.5; echo a) - /dev/null', { input: 'b\n' });
  expect(result).toMatchObject({ code: 0, stdout: 'a\nb\nc\n', stderr: '' });
});
