// Sorts small objects in 64M, and fails unless they all come out in order: node sort-objects.mjs COUNT
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { externalSort } from 'mrstream';

const count = Number(process.argv[2]);

function* objects() {
  for (let i = 0; i < count; i++) yield { id: (i * 1000003) % count, name: `item ${i}` };
}

let next = 0;
await pipeline(Readable.from(objects()), externalSort({ key: ({ id }) => id, memory: '64M' }), async (sorted) => {
  for await (const { id } of sorted) if (id !== next++) throw new Error(`object ${next} has the id ${id}`);
});
if (next !== count) throw new Error(`only ${next} objects came out`);
