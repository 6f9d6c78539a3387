#!/usr/bin/env node
// CommonJS, by the package.json beside it: starting the ES module loader would add a fifth to a small run.
require('../dist/launch.cjs').main();
