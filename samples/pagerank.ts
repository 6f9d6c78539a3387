// One round of PageRank. pagerank.mjs runs it until the ranks settle.
//   mrstream --job samples/pagerank.ts --input ranks=/dev/null samples/links.csv
import { csv, defineJob, lookup, steps, sum, t } from 'mrstream';

/** Each page shares its rank among the pages that it links to. */
const share = defineJob({
  input: csv({ from: t.text, to: t.text }),
  sideInputs: { ranks: lookup(csv({ page: t.text, rank: t.float }), { by: 'page' }) },
  key: t.text,
  value: t.text,
  map: (link, emit) => emit(link.from, link.to),
  *reduce(page, targets, { side }) {
    const rank = side.ranks.get(page)?.rank ?? 1;
    yield [page, 0] as [string, number];
    for (const target of targets) yield [target, rank / targets.length] as [string, number];
  },
});

const gather = defineJob({
  key: t.text,
  value: t.float,
  map: ([page, part]: [string, number], emit) => emit(page, part),
  reduce: sum.map((received) => 0.15 + 0.85 * received),
});

export default steps(share, gather);
