// Where the command's workers start, but for those of the table commands.
require('./load.js')('cli-worker');
