import { defineJob, type Job, lines, t } from '../job/api.js';

const DIVIDER = '-'.repeat(12);

export const secondarySort: Job = defineJob({
  input: lines(t.bytes),
  key: t.tuple(t.bytes, t.bytes),
  groupBy: 1,
  value: t.bytes,
  map(line, emit, context) {
    const fields = line.fields('\t');
    if (fields.length === 3) return emit([fields[0]!, fields[1]!], line);
    context.count('droppedLines');
    context.warn('dropped a line that does not have three tab-separated fields');
  },
  *reduce(_key, group) {
    yield DIVIDER;
    yield* group;
  },
});
