#!/usr/bin/env node
const args = process.argv.slice(2);

// Node starts sooner with CommonJS. A job file must share the library's ES modules, but the table commands load none.
const isTableCommand = ['cat', 'group', 'sort', 'join', 'describe'].includes(args[0]);
const load = isTableCommand ? async (name) => require(`../dist/${name}.cjs`) : require('./load.js');
load('cli').then(({ launch }) => launch(args, () => load('cli-main')));
