// Loads the bundle with the bytecode that the build saved, which halves the time that the command and each worker take to
// start. Another version of V8 ignores the bytecode.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const filename = join(__dirname, 'core.cjs');
const script = new Script(`(function (module, require, __filename) {${readFileSync(filename, 'latin1')}\n})`, {
  filename,
  cachedData: readFileSync(join(__dirname, 'core.cache')),
});
const core = { exports: {}, loaded: true };
script.runInThisContext()(core, require, filename);
// A job that imports 'mrstream' must get this very copy.
require.cache[filename] = core;

module.exports = { ...core.exports, script };
