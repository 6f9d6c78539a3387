import { defineJob, type Job, lines, t, verbatim } from '../job/api.js';

export const sort: Job = defineJob({
  input: lines(t.bytes),
  key: t.bytes,
  value: t.bytes.optional(),
  map(line, emit) {
    const fields = line.fields('\t', 2);
    emit(fields[0]!, fields[1]);
  },
  partitioner: 'total-order',
  output: verbatim('\t'),
});
