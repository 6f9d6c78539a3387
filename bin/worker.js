// Where the command's workers start.
require('../dist/load.cjs').load('./cli-worker.cjs');
