import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Reader } from '../../lib/bytes/reader.js';
import { Writer } from '../../lib/bytes/writer.js';
import { t } from '../../lib/types/t.js';
import { ROOT } from '../support/files.js';

const HASHES = JSON.parse(readFileSync(join(ROOT, 'test/fixtures/hashes.json'), 'utf8'));

function hashOf(type, value) {
  const out = new Writer();
  type.write(out, value, true);
  return type.hash(Reader.over(out.bytes.subarray(0, out.at)), true);
}

function typesFor({ type, value }) {
  if (type === 'Text') return [t.text, t.bytes, t.any].map((each) => [each, value]);
  if (type === 'DoubleWritable') return [[t.float, Number(value)]];
  const exact = Number.isSafeInteger(Number(value)) ? [t.int, t.numeral, t.any] : [];
  return [[t.bigint, BigInt(value)], [t.any, BigInt(value)], ...exact.map((each) => [each, Number(value)])];
}

test.each(HASHES)("$type $value has Hadoop's hash code", (known) => {
  for (const [type, value] of typesFor(known)) {
    for (const form of [type, type.desc(), type.optional()]) {
      expect(hashOf(form.forKey(), value)).toBe(known.hashCode);
    }
    expect(hashOf(t.tuple(type).forKey(), [value])).toBe(known.hashCode);
  }
});
