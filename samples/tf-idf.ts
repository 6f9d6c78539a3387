// How typical each word is of each document. `documents` is how many there are.
//   mrstream --job samples/tf-idf.ts --set documents=3 samples/notes.jsonl
import { csv, defineJob, jsonl, t } from 'mrstream';

export default defineJob({
  input: jsonl({ id: t.text, text: t.text }),
  key: t.text,
  value: t.record({ id: t.text, frequency: t.float }),
  setup({ params }) {
    const documents = Number(params.documents);
    if (!(documents > 0)) throw new Error('say how many documents there are, with --set documents=N');
    return { documents };
  },
  map({ id, text }, emit) {
    const words = text.toLowerCase().match(/\p{L}+/gu) ?? [];
    const counts = new Map<string, number>();
    for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    for (const [word, count] of counts) emit(word, { id, frequency: count / words.length });
  },
  *reduce(word, uses, { state }) {
    const rarity = Math.log(state.documents / uses.length);
    yield* uses.map(({ id, frequency }) => [word, id, frequency * rarity]);
  },
  output: csv({ word: t.text, id: t.text, score: t.float }),
});
