// Where the library's worker threads start.
import { serve } from './run/worker.js';

await serve();
