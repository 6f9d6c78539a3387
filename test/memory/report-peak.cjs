// Preloaded into mrstream, to print the kernel's own figure for its peak RSS, in kilobytes.
// Polling would miss the last moments, and would count a child that has not yet left the pages it shares with its parent.
const { writeSync } = require('node:fs');

process.on('exit', () => writeSync(1, `${process.resourceUsage().maxRSS}\n`));
