// A bundler plugin for Node's own modules. An `import` of one runs every getter that it has, and so loads others too.
// That takes tens of milliseconds in each thread, so the bundle asks `process.getBuiltinModule` for just what it uses.
import { isBuiltin } from 'node:module';
import { relative } from 'node:path';

/**
 * The functions of these are looked up at each call. Most are slow to load, and few runs call them. Those of `fs` may be
 * replaced while a program runs, as the tests of faults do.
 */
const ON_DEMAND = /^(?:crypto|fs|fs\/promises|querystring|tty|v8|zlib)$/;
const [IMPORTED, REQUIRED] = ['\0imported', '\0required'];

function exportsOf(name) {
  const module = `process.getBuiltinModule('node:${name}')`;
  const members = process.getBuiltinModule(name);
  const exported = (key) =>
    ON_DEMAND.test(name) && /^[a-z]/.test(key) && typeof members[key] === 'function'
      ? `(...parts) => (loaded ??= ${module}).${key}(...parts)`
      : `/* @__PURE__ */ (() => ${module}.${key})()`;
  const named = Object.keys(members).map((key) => `const $_${key} = ${exported(key)}; export { $_${key} as ${key} };`);
  return ['let loaded;', ...named, `export default /* @__PURE__ */ ${module};`].join('\n');
}

export const builtins = {
  name: 'builtins',
  /** Each importer gets a copy of its own, so that what it needs is loaded with it and no sooner. */
  resolveId(id, importer, { kind }) {
    if (!isBuiltin(id)) return null;
    return `${kind === 'require-call' ? REQUIRED : IMPORTED} ${id.replace('node:', '')} ${relative('', importer)}.js`;
  },
  load(id) {
    const [kind, name] = id.split(' ');
    if (kind === IMPORTED) return exportsOf(name);
    return kind === REQUIRED ? `module.exports = process.getBuiltinModule('node:${name}');` : null;
  },
};
