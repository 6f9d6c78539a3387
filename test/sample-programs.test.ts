// Each sample beside a plain implementation of the same thing.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { runInMemory } from 'mrstream/testing';
import { expect, onTestFinished, test } from 'vitest';
import { mrstream, start } from './support/cli.js';
import { folder, sample } from './support/files.js';
import { asLines, times } from './support/jobs.js';
import { seeded } from './support/streams.js';
import { EMPLOYEES } from './support/tables.js';

test('PageRank settles where a plain iteration does', async () => {
  const random = seeded(1);
  const links = times(120, () => [Math.floor(random() * 30), Math.floor(random() ** 2 * 40)]);
  let ranks = times(40, () => 1);
  for (let round = 0; round < 200; round++) {
    const next = times(40, () => 0.15);
    for (const [from, to] of links) next[to] += (0.85 * ranks[from]) / links.filter(([other]) => other === from).length;
    ranks = next;
  }
  const file = join(folder({ 'links.csv': `from,to\n${asLines(links)}` }), 'links.csv');
  const found = (await start(process.execPath, [sample('pagerank.mjs'), file]).done).stdout
    .trim()
    .split('\n')
    .map((line) => line.split('\t'));
  expect(found.length).toBe(new Set(links.flat()).size);
  for (const [page, rank] of found) expect(Number(rank)).toBeCloseTo(ranks[page], 3);
});

test('TF-IDF', async () => {
  const random = seeded(2);
  const texts = times(20, () => times(30, () => 'abcdefghijklmnopqrstuvwxyz'[Math.floor(random() ** 2 * 26)]));
  const expected = [...new Set(texts.flat())].sort().flatMap((word) =>
    texts.flatMap((words, id) => {
      const score =
        (words.filter((other) => other === word).length / 30) *
        Math.log(20 / texts.filter((other) => other.includes(word)).length);
      return words.includes(word) ? [[word, String(id), score]] : [];
    }),
  );
  const rows = texts.map((words, id) => ({ id: String(id), text: words.join(' ') }));
  expect(await runInMemory(sample('tf-idf.ts'), rows, { params: { documents: 20 } })).toEqual(expected);
});

test('MinHash removes what a comparison of all pairs would', async () => {
  const random = seeded(3);
  const texts = [];
  while (texts.length < 60) {
    const original = random() < 0.4 && texts[Math.floor(random() * texts.length)];
    texts.push(original ? [...original, 'more'] : times(60, () => `w${Math.floor(random() * 500)}`));
  }
  const shingles = texts.map(
    (words) => new Set(words.slice(2).map((word, at) => `${words[at]} ${words[at + 1]} ${word}`)),
  );
  const overlap = (a, b) => [...a].filter((shingle) => b.has(shingle)).length / new Set([...a, ...b]).size;
  const rows = texts.map((words, index) => ({ id: String(100 + index), text: words.join(' ') }));
  const expected = rows
    .filter((_, index) => shingles.slice(0, index).every((earlier) => overlap(earlier, shingles[index]) < 0.6))
    .map(({ id }) => id);
  expect(expected.length).toBeLessThan(50);
  expect(await runInMemory(sample('near-duplicates.ts'), rows)).toEqual(expected);
});

test('enrichment keeps the order of its rows, whichever answer comes first', async () => {
  const held = [];
  const server = createServer((request, response) => {
    // Nothing is answered until all have asked, which one call at a time would never do.
    if (held.unshift(() => response.end(String(request.url.length))) === EMPLOYEES.length)
      for (const answer of held) answer();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const places = new Map(
    readFileSync(sample('dept.csv'), 'utf8')
      .split('\n')
      .map((line) => [Number.parseInt(line, 10), line.split(',')[2]]),
  );
  const flags = [
    '--input',
    `departments=${sample('dept.csv')}`,
    '--set',
    `service=http://127.0.0.1:${server.address().port}/`,
  ];
  expect((await mrstream(['--job', sample('enrich.ts'), ...flags, sample('emp.csv')])).stdout).toBe(
    asLines(
      EMPLOYEES.map(
        ({ ename, deptno }) => `${ename}\t${places.get(deptno)}\t${encodeURIComponent(places.get(deptno)).length + 1}`,
      ),
    ),
  );
});
