#!/usr/bin/env node
const args = process.argv.slice(2);

// Node starts sooner with CommonJS. A job file must share the library's ES modules, but the table commands load none.
if (['cat', 'group', 'sort', 'join', 'describe'].includes(args[0])) require('../dist/cli.cjs').launch(args);
else import('../dist/cli.js').then(({ launch }) => launch(args));
