// node programs.mjs KIND [ARGUMENT…]: one side of a trial about jobs in programs. It prints the seconds that it took.
import { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { createPool, defineJob, mapReduce, readJob } from 'mrstream';

const [kind, input] = process.argv.slice(2);
const CALLS = Array.from({ length: 10_000 }, (_, index) => String(index));
const SMALL_JOB = new URL('../../samples/salary.ts', import.meta.url);
const call = (row) => setTimeout(5, row);

async function twentyRuns(options) {
  for (let run = 0; run < 20; run++) await readJob(SMALL_JOB, { inputs: input, workers: 2, ...options }).toArray();
}

const pool = kind === 'pool' ? createPool({ workers: 2 }) : undefined;
if (pool) await twentyRuns({ pool });
const started = performance.now();
await {
  concurrent: () =>
    Readable.from(CALLS)
      .pipe(
        mapReduce(defineJob({ reducers: 0, concurrency: 32, map: async (row, emit) => emit(await call(row)) }), {
          objectMode: true,
        }),
      )
      .toArray(),
  readable: () => Readable.from(CALLS).map(call, { concurrency: 32 }).toArray(),
  pool: () => twentyRuns({ pool }),
  cold: () => twentyRuns({}),
}[kind]();
console.log((performance.now() - started) / 1000);
