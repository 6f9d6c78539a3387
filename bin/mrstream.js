#!/usr/bin/env node
require('../dist/cli.cjs').launch(process.argv.slice(2));
