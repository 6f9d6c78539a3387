// Random table commands, each with what a plain model and what SQL say that it gives.
import fc from 'fast-check';

export const LEFT_COLUMNS = ['id', 'k', 'g', 'v'];
export const RIGHT_COLUMNS = ['k', 'v', 'w'];

const keys = fc.constantFrom('a', 'b', 'B', 'é', 'a,b', '10', '9', '');
const amounts = fc.oneof(
  { weight: 6, arbitrary: fc.integer({ min: -40, max: 40 }).map((quarters) => String(quarters / 4)) },
  { weight: 1, arbitrary: fc.constant('') },
);
const rowsOf = (record, most) => fc.array(fc.record(record), { minLength: 1, maxLength: most, size: 'max' });
const number = (cell) => (cell === '' ? Number.NaN : Number(cell));
const cellOf = (value) => (value === null || Number.isNaN(value) ? '' : String(value));
const byText = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

const WHERES = [
  { js: 'v > 1', sql: 'v::DOUBLE > 1', test: (row) => number(row.v) > 1 },
  {
    js: "k !== 'a' && G < 3",
    sql: "coalesce(k, '') <> 'a' AND g::DOUBLE < 3",
    test: (row) => row.k !== 'a' && row.g < 3,
  },
  {
    js: 'isEmpty(v) || id % 2 === 0',
    sql: 'v IS NULL OR id::INT % 2 = 0',
    test: (row) => row.v === '' || row.id % 2 === 0,
  },
];
const LETS = [
  { js: 'v * 2 + g', sql: 'v::DOUBLE * 2 + g::DOUBLE', value: (row) => number(row.v) * 2 + number(row.g) },
  { js: "Math.abs($['v'])", sql: 'abs(v::DOUBLE)', value: (row) => Math.abs(number(row.v)) },
  {
    js: 'round(v, 1)',
    sql: 'round(v::DECIMAL(9, 2), 1)',
    value: (row) => (Math.sign(number(row.v)) * Math.round(Math.abs(row.v) * 10)) / 10,
  },
];

const total = (values) => values.reduce((a, b) => a + b, 0);
const variance = (values) =>
  values.length < 2
    ? null
    : total(values.map((value) => (value - total(values) / values.length) ** 2)) / (values.length - 1);
function quantile(values, fraction) {
  const [sorted, rank] = [values.toSorted((a, b) => a - b), fraction * (values.length - 1)];
  return sorted[Math.floor(rank)] + (rank % 1) * (sorted[Math.ceil(rank)] - sorted[Math.floor(rank)]);
}
const AGGREGATES = {
  sum: ['sum(#)', total],
  mean: ['avg(#)', (values) => total(values) / values.length],
  min: ['min(#)', (values) => Math.min(...values)],
  median: ['median(#)', (values) => quantile(values, 0.5)],
  p90: ['quantile_cont(#, 0.9)', (values) => quantile(values, 0.9)],
  variance: ['var_samp(#)', variance],
  stddev: ['stddev_samp(#)', (values) => variance(values) && Math.sqrt(variance(values))],
};

const orders = fc.constantFrom('k', 'k:r', 'v:n', 'v:nr', 'g:n');
function compareBy(uses) {
  return (a, b) => {
    for (const [name, suffix = ''] of uses.map((use) => use.split(':'))) {
      const [x, y, sign] = [a[name], b[name], suffix.includes('r') ? -1 : 1];
      const order = suffix.includes('n') ? (x === '') - (y === '') || sign * (x - y) : sign * byText(x, y);
      if (order) return order;
    }
    return 0;
  };
}
function sqlOrder(uses) {
  return uses
    .map(
      (use) =>
        `${use.includes(':n') ? `${use[0]}::DOUBLE` : `coalesce(${use[0]}, '')`} ${use.endsWith('r') ? 'DESC' : ''} NULLS LAST`,
    )
    .join(', ');
}

function joined(kind, left, right) {
  const matches = (row, others) => others.filter((other) => row.k !== '' && other.k === row.k);
  const rows = left.flatMap((row) => {
    const found = matches(row, right);
    if (kind === 'semi' || kind === 'anti') return found.length > 0 === (kind === 'semi') ? [row] : [];
    return (found.length > 0 || kind === 'inner' ? found : [{ v: '', w: '' }]).map(({ v, w }) => ({
      ...row,
      v_2: v,
      w,
    }));
  });
  const unmatched = kind === 'full' ? right.filter((row) => matches(row, left).length === 0) : [];
  return [...rows, ...unmatched.map(({ k, v, w }) => ({ id: '', k, g: '', v: '', v_2: v, w }))].sort(compareBy(['k']));
}

const limits = fc.option(fc.integer({ min: 0, max: 12 }), { nil: undefined, freq: 2 });
const shapes = fc.oneof(
  fc.record({ command: fc.constant('cat') }),
  fc.record({
    command: fc.constant('sort'),
    by: fc.array(orders, { minLength: 1, maxLength: 2 }),
    per: fc.constantFrom(undefined, 'k', 'g:n'),
  }),
  fc.record({
    command: fc.constant('group'),
    by: fc.constantFrom(['k'], ['g:n', 'k:r']),
    kinds: fc.subarray(Object.keys(AGGREGATES), { minLength: 1, maxLength: 3 }),
    isOrdered: fc.boolean(),
  }),
  fc.record({ command: fc.constant('join'), kind: fc.constantFrom('inner', 'left', 'full', 'semi', 'anti') }),
);

function caseOf([left, right, { command, by, per, kinds, isOrdered, kind }, given, derived, limit]) {
  const isPaired = command === 'join' && kind !== 'semi' && kind !== 'anti';
  // These two would meet the empty cells of a row that only the right has.
  const where = kind === 'full' && given !== WHERES[0] ? undefined : given;
  const args = [
    command,
    ...(where ? ['--where', where.js] : []),
    ...(derived ? ['--let', `x=${derived.js}`] : []),
    ...(limit === undefined ? [] : ['--limit', String(limit)]),
  ];
  let columns = [...LEFT_COLUMNS, ...(isPaired ? ['v_2', 'w'] : []), ...(derived ? ['x'] : [])];
  let rows = (command === 'join' ? joined(kind, left, right) : left)
    .map((row) => (derived ? { ...row, x: cellOf(derived.value(row)) } : row))
    .filter(where?.test ?? Boolean);
  const sqlJoin = `(SELECT id, k, g, l.v${isPaired ? ', r.v AS v_2, w' : ''} FROM l ${kind} JOIN r USING (k))`;
  const from = `(SELECT *${derived ? `, ${derived.sql} AS x` : ''} FROM ${command === 'join' ? sqlJoin : 'l'} WHERE ${where?.sql ?? true})`;
  let sql = `SELECT * FROM ${from} ORDER BY id::INT`;
  if (command === 'join') {
    args.push('--on', 'k', ...(kind === 'inner' ? [] : [`--${kind}`]));
    sql = `SELECT * FROM ${from} ORDER BY ${sqlOrder(['k'])}, id::INT NULLS LAST${isPaired ? ', w::INT' : ''}`;
  } else if (command === 'sort') {
    const uses = per ? [per, ...by] : by;
    args.push('--by', by.join(), ...(per ? ['--per', per] : []));
    rows = rows.toSorted(compareBy(uses));
    if (per && limit !== undefined)
      rows = rows.filter((row, index, all) => index - all.findIndex((other) => other[per[0]] === row[per[0]]) < limit);
    const best =
      per && limit !== undefined
        ? `QUALIFY row_number() OVER (PARTITION BY ${per[0]} ORDER BY ${sqlOrder(by)}, id::INT) <= ${limit}`
        : '';
    sql = `SELECT * FROM ${from} ${best} ORDER BY ${sqlOrder(uses)}, id::INT`;
  } else if (command === 'group') {
    const [names, of] = [by.map((use) => use[0]), derived ? 'x' : 'v'];
    args.push(
      '--by',
      by.join(),
      '--agg',
      ['n=count', ...kinds.map((each) => `${each}=${each}:${of}`)].join(),
      ...(isOrdered ? ['--order', 'n:r'] : []),
    );
    const groups = new Map();
    for (const row of rows.toSorted(compareBy(by))) {
      const id = JSON.stringify(names.map((name) => row[name]));
      groups.set(id, [...(groups.get(id) ?? []), row]);
    }
    rows = [...groups.values()].map((group) => {
      const values = group.flatMap((row) => (row[of] === '' ? [] : Number(row[of])));
      return {
        ...group[0],
        n: group.length,
        ...Object.fromEntries(
          kinds.map((each) => [each, values.length > 0 ? cellOf(AGGREGATES[each][1](values)) : '']),
        ),
      };
    });
    if (isOrdered) rows.sort((a, b) => b.n - a.n);
    columns = [...names, 'n', ...kinds];
    const results = kinds.map((each) => `${AGGREGATES[each][0].replace('#', `${of}::DOUBLE`)} AS ${each}`);
    sql = `SELECT ${names}, count(*) AS n, ${results} FROM ${from} GROUP BY ${names} ORDER BY ${isOrdered ? 'n DESC, ' : ''}${sqlOrder(by)}`;
  }
  const isCut = limit !== undefined && !per;
  return {
    args: [...args, 'l.csv', ...(command === 'join' ? ['r.csv'] : [])],
    files: { 'l.csv': toCsv(LEFT_COLUMNS, left), 'r.csv': toCsv(RIGHT_COLUMNS, right) },
    expected: toCsv(columns, isCut ? rows.slice(0, limit) : rows),
    sql: isCut ? `${sql} LIMIT ${limit}` : sql,
  };
}

function toCsv(columns, rows) {
  const lines = [columns, ...rows.map((row) => columns.map((name) => String(row[name])))];
  return lines.map((cells) => `${cells.map((cell) => (cell.includes(',') ? `"${cell}"` : cell))}\n`).join('');
}

/** With numbers to nine places, because floats that are added in another order differ. */
export function comparable(csv) {
  return csv.replace(/(?<=^|,)-?\d+(?:\.\d+)?(?:e-?\d+)?(?=,|$)/gm, (digits) =>
    String(Number(Number(digits).toFixed(9)) + 0),
  );
}

export function randomCommands(seed, count, mostRows) {
  const left = rowsOf({ k: keys, g: fc.nat(4).map(String), v: amounts }, mostRows).map((rows) =>
    rows.map((row, id) => ({ id: String(id), ...row })),
  );
  const right = rowsOf({ k: keys, v: amounts }, 12).map((rows) => rows.map((row, w) => ({ ...row, w: String(w) })));
  const maybe = (choices) => fc.constantFrom(undefined, undefined, ...choices);
  return fc
    .sample(fc.tuple(left, right, shapes, maybe(WHERES), maybe(LETS), limits), { seed, numRuns: count, unbiased: true })
    .map(caseOf);
}
