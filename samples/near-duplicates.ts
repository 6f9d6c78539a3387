// Lists the documents that are left once near-duplicates are removed, by MinHash. Of similar ones, the least id stays.
//   mrstream --job samples/near-duplicates.ts samples/notes.jsonl
import { defineJob, jsonl, max, steps, t } from 'mrstream';

/** Documents are compared only if their signatures agree on all of some band. */
const [BANDS, BAND_SIZE] = [32, 4];
const LEAST_SIMILARITY = 0.6;

function hashOf(text: string, seed: number): number {
  let hash = Math.imul(seed + 1, 0x9e3779b1);
  for (let at = 0; at < text.length; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x85ebca6b);
    hash ^= hash >>> 13;
  }
  return hash >>> 0;
}

/** For each seed, the least hash of any three neighbouring words. */
function signatureOf(text: string): number[] {
  const words = text.toLowerCase().split(/\s+/);
  const shingles = words.slice(0, Math.max(words.length - 2, 1)).map((_, at) => words.slice(at, at + 3).join(' '));
  return Array.from({ length: BANDS * BAND_SIZE }, (_, seed) =>
    shingles.reduce((least, shingle) => Math.min(least, hashOf(shingle, seed)), Infinity),
  );
}

function similarity(a: number[], b: number[]): number {
  return a.filter((hash, index) => hash === b[index]).length / a.length;
}

const compare = defineJob({
  input: jsonl({ id: t.text, text: t.text }),
  key: t.tuple(t.array(t.int), t.text),
  groupBy: 1,
  value: t.record({ id: t.text, signature: t.array(t.int) }),
  map({ id, text }, emit) {
    const signature = signatureOf(text);
    for (let band = 0; band < BANDS; band++)
      emit([[band, ...signature.slice(band * BAND_SIZE, (band + 1) * BAND_SIZE)], id], { id, signature });
  },
  *reduce(_band, documents) {
    const kept: number[][] = [];
    for (const { id, signature } of documents) {
      const isCopy = kept.some((other) => similarity(signature, other) >= LEAST_SIMILARITY);
      if (!isCopy) kept.push(signature);
      yield { id, isCopy };
    }
  },
});

export default steps(
  compare,
  defineJob({ key: t.text, value: t.bool, map: ({ id, isCopy }, emit) => emit(id, isCopy), reduce: max }),
  defineJob({ reducers: 0, map: ([id, isCopy], emit) => isCopy || emit(id) }),
);
