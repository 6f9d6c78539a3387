import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder } from '../support/files.js';
import { comparable, randomCommands } from '../table/model.js';

const ENGINES = [[], ['-m', '64K', '--workers', '0'], ['-m', '64K', '--workers', '2', '-r', '3']];

test.each(randomCommands(13, 36, 4000).map((each, index) => [each.args.join(' '), index, each]))(
  '%s',
  async (_, index, { args, files, expected }) => {
    const cwd = folder(files);
    const flags = ENGINES[index % 3].slice(0, args[0] === 'cat' ? 4 : undefined);
    const result = await mrstream([...args, ...flags], { cwd });
    expect([result.stderr, comparable(result.stdout)]).toEqual(['', comparable(expected)]);
    if (index % 3 > 0) return;
    writeFileSync(join(cwd, 'job.js'), (await mrstream([...args, '--print-job'], { cwd })).stdout);
    const inputs = args[0] === 'join' ? ['--input', 'left=l.csv', '--input', 'right=r.csv'] : ['l.csv'];
    expect(await mrstream(['--job', 'job.js', ...inputs], { cwd })).toMatchObject({
      stdout: result.stdout,
      stderr: '',
    });
  },
);
