// Where the command's worker threads start.

import { serve } from '../engine/workers/serve.js';
import { logToStderr } from './stderr-console.js';

logToStderr();
serve();
