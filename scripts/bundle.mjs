// Bundles lib into a few files in dist/, because Node takes longer to load many small ones than a small run takes.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, isAbsolute, join, resolve } from 'node:path';
import { build } from 'rolldown';
import { builtins } from './builtins.mjs';
import { commandScripts } from './command-scripts.mjs';
import { writeFacades } from './facades.mjs';
import { shortLines } from './short-lines.mjs';

/** What programs and job files import, each through a facade. */
const IMPORTED = {
  index: 'lib/index.ts',
  table: 'lib/table.ts',
  testing: 'lib/testing.ts',
  // As an entry it also gets plain exports, which are quicker than a shared chunk's getters.
  core: 'lib/core.ts',
};
/** lib/loader/own-files.ts and bin/ find the entries by name. */
const LIBRARY_ENTRIES = { ...IMPORTED, worker: 'lib/worker.ts', 'spark-task': 'lib/runners/spark/task.ts' };
const COMMAND_ENTRIES = {
  ...IMPORTED,
  cli: 'lib/cli/launch.ts',
  'cli-main': 'lib/cli/main.ts',
  'cli-worker': 'lib/cli/worker.ts',
};
/** These are large, and only some runs load them. */
const LEFT_TO_NODE = /^(?:esbuild|stream-json|@exodus\/bytes)(?:\/|$)/;
/**
 * Each becomes one file, with whatever it imports that no earlier one has. Left to the bundler, a run would load twenty
 * files, and most would take longer to find than to run.
 */
const GROUPS = [
  /rolldown\/runtime|\/(?:cores|own-files|start-worker|stderr-console|v8-flags)\.ts$/,
  /\/(?:lib\/core|runtime\/api|input\/file-range)\.ts$/,
  /\/(?:open-run|load-job)\.ts$/,
  /\/input\/parquet\/(?:footer|row-group)\.ts$/,
];

function licencesOf(modules) {
  const packages = new Set(modules.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const noticeOf = (path) => {
    const file = readdirSync(path).find((name) => /^licen[cs]e/i.test(name));
    const read = (name) => readFileSync(join(path, name), 'utf8');
    const text = file ? read(file) : `Licence: ${JSON.parse(read('package.json')).license}\n`;
    return `${basename(path)}, which is bundled here:\n\n${text}`;
  };
  return [...packages].sort().map(noticeOf).join('\n\n');
}

async function bundleAs(format, input, { nameOf = (name) => name, plugins = [], define, isSplit = true }) {
  const extension = format === 'cjs' ? 'cjs' : 'js';
  // Rolldown keeps top-level constants. esbuild makes each a `var`, which V8 loads again at every use in a hot loop.
  const { output } = await build({
    input,
    platform: 'node',
    external: LEFT_TO_NODE,
    // The command needs only the parser of yargs. This keeps the rest out of its way.
    treeshake: { moduleSideEffects: (path) => !path.includes('node_modules') },
    preserveEntrySignatures: 'allow-extension',
    resolve: { alias: { 'string-width': resolve('scripts/string-width.mjs') } },
    // yargs uses it only for configuration files.
    transform: { define: { 'import.meta.resolve': 'undefined', ...define } },
    plugins: [builtins, shortLines, ...plugins],
    output: {
      dir: 'dist',
      format,
      strict: format === 'cjs',
      entryFileNames: ({ name }) => `${nameOf(name)}.${extension}`,
      // The code cache has an entry for each name, so names stay the same from build to build.
      chunkFileNames: `chunk-[name].${extension}`,
      comments: false,
      codeSplitting: isSplit && {
        groups: GROUPS.map((test, index) => ({ name: `group${index}`, test, priority: GROUPS.length - index })),
      },
      // Text that is all ASCII is decoded faster.
      charset: 'ascii',
      // Stack traces keep the names of functions and classes.
      minify: { mangle: { toplevel: false, keepNames: true }, compress: false, codegen: { removeWhitespace: true } },
    },
  });
  return output;
}

/** `stamp` tells this build from any other. */
export async function bundle(stamp) {
  const key = `mrstream ${stamp}`;
  const library = await bundleAs('esm', LIBRARY_ENTRIES, {
    nameOf: (name) => (name in IMPORTED ? `own-${name}` : name),
  });
  writeFacades(key, library);
  const command = await bundleAs('cjs', COMMAND_ENTRIES, { plugins: [commandScripts] });
  await bundleAs('cjs', { load: 'lib/cli/load.ts' }, { define: { RUNNING_COPY: `'${key}'` }, isSplit: false });
  const modules = [...library, ...command].flatMap((chunk) => chunk.moduleIds ?? []);
  writeFileSync('dist/LICENSES.txt', licencesOf(modules.filter(isAbsolute)));
  copyFileSync('lib/runners/spark/driver.py', 'dist/spark-driver.py');
}
