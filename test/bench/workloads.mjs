// What mrstream is timed on, and how each peer does the same work. A script reads $IN and writes $OUT.
import { MRSTREAM } from './measure.mjs';

export const PEERS = {
  duckdb: 'micromamba create -n duckdb -c conda-forge duckdb-cli',
  sort: 'install GNU coreutils',
  mawk: 'apt-get install mawk',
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
  return { name: 'DuckDB', needs: ['duckdb'], script: 'duckdb -c "$SQL"', variables: { SQL }, view };
}

function piped({ script, ...rest }) {
  return { ...rest, script: `cat "$IN" | ${script.replace(' "$IN"', '')}` };
}

const salarySql = (from) => `SELECT deptno, sum(sal) FROM ${table(EMP, ',', from)}, quote='"') GROUP BY 1 ORDER BY 1`;
const salaryAwk = {
  name: 'mawk',
  needs: ['mawk', 'sort'],
  script: `mawk -F, '{ s[$8] += $6 } END { for (k in s) printf "%s\\t%.0f\\n", k, s[k] }' "$IN" | sort -n > "$OUT"`,
};
const NO_DIVIDERS = 'grep -v "^-" "$OUT"';

export const WORKLOADS = {
  salary: {
    title: '`salary`, 10M rows',
    input: ['emp', 1e7, 'csv'],
    contenders: [mrstream('--job salary'), duckdb(salarySql(FILE)), salaryAwk],
  },
  pipe: {
    title: '`salary` from a pipe',
    input: ['emp', 1e7, 'csv'],
    contenders: [mrstream('--job salary'), duckdb(salarySql("'/dev/stdin'")), salaryAwk].map(piped),
  },
  quoted: {
    title: '`salary` with quoted text',
    input: ['quoted', 1e7, 'csv'],
    contenders: [mrstream('--job salary'), duckdb(salarySql(FILE)), salaryAwk],
  },
  wordcount: {
    title: '`wordcount`, 3M lines',
    input: ['words', 3e6],
    contenders: [
      mrstream('--job wordcount'),
      duckdb(
        `SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM ${text("{'line': 'TEXT'}")}) GROUP BY 1 ORDER BY 1`,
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
