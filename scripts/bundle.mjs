// Bundles lib into a few files in dist/, because Node takes longer to load many small ones than a small run takes.
// They are CommonJS, which saves each thread the start of Node's loader for ES modules.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, isAbsolute, join, resolve } from 'node:path';
import { build } from 'rolldown';
import { builtins } from './builtins.mjs';

/** lib/loader/own-files.ts finds these by name. */
const ENTRIES = {
  index: 'lib/index.ts',
  table: 'lib/table.ts',
  testing: 'lib/testing.ts',
  worker: 'lib/worker.ts',
  cli: 'lib/cli/launch.ts',
  'cli-worker': 'lib/cli/worker.ts',
  'spark-task': 'lib/runners/spark/task.ts',
  // What every thread needs. As an entry it gets plain exports, which are quicker than a shared chunk's getters.
  core: 'lib/engine/workers/serve.ts',
};
const PUBLIC_ENTRIES = ['index', 'table', 'testing'];
/** These are large, and only some runs load them. */
const LEFT_TO_NODE = /^(?:esbuild|stream-json|@exodus\/bytes)(?:\/|$)/;
/**
 * Each becomes one file, with whatever it imports that no earlier one has. Left to the bundler, a run would load twenty
 * files, and most would take longer to find than to run.
 */
const GROUPS = [
  /rolldown\/runtime|\/(?:cores|own-files|start-worker|stderr-console|v8-flags)\.ts$/,
  /\/(?:workers\/serve|runtime\/api|input\/file-range)\.ts$/,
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

/**
 * Two ES modules with an entry's exports. Bundlers can follow the first. Node takes the second, because it would load
 * a parser of CommonJS for the first, which costs each thread 15 ms and 10 MB.
 */
function writeFacades({ name, fileName, exports }) {
  const exporting = `export const { ${exports.join(', ')} } = api;\n`;
  const required = `process.getBuiltinModule('node:module').createRequire(import.meta.url)('./${fileName}')`;
  writeFileSync(`dist/${name}.js`, `import api from './${fileName}';\n${exporting}`);
  writeFileSync(`dist/${name}.mjs`, `const api = ${required};\n${exporting}`);
}

export async function bundle() {
  // Rolldown keeps top-level constants. esbuild makes each a `var`, which V8 loads again at every use in a hot loop.
  const { output } = await build({
    input: ENTRIES,
    platform: 'node',
    external: LEFT_TO_NODE,
    // The command needs only the parser of yargs. This keeps the rest out of its way.
    treeshake: { moduleSideEffects: (path) => !path.includes('node_modules') },
    preserveEntrySignatures: 'allow-extension',
    resolve: { alias: { 'string-width': resolve('scripts/string-width.mjs') } },
    // yargs uses it only for configuration files.
    transform: { define: { 'import.meta.resolve': 'undefined' } },
    plugins: [builtins],
    output: {
      dir: 'dist',
      format: 'cjs',
      strict: true,
      entryFileNames: '[name].cjs',
      chunkFileNames: 'chunk-[hash].cjs',
      comments: false,
      codeSplitting: {
        groups: GROUPS.map((test, index) => ({ name: `group${index}`, test, priority: GROUPS.length - index })),
      },
      // Text that is all ASCII is decoded faster.
      charset: 'ascii',
      // Stack traces keep the names of functions and classes.
      minify: { mangle: { toplevel: false, keepNames: true }, compress: false, codegen: { removeWhitespace: true } },
    },
  });
  for (const chunk of output) if (chunk.isEntry && PUBLIC_ENTRIES.includes(chunk.name)) writeFacades(chunk);
  writeFileSync('dist/LICENSES.txt', licencesOf(output.flatMap((chunk) => chunk.moduleIds ?? []).filter(isAbsolute)));
  copyFileSync('lib/runners/spark/driver.py', 'dist/spark-driver.py');
}
