import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { mrstream } from './support/cli.js';
import { folder, ROOT, readTree } from './support/files.js';

const CASES = join(ROOT, 'test/fixtures/hadoop');
const SETTINGS = [[], ['--memory', '64K', '--workers', '1'], ['--memory', '64K', '--workers', '3']];

describe.each(readdirSync(CASES))('%s', (name) => {
  const cwd = join(CASES, name);
  const { args, counters, splitPoints } = JSON.parse(readFileSync(join(cwd, 'case.json'), 'utf8'));

  test.each(SETTINGS.map((flags) => [flags]))("gives Hadoop's bytes and counters with %j", async (flags) => {
    const place = folder();
    const [output, stats, points] = ['out', 'stats.json', 'points'].map((file) => join(place, file));
    const saving = splitPoints ? ['--save-partition-file', points] : [];
    const { code } = await mrstream([...args, ...flags, ...saving, '--output', output, '--stats', stats], { cwd });
    expect(code).toBe(0);
    expect(readTree(output, 'latin1')).toEqual({ ...readTree(join(cwd, 'expected'), 'latin1'), _SUCCESS: '' });
    expect(JSON.parse(readFileSync(stats, 'utf8')).counters).toMatchObject(counters);
    if (splitPoints) expect(readFileSync(points, 'utf8')).toBe(splitPoints.map((point) => `${point}\n`).join(''));
  });
});
