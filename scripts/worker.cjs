// Where a worker starts. V8 has read the flag that lib/run/crew.ts changed by now, and the saved bytecode needs the default.
if (require('node:worker_threads').workerData.optimisesInThread)
  require('node:v8').setFlagsFromString('--concurrent-recompilation');
require('./launch.cjs').serve();
