// A job as a user would first write it, with no types at all.
import { csv, defineJob, sum } from 'mrstream';

export default defineJob({
  input: csv(),
  map: (row, emit) => emit(row.id1, Number(row.v1)),
  reduce: sum,
});
