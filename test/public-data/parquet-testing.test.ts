import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder, ROOT } from '../support/files.js';
import { pyarrow } from '../support/parquet.js';

const DATA = join(ROOT, '../shared/data/parquet-testing');

test.for(readdirSync(DATA).filter((name) => name.endsWith('.parquet')))(
  "%s gives pyarrow's values, and keeps them when it is written again",
  async (name) => {
    const [cwd, path] = [folder(), join(DATA, name)];
    for (const output of ['out.jsonl', 'out.parquet'])
      expect(await mrstream(['cat', path, '--output-file', output], { cwd })).toMatchObject({ code: 0, stderr: '' });
    await pyarrow(['same', path, 'out.jsonl'], cwd);
    await pyarrow(['alike', path, 'out.parquet'], cwd);
  },
);
