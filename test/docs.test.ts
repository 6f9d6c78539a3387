// In these pages a block of code starts with its file's name, and a console block shows commands and all they print.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { shell, start } from './support/cli.js';
import { folder, ROOT } from './support/files.js';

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

describe.each([
  '../README.md',
  'tutorial.md',
  'api.md',
  'embedding.md',
  'hadoop.md',
  'tables.md',
  'recipes.md',
  'formats.md',
  'parquet.md',
  'streaming.md',
])('%s', (name) => {
  const page = readFileSync(join(ROOT, 'docs', name), 'utf8');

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

  if (page.includes('```ts'))
    test('has examples that type-check', async () => {
      const args = [join(ROOT, 'node_modules/typescript/bin/tsc'), '--project', projectOf(page)];
      expect(await start(process.execPath, args).done).toMatchObject({ code: 0, stdout: '' });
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
  const pages = ['api.md', 'embedding.md'].map((name) => readFileSync(join(ROOT, 'docs', name), 'utf8')).join('');
  expect(
    Object.keys(await import('mrstream')).filter(
      (name) => !pages.includes(`\`${name}`) && !pages.includes(`# ${name}`),
    ),
  ).toEqual([]);
});
