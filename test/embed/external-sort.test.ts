import { externalSort, t } from 'mrstream';
import { describe, expect, test } from 'vitest';
import { byBytes, times } from '../support/jobs.js';
import { collect, seeded } from '../support/streams.js';

const random = seeded(8);
const OBJECTS = times(6000, (at) => ({
  at,
  n: Math.floor(random() * 200) / 4 - 25,
  name: ['\uFF5E', '\u{1F600}', 'a', 'B', ''][Math.floor(random() * 5)],
}));

describe.each(['64M', '64K'])('with %s', (memory) => {
  test.each([
    ['a number', { key: ({ n }) => n }, (a, b) => a.n - b.n],
    ['text', { key: ({ name }) => name }, (a, b) => byBytes(a.name, b.name)],
    ['a Date, descending', { key: ({ n }) => new Date(4 * n), descending: true }, (a, b) => b.n - a.n],
    ['an array', { key: ({ name, n }) => [name, n] }, (a, b) => byBytes(a.name, b.name) || a.n - b.n],
    [
      'a key type',
      { key: ({ name, n }) => [name, n], keyType: t.tuple(t.text, t.float.desc()) },
      (a, b) => byBytes(a.name, b.name) || b.n - a.n,
    ],
    ['a comparator of objects', { compare: (a, b) => a.n - b.n }, (a, b) => a.n - b.n],
    [
      'a comparator of keys, descending',
      { key: ({ name }) => name, compare: (a, b) => a.length - b.length, descending: true },
      (a, b) => b.name.length - a.name.length,
    ],
    ['one key for all', { key: () => 0 }, () => 0],
  ])('externalSort is stable by %s', async (_, options, compare) => {
    const sort = externalSort({ ...options, memory });
    expect(await collect(OBJECTS, sort)).toEqual(OBJECTS.toSorted(compare));
    expect(sort.stats.counters.spilledRuns > 0).toBe(memory === '64K');
  });
});

test('with no key, it sorts the items themselves', async () => {
  expect(await collect(['b', 10, [1], '', 9, 0, false], externalSort())).toEqual([false, 0, 9, 10, '', 'b', [1]]);
  expect(await collect([], externalSort())).toEqual([]);
});

test('objects come back as structuredClone would copy them', async () => {
  const payloads = [
    ...[new Date(5), 2n ** 80n, new Map([[1, new Set([2])]]), Buffer.from('ab'), new Float64Array([1.5]), /a/g],
    ...[undefined, Number.NaN, -0, [1, undefined], '\uD800', '\0\x01', 'x'.repeat(300_000)],
    JSON.parse('{"__proto__":{"a":1}}'),
  ];
  const objects = payloads.map((payload, id) => ({ id, payload }));
  const sorted = await collect(objects.toReversed(), externalSort({ key: ({ id }) => id, memory: '64K' }));
  expect(sorted).toStrictEqual(objects);
});

test('objects of any number of shapes, and of any depth, come back whole', async () => {
  const nested = (depth) => (depth === 0 ? 'core' : { inner: [nested(depth - 1)] });
  const wide = Object.fromEntries(times(500, (i) => [`field ${i}`, i]));
  const objects = times(600, (id) => ({ id, [`"field"\n${id}`]: nested(id % 30), more: id % 100 ? {} : wide }));
  expect(await collect(objects.toReversed(), externalSort({ key: ({ id }) => id, memory: '64K' }))).toEqual(objects);
});

test.each([
  [{ key: ({ id }) => id }, [{ id: 1 }, { name: 'a' }], /item 2.*"name.*wrong key: .*got undefined/],
  [{ key: (item) => item ?? 0 }, [2, undefined], /item 2.*it is undefined/],
  [{}, [{ id: 1 }], /item 1.*wrong key/],
  [{ key: () => 1 }, [{ run() {} }], /item 1.*cannot be stored/],
])('it names an item that it cannot sort (%#)', async (options, objects, message) => {
  await expect(collect(objects, externalSort(options))).rejects.toThrow(message);
});

test.each([
  [{ key: 'id' }, 'key: expected a function'],
  [{ compare: 1 }, 'compare: expected a function'],
  [{ keyType: 'int' }, 'keyType: expected a type'],
  [(object) => object.id, 'expected options such as { key: (item) => item.id }'],
])('it refuses wrong options (%#)', (options, message) => {
  expect(() => externalSort(options)).toThrow(message);
});

test('items keep their order however they are written, and bad writes fail as in any stream', async () => {
  const sorter = externalSort({ key: () => 0 });
  const written = [];
  for (let id = 0; id < 30_000; id++) {
    if (id % 1000 === 500) sorter.cork();
    if (id % 7 === 0) sorter.write({ id }, () => written.push(id));
    else sorter.write({ id });
    if (id % 1000 === 600) sorter.uncork();
  }
  const ids = (await sorter.end().toArray()).map(({ id }) => id);
  expect([ids.length, ids.every((id, index) => id === index), written.length]).toEqual([30_000, true, 4286]);

  const ended = externalSort();
  ended.write(1);
  expect(() => ended.write(null)).toThrow('May not write null values');
  ended.end().write(2);
  await expect(ended.toArray()).rejects.toThrow('write after end');
});
