// What every thread loads. A job file that imports no other names is given this in place of the whole library.
export { serve } from './engine/workers/serve.js';
export * from './job/api.js';
