// Preloaded into a run on Linux. At its end it writes the CPU seconds of the main thread and of the whole process to $SHARES.
const { readFileSync, writeFileSync } = require('node:fs');

process.on('exit', () => {
  const { user, system } = process.cpuUsage();
  const main = Number(readFileSync('/proc/thread-self/schedstat', 'latin1').split(' ')[0]) / 1e9;
  writeFileSync(process.env.SHARES, JSON.stringify({ main, all: (user + system) / 1e6 }));
});
