#!/usr/bin/env node
const { load } = require('../dist/load.cjs');

load('./cli.cjs').launch(process.argv.slice(2), () => load('./cli-main.cjs'));
