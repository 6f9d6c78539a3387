// In these pages a block of code starts with its file's name, and a console block shows commands and all they print.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { shell, start } from './support/cli.js';
import { folder, ROOT, sample } from './support/files.js';
import { BARE } from './support/tables.js';

const PACKAGES = ['@types', 'split2', 'stream-chain', 'stream-json'];

function blocksOf(page, language) {
  const blocks = [...page.matchAll(/^```(\w+)\n(.*?)^```$/gms)];
  return blocks.filter(([, kind]) => language.test(kind)).map(([, , text]) => text);
}

/** A project with the page's files, the samples, and mrstream installed. */
function projectOf(page) {
  const files = blocksOf(page, /^[jt]s$/).map((code) => [/^\/\/ (\S+)\n/.exec(code)[1], code]);
  const tsconfig = { extends: join(ROOT, 'samples/tsconfig.json'), include: ['*.ts'] };
  const place = folder({
    ...Object.fromEntries(files),
    'package.json': '{ "type": "module" }',
    'tsconfig.json': JSON.stringify(tsconfig),
  });
  mkdirSync(join(place, 'node_modules'));
  symlinkSync(ROOT, join(place, 'node_modules/mrstream'));
  symlinkSync(join(ROOT, 'samples'), join(place, 'samples'));
  for (const name of PACKAGES) symlinkSync(join(ROOT, 'node_modules', name), join(place, 'node_modules', name));
  return place;
}

function anchorsOf(page) {
  const headings = page.match(/(?<=^#+ ).*/gm);
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function pageOf(name) {
  return readFileSync(join(ROOT, 'docs', name), 'utf8');
}

describe.each([
  '../README.md',
  'tutorial.md',
  'api.md',
  'checking.md',
  'cli.md',
  'embedding.md',
  'hadoop.md',
  'tables.md',
  'recipes.md',
  'formats.md',
  'parquet.md',
  'streaming.md',
])('%s', (name) => {
  const page = pageOf(name);

  test('shows what its commands print', async () => {
    const cwd = projectOf(page);
    const sessions = blocksOf(page, /^console$/);
    expect(sessions.length).toBeGreaterThan(0);
    for (const session of sessions) {
      const commands = session.match(/(?<=^\$ ).*/gm);
      const { stdout } = await shell(['exec 2>&1', 'node() { "$NODE" "$@"; }', ...commands].join('\n'), { cwd });
      expect(stdout).toBe(session.replace(/^\$ .*\n/gm, ''));
    }
  });

  test('has no example that is left out', () => {
    const commands = page.match(/(?<=^\$ ).*/gm).join('\n');
    const files = blocksOf(page, /^[jt]s$/).map((code) => /^\/\/ (\S+)\n/.exec(code)[1]);
    expect(files.filter((file) => !commands.includes(` ${file}`))).toEqual([]);
    // The README's one other block installs the package, which is for test/installed.
    expect(blocksOf(page, /^(?![jt]s$|console$)/)).toHaveLength(name === '../README.md' ? 1 : 0);
  });

  if (page.includes('```ts'))
    test('has examples that type-check', async () => {
      const args = [join(ROOT, 'node_modules/typescript/bin/tsc'), '--project', projectOf(page)];
      expect(await start(process.execPath, args).done).toMatchObject({ code: 0, stdout: '' });
    });
});

test('the command of cluster.md makes a submission', async () => {
  const [command, ...others] = blocksOf(pageOf('cluster.md'), /./);
  const { code, stdout } = await shell(`${command.trim()} --dry-run --tmp-dir .`, { cwd: projectOf('') });
  expect([code, others]).toEqual([0, []]);
  expect(stdout).toContain('spark-submit --master spark://master:7077 ');
});

describe('large-runs.md', () => {
  const page = pageOf('large-runs.md');

  test('has a command that writes its parts and its stats', async () => {
    const cwd = folder({ 'job.ts': readFileSync(sample('salary.ts')), 'logs/emp.csv': BARE });
    const command = blocksOf(page, /^sh$/)[0].replace('/var/tmp', folder());
    expect(await shell(command, { cwd })).toMatchObject({ code: 0 });
    const { partitions, counters } = JSON.parse(readFileSync(join(cwd, 'stats.json'), 'utf8'));
    expect([partitions.length, counters.mapInputRecords]).toEqual([16, 14]);
    expect(readFileSync(join(cwd, 'out/part-r-00010'), 'utf8')).toBe('10\t8750\n');
  });

  test('has code that hears of each phase', async () => {
    const cwd = projectOf('');
    writeFileSync(join(cwd, 'big.txt'), 'b\na\n');
    writeFileSync(join(cwd, 'run.js'), `import { runJob } from 'mrstream';\n${blocksOf(page, /^js$/)[0]}`);
    expect(await start(process.execPath, ['run.js'], { cwd }).done).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^map \d 4\n.*^reduce .*^commit /ms),
    });
  });
});

test.each([
  'README.md',
  ...readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
])('%s links only to what exists', (name) => {
  const page = join(ROOT, name);
  const leadsNowhere = ([, file, anchor]) => {
    const path = file ? join(dirname(page), file) : page;
    return !existsSync(path) || (anchor && !anchorsOf(readFileSync(path, 'utf8')).includes(anchor));
  };
  const links = [...readFileSync(page, 'utf8').matchAll(/\]\(([^#)]*)#?([^)]*)\)/g)];
  expect(links.filter(leadsNowhere).map(String)).toEqual([]);
});

test('the reference names every export', async () => {
  const pages = ['api.md', 'embedding.md'].map(pageOf).join('');
  expect(
    Object.keys(await import('mrstream')).filter(
      (name) => !pages.includes(`\`${name}`) && !pages.includes(`# ${name}`),
    ),
  ).toEqual([]);
});
