// A typed job as a user would write it: a test on a text column, a tuple key and a fold.
import { csv, defineJob, sum, t } from 'mrstream';

export default defineJob({
  input: csv({ id1: t.text, id2: t.text, id4: t.int, v3: t.decimal(6) }),
  key: t.tuple(t.text, t.int),
  value: t.decimal(6),
  map(row, emit) {
    if (row.id1 !== 'id001') emit([row.id2, row.id4], row.v3);
  },
  reduce: sum,
});
