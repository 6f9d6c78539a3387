// Totals the salaries of an uploaded CSV as it streams in. Bad data gets a 400.
//   node samples/upload-server.mjs 8080
//   curl --data-binary @samples/emp.csv http://127.0.0.1:8080/
import { createServer } from 'node:http';
import { finished } from 'node:stream';
import { createPool, DataError, mapReduce } from 'mrstream';

const JOB = new URL('./salary.ts', import.meta.url);

// All uploads share these workers.
const pool = createPool();

async function answer(request) {
  const totals = mapReduce(JOB, { memory: '32M', pool });
  // Not pipeline(), which on bad data would destroy the request before it could be answered.
  request.pipe(totals);
  finished(request, (error) => error && totals.destroy(error));
  try {
    return [200, Object.fromEntries(await totals.toArray())];
  } catch (error) {
    request.unpipe(totals).resume();
    if (error instanceof DataError) return [400, { error: error.reason, line: error.line, column: error.column }];
    return [500, { error: 'the upload failed' }];
  }
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request);
  response.writeHead(status, { 'content-type': 'application/json' }).end(`${JSON.stringify(body)}\n`);
});

server.listen(Number(process.argv[2] ?? 8080), '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${server.address().port}/`);
});
