import { count, csv, defineJob, jsonl, lookup, t } from 'mrstream';

export default defineJob({
  input: jsonl({ user: t.text }),
  sideInputs: { users: lookup(csv({ user: t.text, name: t.text, country: t.text, age: t.int }), { by: 'user' }) },
  map: ({ user }, emit, { side }) => emit(side.users.get(user)?.country ?? '', 1),
  reduce: count,
});
