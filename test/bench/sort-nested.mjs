// Sorts nested objects from a stream into a stream, and prints the CPU seconds: node sort-nested.mjs array|external COUNT
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { externalSort } from 'mrstream';

const [how, count] = [process.argv[2], Number(process.argv[3])];

function* objects() {
  for (let i = 0; i < count; i++)
    yield {
      id: (i * 1000003) % count,
      user: { name: `user ${i % 5000}`, age: i % 90 },
      tags: ['a', `t${i % 7}`],
      score: i / 8,
    };
}

async function* arraySort(source) {
  const all = [];
  for await (const object of source) all.push(object);
  yield* all.sort((a, b) => a.id - b.id);
}

let next = 0;
await pipeline(
  Readable.from(objects()),
  how === 'array' ? arraySort : externalSort({ key: ({ id }) => id }),
  async (sorted) => {
    for await (const { id } of sorted) if (id !== next++) throw new Error(`object ${next} has the id ${id}`);
  },
);
if (next !== count) throw new Error(`only ${next} objects came out`);
const { user, system } = process.cpuUsage();
console.log((user + system) / 1e6);
