import { defineJob, type Job, lines, sum, t } from '../job/api.js';

export const wordcount: Job = defineJob({
  input: lines(t.bytes),
  key: t.bytes,
  value: t.int,
  map(line, emit) {
    for (const word of line.words()) emit(word, 1);
  },
  reduce: sum,
});
