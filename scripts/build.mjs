// Builds dist/: the kernels, then the bundle, then the declarations.
// It installs the dependencies if they are missing, and does nothing when dist/ is up to date.
import { execSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const GENERATED = join('lib', 'bytes', 'kernels.generated.ts');
const STAMP = join('dist', '.stamp');
const TO_STDERR = { stdio: ['ignore', 2, 2] };

function filesUnder(directory) {
  return readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => path !== GENERATED)
    .sort();
}

function digest(paths) {
  return paths.reduce((hash, path) => hash.update(path).update(readFileSync(path)), createHash('sha256')).digest('hex');
}

/** The kernels' own signatures, as TypeScript sees them: every number and boolean is a number. */
function kernelSignatures() {
  const exported = readFileSync('lib/kernels/index.ts', 'utf8').matchAll(/export \{([^}]*)\} from '\.(.*)'/g);
  const members = [...exported].flatMap(([, names, file]) => {
    const source = readFileSync(`lib/kernels${file}.ts`, 'utf8');
    const signatureOf = (name) => new RegExp(`export function (${name}\\([^)]*\\): \\w+)`).exec(source)[1];
    return names.match(/\w+/g).map((name) => signatureOf(name).replace(/: (?!void)\w+/g, ': number'));
  });
  return `export interface Kernels {\n${members.map((member) => `  ${member};\n`).join('')}}\n`;
}

async function buildKernels() {
  const header = `// Generated from lib/kernels (${digest([...filesUnder('lib/kernels'), ...filesUnder('scripts')])}).\n`;
  if (existsSync(GENERATED) && readFileSync(GENERATED, 'utf8').startsWith(header)) return;
  const { main } = await import('assemblyscript/asc');
  const flags = '-O3 --noAssert --runtime stub --importMemory --noExportMemory --enable simd --use abort= -o k.wasm';
  let binary;
  const { error } = await main(['lib/kernels/index.ts', ...flags.split(' ')], {
    stderr: process.stderr,
    transforms: [(await import('./invert-loops.mjs')).invertLoops],
    writeFile: (_name, contents) => {
      binary = Buffer.from(contents);
    },
  });
  if (error) throw error;
  const base64 = `export const KERNELS_BASE64: string = '${binary.toString('base64')}';\n`;
  writeFileSync(GENERATED, `${header}${kernelSignatures()}${base64}`);
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
if (!['assemblyscript', 'rolldown', 'typescript', 'vitest'].every((name) => existsSync(join('node_modules', name)))) {
  execSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund --global=false', TO_STDERR);
}
const stamp = digest([...filesUnder('lib'), ...filesUnder('scripts'), 'package.json', 'tsconfig.json']);
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== stamp) {
  await buildKernels();
  rmSync('dist', { recursive: true, force: true });
  await (await import('./bundle.mjs')).bundle(stamp);
  if (spawnSync(process.execPath, ['node_modules/typescript/bin/tsc'], TO_STDERR).status !== 0) process.exit(1);
  writeFileSync(STAMP, stamp);
}
