import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineJob, runJob, t } from 'mrstream';
import { expect, test } from 'vitest';
import { folder, ROOT, readTree } from '../support/files.js';

const HASHES = JSON.parse(readFileSync(join(ROOT, 'test/fixtures/hashes.json'), 'utf8'));
const KEYS = {
  Text: [t.text, String],
  IntWritable: [t.int, Number],
  LongWritable: [t.bigint, BigInt],
  DoubleWritable: [t.float, Number],
};
const CASES = Object.keys(KEYS).flatMap((type) => [2, 3, 7, 30].map((reducers) => [type, reducers]));

test.each(CASES)("%s keys go to Hadoop's partitions of %d", async (type, reducers) => {
  const known = HASHES.filter((each) => each.type === type);
  const [key, convert] = KEYS[type];
  const job = defineJob({
    key,
    map(_, emit) {
      for (const [index, { value }] of known.entries()) emit(convert(value), index);
    },
    *reduce(_, indexes) {
      for (const index of indexes) yield [index];
    },
  });
  const place = folder({ input: 'once\n' });
  await runJob(job, { inputs: join(place, 'input'), output: join(place, 'out'), reducers });
  const found = [];
  for (const [name, text] of Object.entries(readTree(join(place, 'out')))) {
    for (const index of text.match(/\d+/g) ?? []) found[index] = Number(name.slice(-5));
  }
  expect(found).toEqual(known.map(({ partition }) => partition[reducers]));
});
