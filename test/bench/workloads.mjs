// What mrstream is timed on, and how each peer does the same work. A script reads $IN and writes $OUT.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from '../support/programs.mjs';
import { MRSTREAM } from './measure.mjs';

const CONDA = cached('peers');
const FROM_CONDA = `micromamba create -p ${CONDA} -c conda-forge duckdb-cli polars pyarrow`;
const inConda = (program) => (existsSync(join(CONDA, 'bin', program)) ? join(CONDA, 'bin', program) : program);
const [DUCKDB, PYTHON] = ['duckdb', 'python3'].map(inConda);

/** For each peer, a script that succeeds if it is installed, and how to get it. */
export const PEERS = {
  duckdb: [`"${DUCKDB}" --version`, FROM_CONDA],
  polars: [`"${PYTHON}" -c 'import polars'`, FROM_CONDA],
  sort: ['sort --version', 'install GNU coreutils'],
  zstd: ['zstd --version', 'apt-get install zstd'],
  mawk: ['command -v mawk', 'apt-get install mawk'],
};

const SETTINGS = "SET threads=2; SET memory_limit='256MB'; SET temp_directory=getenv('DIRECTORY') || '/duckdb';";
const TSV = "(FORMAT csv, DELIMITER '\t', HEADER false, QUOTE '', ESCAPE '')";
const SORT = 'sort -s -S 256M --parallel=2';
const EMP =
  "{'empno': 'INT', 'ename': 'TEXT', 'job': 'TEXT', 'mgr': 'INT', 'hiredate': 'TEXT', 'sal': 'BIGINT', 'comm': 'INT', 'deptno': 'INT'}";
const FILE = "getenv('IN')";

const table = (columns, delimiter, from = FILE) =>
  `read_csv(${from}, header=false, auto_detect=false, delim='${delimiter}', columns=${columns}`;
const text = (columns) => `${table(columns, '\t')}, quote='', escape='')`;
const events = (columns) => `read_json(${FILE}, format='newline_delimited', columns=${columns})`;

export function mrstream(args, name = 'mrstream') {
  return { name, script: `${MRSTREAM} ${args} "$IN" > "$OUT"` };
}

function duckdb(query, { format = TSV, view } = {}) {
  const SQL = `${SETTINGS} COPY (${query}) TO (getenv('OUT')) ${format}`;
  return {
    name: 'DuckDB',
    needs: ['duckdb'],
    script: `"${DUCKDB}" -c "$SQL"`,
    variables: { SQL },
    view,
    mayRunOut: true,
  };
}

/** `query` is a lazy frame. Polars runs it on its streaming engine, with no limit on memory. */
function polars(
  query,
  { sink = "sink_csv(OUT, separator='\\t', include_header=False, quote_style='never')", view } = {},
) {
  const CODE = `import os, polars as pl\nIN, OUT, c = os.environ['IN'], os.environ['OUT'], pl.col\n(${query}).${sink}`;
  return {
    name: 'Polars',
    needs: ['polars'],
    script: `"${PYTHON}" -c "$CODE"`,
    variables: { CODE, POLARS_MAX_THREADS: '2' },
    view,
  };
}

const polarsText = (...names) =>
  `pl.scan_csv(IN, has_header=False, separator='\\t', quote_char=None, schema={${names.map((name) => `'${name}': pl.String`)}})`;
const salaryPolars = polars(
  `pl.scan_csv(IN, has_header=False, new_columns=list('abcdefgh')).group_by('h').agg(c('f').sum()).sort('h')`,
);

const GROUPBY = ['groupby', 5e6, 'csv'];
const GROUPBY_TABLE = `read_csv(${FILE}, header=true, auto_detect=false, columns={'id1': 'TEXT', 'id2': 'TEXT', 'id3': 'TEXT', 'id4': 'INT', 'id5': 'INT', 'id6': 'INT', 'v1': 'INT', 'v2': 'INT', 'v3': 'DOUBLE'})`;
/** The peers add floats where mrstream is exact, so a fraction is nudged off any tie and then compared to six places. */
const ROUNDED = `awk -F'[,\\t]' '{ for (i = 1; i <= NF; i++) if ($i ~ /^[0-9.e-]+$/) $i = sprintf("%.6f", $i + 1.2345e-8); print }' "$OUT"`;

const CSV = { format: '(FORMAT csv, HEADER true)', view: ROUNDED };
const POLARS_CSV = { sink: 'sink_csv(OUT)', view: ROUNDED };

/** One of the db-benchmark's group-by questions, from CSV to a result that is sorted by key. */
function question(name, by, aggregates) {
  const parts = aggregates.map((aggregate) => aggregate.split(':'));
  const sql = parts.map(([kind, column]) => `${kind}(${column ?? '*'}) AS ${column ? `${kind}_${column}` : kind}`);
  const frame = parts.map(([kind, column]) =>
    column ? `c('${column}').${kind.replace('stddev', 'std')}().alias('${kind}_${column}')` : "pl.len().alias('count')",
  );
  const keys = JSON.stringify(by);
  return {
    title: `${name}: ${aggregates.join(', ').replaceAll(':', ' ')} by ${by.length > 2 ? 'six ids' : by.join(', ')}`,
    input: GROUPBY,
    contenders: [
      mrstream(`group --by ${by.map((column) => (column > 'id3' ? `${column}:n` : column))} --agg ${aggregates}`),
      duckdb(`SELECT ${by}, ${sql} FROM ${GROUPBY_TABLE} GROUP BY ${by} ORDER BY ${by}`, CSV),
      polars(`pl.scan_csv(IN).group_by(${keys}).agg(${frame}).sort(${keys})`, POLARS_CSV),
    ],
  };
}

/** The same question on another form of the table, against DuckDB alone. `make` writes that form of $IN to $OUT. */
function reshaped(name, make, from, title, by, aggregates) {
  const [ours, { variables }] = question('', by, aggregates).contenders;
  const query = /COPY \((.*)\) TO/.exec(variables.SQL)[1].replace(GROUPBY_TABLE, from);
  return { title, input: GROUPBY, form: { name, make }, contenders: [ours, duckdb(query, CSV)] };
}

const overParquet = (...question) =>
  reshaped(
    'groupby.parquet',
    `"${DUCKDB}" -c "COPY (FROM read_csv('$IN')) TO '$OUT' (FORMAT parquet)"`,
    `read_parquet(${FILE})`,
    ...question,
  );
const IN_EIGHT = `mkdir "$OUT" && tail -n +2 "$IN" | split -n r/8 --filter='{ head -1 "$IN"; cat; } | gzip > "$FILE.csv.gz"' - "$OUT/"`;

function piped({ script, ...rest }) {
  return { ...rest, script: `cat "$IN" | ${script.replace(' "$IN"', '')}` };
}

const salarySql = (from) => `SELECT deptno, sum(sal) FROM ${table(EMP, ',', from)}, quote='"') GROUP BY 1 ORDER BY 1`;
const salaryAwk = {
  name: 'mawk',
  needs: ['mawk', 'sort'],
  script: `mawk -F, '{ s[$8] += $6 } END { for (k in s) printf "%s\\t%.0f\\n", k, s[k] }' "$IN" | sort -n > "$OUT"`,
};
const STATION_LINES = `tr -d '{}' < "$OUT" | sed 's/, /\\n/g' | tr '=/' '\\t\\t'`;
const NO_DIVIDERS = 'grep -v "^-" "$OUT"';

export const WORKLOADS = {
  salary: {
    title: '`salary`, 10M rows',
    input: ['emp', 1e7, 'csv'],
    contenders: [mrstream('--job salary'), duckdb(salarySql(FILE)), salaryPolars, salaryAwk],
  },
  pipe: {
    title: '`salary` from a pipe',
    input: ['emp', 1e7, 'csv'],
    contenders: [mrstream('--job salary'), duckdb(salarySql("'/dev/stdin'")), salaryAwk].map(piped),
  },
  quoted: {
    title: '`salary` with quoted text',
    input: ['quoted', 1e7, 'csv'],
    contenders: [mrstream('--job salary'), duckdb(salarySql(FILE)), salaryPolars, salaryAwk],
  },
  wordcount: {
    title: '`wordcount`, 3M lines',
    input: ['words', 3e6],
    contenders: [
      mrstream('--job wordcount'),
      duckdb(
        `SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM ${text("{'line': 'TEXT'}")}) GROUP BY 1 ORDER BY 1`,
      ),
      polars(
        `${polarsText('w')}.select(c('w').str.split(' ').explode(empty_as_null=False)).group_by('w').len().sort('w')`,
      ),
      {
        name: 'mawk',
        needs: ['mawk', 'sort'],
        script: `mawk '{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (w in n) print w "\\t" n[w] }' "$IN" | ${SORT} > "$OUT"`,
      },
    ],
  },
  sort: {
    title: '`sort`, 5M rows of 100 bytes',
    input: ['tera', 5e6],
    contenders: [
      mrstream('--job sort'),
      duckdb(`SELECT line FROM ${text("{'line': 'TEXT'}")} ORDER BY 1`),
      polars(`${polarsText('line')}.sort('line')`),
      { name: 'GNU sort', needs: ['sort'], script: `${SORT} "$IN" > "$OUT"` },
    ],
  },
  secondary: {
    title: '`secondary-sort`, 10M rows',
    input: ['visits', 1e7],
    contenders: [
      mrstream('--job secondary-sort'),
      // Its sort is not stable, so the order of the keys and the set of lines are compared apart.
      duckdb(`SELECT * FROM ${text("{'a': 'TEXT', 'b': 'TEXT', 'c': 'TEXT'}")} ORDER BY 1, 2`, {
        view: `${NO_DIVIDERS} | cut -f1,2; ${NO_DIVIDERS} | sort -S 1G`,
      }),
      polars(`${polarsText('a', 'b', 'c')}.sort('a', 'b', maintain_order=True)`, { view: NO_DIVIDERS }),
      { name: 'GNU sort', needs: ['sort'], script: `${SORT} -t $'\\t' -k1,1 -k2,2 "$IN" > "$OUT"`, view: NO_DIVIDERS },
    ],
  },
  jsonl: {
    title: '`group` over JSONL, 3M events',
    input: ['events', 3e6, 'jsonl'],
    contenders: [
      mrstream('group --by user --agg sum:ms'),
      duckdb(
        `SELECT "user", sum(ms)::BIGINT AS sum_ms FROM ${events("{'user': 'TEXT', 'ms': 'BIGINT'}")} GROUP BY 1 ORDER BY 1`,
        { format: '(FORMAT json)' },
      ),
      polars(
        `pl.scan_ndjson(IN, schema={'user': pl.String, 'ms': pl.Int64}).group_by('user').agg(c('ms').sum().alias('sum_ms')).sort('user')`,
        { sink: 'sink_ndjson(OUT)' },
      ),
    ],
  },
  q1: question('q1', ['id1'], ['sum:v1']),
  q2: question('q2', ['id1', 'id2'], ['sum:v1']),
  q3: question('q3', ['id3'], ['sum:v1', 'mean:v3']),
  q4: question('q4', ['id4'], ['mean:v1', 'mean:v2', 'mean:v3']),
  q5: question('q5', ['id6'], ['sum:v1', 'sum:v2', 'sum:v3']),
  q6: question('q6', ['id4', 'id5'], ['median:v3', 'stddev:v3']),
  q7: question('q7', ['id3'], ['max:v1', 'min:v2']),
  q8: {
    title: 'q8: largest two v3 by id6',
    input: GROUPBY,
    contenders: [
      mrstream('sort --per id6:n --by v3:nr --limit 2 --select id6:n,v3:n'),
      duckdb(`SELECT id6, unnest(max(v3, 2)) AS v3 FROM ${GROUPBY_TABLE} GROUP BY id6 ORDER BY id6, v3 DESC`, CSV),
      polars(
        "pl.scan_csv(IN).group_by('id6').agg(c('v3').top_k(2)).explode('v3', empty_as_null=False).sort('id6', 'v3', descending=[False, True])",
        POLARS_CSV,
      ),
    ],
  },
  q10: question('q10', ['id1', 'id2', 'id3', 'id4', 'id5', 'id6'], ['sum:v3', 'count']),
  derived: {
    title: '`group` with `--where` and `--let`',
    input: GROUPBY,
    contenders: [
      mrstream(`group --let 'w=v1 * v2' --where 'v3 > 50' --by id1 --agg sum:w`),
      duckdb(`SELECT id1, sum(v1 * v2) AS sum_w FROM ${GROUPBY_TABLE} WHERE v3 > 50 GROUP BY 1 ORDER BY 1`, CSV),
      polars(
        "pl.scan_csv(IN).filter(c('v3') > 50).group_by('id1').agg((c('v1') * c('v2')).sum().alias('sum_w')).sort('id1')",
        POLARS_CSV,
      ),
    ],
  },
  join: {
    title: '`join` of 3M events with 135,000 users',
    input: ['events', 3e6, 'jsonl'],
    others: { USERS: ['users', 135_000, 'csv'] },
    contenders: [
      { name: 'mrstream', script: `${MRSTREAM} join --on user "$IN" "$USERS" > "$OUT"` },
      duckdb(
        `SELECT * FROM ${events("{'id': 'BIGINT', 'user': 'TEXT', 'ts': 'BIGINT', 'page': 'TEXT', 'ms': 'BIGINT'}")} JOIN read_csv(getenv('USERS'), all_varchar=true) USING ("user") ORDER BY "user", id`,
        { format: '(FORMAT json)' },
      ),
      polars(
        "pl.scan_ndjson(IN).join(pl.scan_csv(os.environ['USERS'], infer_schema=False), on='user').sort('user', 'id')",
        { sink: 'sink_ndjson(OUT)' },
      ),
    ],
  },
  typed: {
    title: "A user's typed job",
    input: GROUPBY,
    contenders: [
      mrstream('--job "$ROOT/test/bench/jobs/typed.ts"'),
      duckdb(`SELECT id2, id4, sum(v3) FROM ${GROUPBY_TABLE} WHERE id1 <> 'id001' GROUP BY 1, 2 ORDER BY 1, 2`, {
        view: ROUNDED,
      }),
    ],
  },
  untyped: {
    title: "A user's job with no types",
    input: GROUPBY,
    contenders: [
      mrstream('--job "$ROOT/test/bench/jobs/untyped.js"'),
      duckdb(`SELECT id1, sum(v1) FROM ${GROUPBY_TABLE} GROUP BY 1 ORDER BY 1`),
    ],
  },
  'untyped-json': {
    title: "A user's job with no types, over JSONL",
    input: ['events', 3e6, 'jsonl'],
    contenders: [
      mrstream('--job "$ROOT/test/bench/jobs/untyped-json.js"'),
      duckdb(`SELECT "user", sum(ms) FROM ${events("{'user': 'TEXT', 'ms': 'BIGINT'}")} GROUP BY 1 ORDER BY 1`),
    ],
  },
  members: {
    title: "A user's folds over an untyped object",
    input: GROUPBY,
    contenders: [
      mrstream('--job "$ROOT/test/bench/jobs/members.js"'),
      duckdb(`SELECT id1, count(*), sum(v1), max(v2) FROM ${GROUPBY_TABLE} GROUP BY 1 ORDER BY 1`),
    ],
  },
  latest: {
    title: "A user's `maxBy` over JSONL, 150,000 keys",
    input: ['events', 3e6, 'jsonl'],
    contenders: [
      mrstream('--job "$ROOT/test/bench/jobs/latest.ts"'),
      duckdb(
        `SELECT "user", max(id), arg_max(page, id) FROM ${events("{'id': 'BIGINT', 'user': 'TEXT', 'page': 'TEXT'}")} GROUP BY 1 ORDER BY 1`,
      ),
    ],
  },
  floats: reshaped(
    'groupby-floats.csv',
    `"${DUCKDB}" -c "COPY (SELECT * REPLACE (v3 / 7 AS v3) FROM read_csv('$IN')) TO '$OUT' (FORMAT csv)"`,
    GROUPBY_TABLE,
    'The mean of floats of full precision, by id4',
    ['id4'],
    ['mean:v3'],
  ),
  'parquet-q1': overParquet('q1 over Parquet', ['id1'], ['sum:v1']),
  'parquet-q3': overParquet('q3 over Parquet', ['id3'], ['sum:v1', 'mean:v3']),
  gzipped: reshaped(
    'groupby-gzipped',
    IN_EIGHT,
    GROUPBY_TABLE.replace(FILE, `${FILE} || '/*'`),
    'q1 over eight gzipped files',
    ['id1'],
    ['sum:v1'],
  ),
  zstd: reshaped(
    'groupby.csv.zst',
    'zstd -qc "$IN" > "$OUT"',
    GROUPBY_TABLE,
    'q1 over one zstd file',
    ['id1'],
    ['sum:v1'],
  ),
  'to-parquet': {
    title: 'CSV to Parquet',
    input: GROUPBY,
    contenders: [
      mrstream('cat --select id1,id2,id3,id4:n,id5:n,id6:n,v1:n,v2:n,v3:n --output-format parquet'),
      duckdb(`FROM ${GROUPBY_TABLE}`, {
        format: '(FORMAT parquet)',
        view: `"${DUCKDB}" -csv -c "SELECT * REPLACE (v3::DECIMAL(18, 6) AS v3) FROM read_parquet('$OUT')"`,
      }),
    ],
  },
  '1brc': {
    title: 'The 1BRC sample, 100M rows',
    input: ['stations', 1e8],
    contenders: [
      mrstream('--job "$ROOT/samples/1brc.ts"'),
      duckdb(
        `SELECT s, min(t), (floor(sum(t) * 10 / count(*) + 0.5) / 10)::DECIMAL(4, 1), max(t)
         FROM ${table("{'s': 'TEXT', 't': 'DECIMAL(4, 1)'}", ';')}, quote='', escape='') GROUP BY 1 ORDER BY 1`,
        { view: STATION_LINES },
      ),
      polars(
        `pl.scan_csv(IN, has_header=False, separator=';', quote_char=None, schema={'s': pl.String, 't': pl.Float64}).group_by('s')
         .agg(c('t').min().alias('a'), ((c('t').mean() * 10 + 0.5).floor() / 10).round(1).alias('b'), c('t').max()).sort('s')`,
        { view: STATION_LINES },
      ),
    ],
  },
  distinct: {
    title: '`group` with 5M distinct keys',
    input: ['distinct', 5e6, 'csv'],
    contenders: [
      mrstream('group --by key --agg count,sum:v'),
      duckdb(
        `SELECT key, count(*) AS count, sum(v) AS sum_v FROM read_csv(${FILE}, header=true, columns={'key': 'TEXT', 'v': 'BIGINT'}) GROUP BY 1 ORDER BY 1`,
        {
          format: '(FORMAT csv, HEADER true)',
        },
      ),
    ],
  },
  sessions: {
    title: 'The sessions sample, 3M events',
    input: ['events', 3e6, 'jsonl'],
    contenders: [
      mrstream('--job "$ROOT/samples/sessions.ts"'),
      duckdb(`
        WITH gaps AS (SELECT *, coalesce(ts - lag(ts) OVER (PARTITION BY "user" ORDER BY ts) > 1800, false)::INT AS starts
                      FROM ${events("{'user': 'TEXT', 'ts': 'BIGINT'}")}),
             numbered AS (SELECT *, sum(starts) OVER (PARTITION BY "user" ORDER BY ts) AS session FROM gaps)
        SELECT "user", min(ts), max(ts), count(*) FROM numbered GROUP BY "user", session ORDER BY 1, 2`),
    ],
  },
};
