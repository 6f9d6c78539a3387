// Several folds over the members of an object, with no types at all.
import { count, csv, defineJob, folds, max, sum } from 'mrstream';

export default defineJob({
  input: csv(),
  map: (row, emit) => emit(row.id1, { v1: Number(row.v1), v2: Number(row.v2) }),
  reduce: folds({ rows: count, total: sum.of('v1'), most: max.of('v2') }).map(Object.values),
});
