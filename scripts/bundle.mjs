// Makes dist/core.cjs, which holds all of lib, and the small files that start from it.
import { spawnSync } from 'node:child_process';
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

// Loaded as its own thirty modules, yargs alone takes longer than all else in a small run.
const BUNDLED = ['yargs', 'signal-exit'];
const COMMON = { bundle: true, format: 'cjs', platform: 'node', target: 'node20.19', logLevel: 'warning' };

const importModuleApart = {
  name: 'import-module apart',
  setup({ onResolve }) {
    onResolve({ filter: /\/import-module\.js$/ }, () => ({ path: './import-module.cjs', external: true }));
  },
};

/** esbuild makes every top-level constant and class a `var`, which V8 has to load again at each use in a hot loop. */
function withConstants(code, inputs) {
  const sources = inputs.filter((path) => path.startsWith('lib/')).map((path) => readFileSync(path, 'utf8'));
  const variables = sources.flatMap((source) => [...source.matchAll(/^let (\w+)/gm)].map(([, name]) => name));
  const declaration = new RegExp(`^var (?!(?:${variables.join('|')})\\d* )(?=[^=\\n;]+ = )`, 'gm');
  const sections = code.split(/^(?=\/\/ (?:lib|node_modules|scripts|\.\.)\/)/m);
  return sections
    .map((section) => (section.startsWith('// lib/') ? section.replace(declaration, 'const ') : section))
    .join('');
}

function licencesOf(inputs) {
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/[^/]+/.exec(path)?.[0] ?? []));
  const licenceOf = (path) =>
    readFileSync(
      join(
        path,
        readdirSync(path).find((name) => /^licen[cs]e/i.test(name)),
      ),
      'utf8',
    );
  return [...packages].map((path) => `${basename(path)}, which is bundled here:\n\n${licenceOf(path)}`).join('\n\n');
}

async function writeCore() {
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const { metafile, outputFiles } = await build({
    ...COMMON,
    entryPoints: ['lib/core.ts'],
    write: false,
    metafile: true,
    external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
    alias: { 'string-width': './scripts/string-width.mjs' },
    plugins: [importModuleApart],
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'ownPlace.url' },
    banner: {
      js: "'use strict'; const ownPlace = { get url() { return require('node:url').pathToFileURL(__filename).href; } };",
    },
  });
  const inputs = Object.keys(metafile.inputs);
  // esbuild leaves the characters of regular expressions as they are. In ASCII the source takes half the memory.
  const ascii = withConstants(outputFiles[0].text, inputs).replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  writeFileSync('dist/core.cjs', ascii);
  writeFileSync('dist/LICENSES.txt', licencesOf(inputs));
}

function writeEntries() {
  const core = createRequire(import.meta.url)('../dist/core.cjs');
  // Imported directly, the whole bundle would be scanned for its exports.
  writeFileSync(
    'dist/link.cjs',
    "const core = require('./core.cjs');\nexports.api = core.api;\nexports.testing = core.testing;\n",
  );
  for (const [file, part] of Object.entries({ index: 'api', testing: 'testing' })) {
    writeFileSync(
      `dist/${file}.js`,
      `import { ${part} } from './link.cjs';\nexport const { ${Object.keys(core[part]).join(', ')} } = ${part};\n`,
    );
  }
  for (const file of ['launch.cjs', 'worker.cjs']) copyFileSync(`scripts/${file}`, `dist/${file}`);
  copyFileSync('lib/spark/driver.py', 'dist/spark-driver.py');
}

/** After a run, the bytecode covers the functions that a run calls. */
function writeBytecode() {
  writeFileSync('dist/core.cache', '');
  const run = `
    const { main, script } = require('./dist/launch.cjs');
    process.on('exit', () => require('node:fs').writeFileSync('dist/core.cache', script.createCachedData()));
    main(['--job', 'salary', 'samples/emp.csv']);`;
  const { status } = spawnSync(process.execPath, ['--input-type=commonjs', '-e', run], {
    stdio: ['ignore', 'ignore', 2],
  });
  if (status !== 0) throw new Error('the built command does not run');
}

export async function bundle() {
  await build({ ...COMMON, entryPoints: ['lib/run/import-module.ts'], outfile: 'dist/import-module.cjs' });
  await writeCore();
  writeEntries();
  writeBytecode();
}
