// Compiles a user's job file once, for all threads. The result runs from a data: URL, so nothing is written to disk.

import { readFile } from 'node:fs/promises';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, extname, join, relative, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { BuildFailure, BuildOptions, Loader, Plugin } from 'esbuild';
import * as jobApi from '../job/api.js';
import { UsageError } from '../support/errors.js';
import { mayLoop } from './may-loop.js';
import { ownDirectory, ownFile } from './own-files.js';

export interface Compiled {
  code: string;
  /** Its sources are relative to the job's directory. */
  map: string;
  /** The files that went into it. */
  files: string[];
}

const LOADERS: Record<string, Loader> = { '.ts': 'ts', '.mts': 'ts', '.cts': 'ts', '.tsx': 'tsx', '.jsx': 'jsx' };
/** What follows `import.meta` tells code from a mention, such as a parser has. */
const KNOWS_ITS_PLACE = /import\.meta\s*[.?;,)]|__dirname|__filename/;
const PACKAGE_ROOT = /^.*[/\\]node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/;

/** A package that builds on mrstream is compiled with the job, so that it too gets the running copy. */
async function isLeftToNode(path: string): Promise<boolean> {
  const root = PACKAGE_ROOT.exec(path)?.[0];
  if (!root || !/\.([cm]?js|node)$/.test(path)) return false;
  const manifest = await readFile(join(root, 'package.json'), 'utf8').then(JSON.parse, () => ({}));
  return !('mrstream' in { ...manifest.dependencies, ...manifest.peerDependencies });
}

/** 'mrstream' is always the copy that is running, so that a job needs no install of its own. */
export function ownPackage(external: boolean): Plugin {
  // This fails before esbuild is loaded, which a program that has bundled mrstream cannot do either.
  const directory = ownDirectory();
  return {
    name: 'mrstream',
    setup(build) {
      build.onResolve({ filter: /^mrstream(\/testing|\/table)?$/ }, ({ path, kind }) => {
        const url = new URL(`${path.split('/')[1] ?? 'index'}.js`, directory);
        return { path: external && kind !== 'require-call' ? url.href : fileURLToPath(url), external };
      });
    },
  };
}

/** Installed packages are left to Node, by their full paths, because a data: URL has no directory to search from. */
const installedPackages: Plugin = {
  name: 'installed packages',
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, importer, pluginData }) => {
      if (pluginData || kind === 'entry-point' || isBuiltin(path)) return undefined;
      const found = await build.resolve(path, { kind, resolveDir, importer, pluginData: true });
      if (!(await isLeftToNode(found.path))) return undefined;
      return { path: kind === 'require-call' ? found.path : pathToFileURL(found.path).href, external: true };
    });
  },
};

/** Each of the job's files goes on knowing where it is. `onFile` hears of those that ask. */
export const ownPlaces = (onFile?: (path: string) => void): Plugin => ({
  name: 'own places',
  setup(build) {
    const own = fileURLToPath(ownDirectory());
    build.onLoad({ filter: /\.[cm]?[jt]sx?$/ }, async ({ path }) => {
      if (path.startsWith(own)) return undefined;
      const source = await readFile(path, 'utf8');
      if (!KNOWS_ITS_PLACE.test(source)) return undefined;
      onFile?.(path);
      const [url, filename, directory] = [pathToFileURL(path).href, path, dirname(path)].map((text) =>
        JSON.stringify(text),
      );
      const transforming = build.esbuild.transform(source, {
        loader: LOADERS[extname(path)] ?? 'js',
        sourcefile: pathToFileURL(path).href,
        sourcemap: 'inline',
        define: {
          'import.meta.url': url!,
          'import.meta.filename': filename!,
          'import.meta.dirname': directory!,
          __filename: filename!,
          __dirname: directory!,
        },
      });
      // A file that does not parse is left to the build, which says where.
      return transforming.then(
        ({ code }) => ({ contents: code, loader: 'js' }),
        () => undefined,
      );
    });
  },
});

/** An `import` would first have Node search all its source for exports, which takes longer than compiling a job. */
export function compiler(): typeof import('esbuild') {
  return createRequire(ownDirectory())('esbuild');
}

function banner(base: string): string {
  return `import { createRequire as $createRequire } from 'node:module'; const require = $createRequire(${base});`;
}

/** One ES module for Node. `base` is source for the path or URL that its `require` searches from. */
export async function bundle(directory: string, base: string, options: BuildOptions): Promise<Compiled> {
  const { build } = compiler();
  try {
    const { outputFiles, metafile } = await build({
      metafile: true,
      bundle: true,
      write: false,
      format: 'esm',
      platform: 'node',
      target: 'node20.19',
      conditions: [],
      sourcemap: 'external',
      sourcesContent: false,
      absWorkingDir: directory,
      outfile: 'compiled job.mjs',
      logLevel: 'silent',
      banner: { js: banner(base) },
      ...options,
    });
    const textOf = (ending: string): string => outputFiles!.find(({ path }) => path.endsWith(ending))!.text;
    return {
      code: textOf('.mjs'),
      map: textOf('.map'),
      files: Object.keys(metafile!.inputs).map((file) => resolve(directory, file)),
    };
  } catch (error) {
    const [first] = (error as Partial<BuildFailure>).errors ?? [];
    if (!first) throw error;
    const { location: at, text } = first;
    const file = at && relative('', resolve(directory, at.file));
    throw new UsageError(at ? `${file}:${at.line}:${at.column + 1}: ${text}` : text);
  }
}

/** Replaces each import that takes only the names that define a job. */
function replaceLightImports(code: string, replacement: (names: string) => string): string {
  const library = JSON.stringify(ownFile('index.js').href);
  return code.replace(/^import \{([\w\s,$]*)\} from (".*");$/gm, (statement, names: string, from: string) =>
    from === library && names.split(',').every((name) => name.trim().split(' ')[0]! in jobApi)
      ? replacement(names)
      : statement,
  );
}

/** `file` is absolute. */
export async function compileJob(file: string): Promise<Compiled & { mayLoop: boolean }> {
  const base = JSON.stringify(file);
  const compiled = await bundle(dirname(file), base, {
    entryPoints: [file],
    // Escapes would hide which columns a job reads.
    charset: 'utf8',
    plugins: [ownPackage(true), installedPackages, ownPlaces()],
  });
  // Every thread has those names already. Only an import of any other needs the rest of the library.
  const core = JSON.stringify(ownFile('core.js').href);
  return {
    ...compiled,
    code: replaceLightImports(compiled.code, (names) => `import {${names}} from ${core};`),
    mayLoop: mayLoop(replaceLightImports(compiled.code.replace(banner(base), ''), (names) => names)),
  };
}
