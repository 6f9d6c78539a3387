// The most frequent words, in two steps: count them, then rank the counts.
//   mrstream --job samples/top-words.ts --set top=3 samples/words.txt
import { defineJob, steps, sum, t } from 'mrstream';

const countWords = defineJob({
  key: t.text,
  value: t.int,
  map(line, emit) {
    for (const word of line.match(/[a-z]+/gi) ?? []) emit(word.toLowerCase(), 1);
  },
  reduce: sum,
});

const rankWords = defineJob({
  key: t.tuple(t.int.desc(), t.text),
  groupBy: 0, // One group, most frequent first.
  map([word, times]: [string, number], emit) {
    emit([times, word], null);
  },
  *reduce(_key, values, { params }) {
    let left = Number(params.top ?? 10);
    for (const [[times, word]] of values.entries()) {
      if (left-- <= 0) return;
      yield [word, times];
    }
  },
});

export default steps(countWords, rankWords);
