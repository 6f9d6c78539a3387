// Where the command's worker threads start.
import { logToStderr } from '../run/stderr-console.js';
import { serve } from '../run/worker.js';

logToStderr();
await serve();
