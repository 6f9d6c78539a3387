// npm run bench [-- [--rounds N] [--chart FILE] NAME…], where a name is a workload, `peers` for all of those, or a trial.
import { rmSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { chart } from './chart.mjs';
import { input, made, OUT, printTable, race, succeeds } from './measure.mjs';
import { TRIALS } from './trials.mjs';
import { PEERS, WORKLOADS } from './workloads.mjs';

const ENGINES = ['DuckDB', 'Polars'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '5' }, chart: { type: 'string' } },
});
const rounds = Number(values.rounds);
const asked =
  positionals.length > 0 ? positionals : ['peers', ...Object.keys(TRIALS).filter((name) => name !== 'huge')];
const names = asked.flatMap((name) => (name === 'peers' ? Object.keys(WORKLOADS) : name));
const known = ['peers', ...Object.keys(WORKLOADS), ...Object.keys(TRIALS)];
if (!names.every((name) => known.includes(name))) throw new Error(`the names are ${known.join(', ')}`);

const missing = Object.keys(PEERS).filter((program) => !succeeds(PEERS[program][0]));
for (const program of missing) console.log(`The peer ${program} is missing. To get it: ${PEERS[program][1]}\n`);

const results = [];
for (const { title, input: recipe, others = {}, form, contenders } of names.flatMap((name) => WORKLOADS[name] ?? [])) {
  console.error(`timing ${title}`);
  const present = contenders.filter(({ needs = [] }) => !needs.some((program) => missing.includes(program)));
  const paths = Object.entries({ IN: recipe, ...others }).map(([name, each]) => [name, input(...each)]);
  const variables = Object.fromEntries(paths);
  if (form) variables.IN = made(form.name, form.make, variables);
  results.push({ title, times: await race(present, rounds, variables) });
}

function rowOf({ title, times: [ours, ...peers] }) {
  const cell = (result) => (result ? `${result.seconds.toFixed(2)} s, ${Math.round(result.megabytes)} MB` : '');
  const engines = ENGINES.map((engine) => peers.find(({ name }) => name === engine));
  const unix = peers.find(({ name }) => !ENGINES.includes(name));
  const fastest = Math.min(...engines.map((engine) => engine?.seconds ?? Infinity));
  const ratio = fastest < Infinity ? `${(ours.seconds / fastest).toFixed(2)} ×` : '';
  return [title, cell(ours), ...engines.map(cell), ratio, unix ? `${cell(unix)} (${unix.name})` : ''];
}

if (results.length > 0)
  printTable(['Workload', 'mrstream', ...ENGINES, 'Against the faster', 'Unix tools'], results.map(rowOf));
if (values.chart) writeFileSync(values.chart, chart(results));
for (const name of names) await TRIALS[name]?.(rounds);
rmSync(OUT, { recursive: true, force: true });
