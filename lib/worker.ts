// Where the library's worker threads start.
import { serve } from './engine/workers/serve.js';

serve();
