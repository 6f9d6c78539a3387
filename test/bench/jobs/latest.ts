// Each user's latest event.
import { defineJob, jsonl, maxBy, t } from 'mrstream';

export default defineJob({
  input: jsonl({ id: t.int, user: t.text, page: t.text }),
  key: t.text,
  value: t.tuple(t.int, t.text),
  map: ({ id, user, page }, emit) => emit(user, [id, page]),
  reduce: maxBy(0),
});
