// The latest event of each id.
//   mrstream --job samples/latest.ts samples/orders.jsonl
import { defineJob, jsonl, maxBy, t } from 'mrstream';

export default defineJob({
  input: jsonl({ id: t.text, at: t.timestamp, 'order.status': t.text }),
  key: t.text,
  value: t.record({ at: t.timestamp, status: t.text }),
  map(event, emit) {
    emit(event.id, { at: event.at, status: event['order.status'] });
  },
  reduce: maxBy('at'),
  output: jsonl({ id: t.text, at: t.timestamp, status: t.text }),
});
