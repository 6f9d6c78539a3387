// The ES modules that programs and job files import. In a thread of the command, they give the command's own copy of the
// library (lib/cli/load.ts), and anywhere else the one in ES modules.
import { writeFileSync } from 'node:fs';

function runningCopy(key, name) {
  return `globalThis[Symbol.for(${JSON.stringify(key)})]?.('./${name}.cjs')`;
}

/** A bundler can still drop the names that a program does not use. */
function facade(key, { name, exports, fileName }) {
  return [
    `import * as own from './${fileName}';`,
    `const running = ${runningCopy(key, name)};`,
    'const pick = (name, value) => (running ? running[name] : value);',
    ...exports.map((each) => `export const ${each} = /* @__PURE__ */ pick('${each}', own.${each});`),
    '',
  ].join('\n');
}

/** This loads only the copy that is needed. `require` cannot load it, so it is only for job files. */
function awaitingFacade(key, { name, exports, fileName }) {
  return `export const { ${exports.join(', ')} } = ${runningCopy(key, name)} ?? (await import('./${fileName}'));\n`;
}

/** `key` names the command's copy, and `chunks` are those of the ES modules. */
export function writeFacades(key, chunks) {
  const entry = (name) => chunks.find((chunk) => chunk.isEntry && chunk.name === name);
  for (const name of ['index', 'table', 'testing']) writeFileSync(`dist/${name}.js`, facade(key, entry(name)));
  // Its other exports are for the chunks.
  const exports = entry('core').exports.filter((name) => entry('index').exports.includes(name));
  writeFileSync('dist/core.js', awaitingFacade(key, { ...entry('core'), exports }));
}
