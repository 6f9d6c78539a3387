// A job over JSON Lines with no types at all.
import { defineJob, jsonl, sum } from 'mrstream';

export default defineJob({
  input: jsonl(),
  map: (event, emit) => emit(event.user, event.ms),
  reduce: sum,
});
