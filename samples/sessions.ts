// Cuts each user's clicks into sessions. A gap of more than half an hour starts a new one.
//   mrstream --job samples/sessions.ts samples/clicks.jsonl
import { defineJob, jsonl, t } from 'mrstream';

const LONGEST_GAP = 1800;

export default defineJob({
  input: jsonl({ user: t.text, ts: t.int }),
  key: t.tuple(t.text, t.int), // Sorted by user, then by time,
  groupBy: 1, // and grouped by user.
  value: t.int,
  map(click, emit) {
    emit([click.user, click.ts], click.ts);
  },
  *reduce([user, firstTime], times) {
    let start = firstTime;
    let end = firstTime;
    let clicks = 0;
    for (const time of times) {
      if (time - end > LONGEST_GAP) {
        yield [user, start, end, clicks];
        start = time;
        clicks = 0;
      }
      end = time;
      clicks++;
    }
    yield [user, start, end, clicks];
  },
});
