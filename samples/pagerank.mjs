// Runs pagerank.ts until no rank moves. The links may be larger than memory; the ranks may not.
//   node samples/pagerank.mjs samples/links.csv
import { createPool, readJob } from 'mrstream';

const JOB = new URL('./pagerank.ts', import.meta.url);
const TOLERANCE = 1e-7;

const pool = createPool();
let ranks = new Map();
for (let change = Infinity; change > TOLERANCE; ) {
  const sideInputs = { ranks: [...ranks].map(([page, rank]) => ({ page, rank })) };
  const next = new Map(await readJob(JOB, { inputs: process.argv[2], sideInputs, pool }).toArray());
  change = [...next].reduce((most, [page, rank]) => Math.max(most, Math.abs(rank - (ranks.get(page) ?? 1))), 0);
  ranks = next;
}
await pool.close();
for (const [page, rank] of ranks) console.log(`${page}\t${rank.toFixed(4)}`);
