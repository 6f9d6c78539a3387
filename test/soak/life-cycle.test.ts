import { getEventListeners, once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Duplex, Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { defineJob, externalSort, mapReduce, runJob } from 'mrstream';
import { describe, expect, test, vi } from 'vitest';
import { start } from '../support/cli.js';
import { folder, ROOT } from '../support/files.js';
import { asLines, failureOf, jobFile, ON_WORKERS, SPILLING, times } from '../support/jobs.js';

const SORT = 'defineJob({ map: (line, emit) => emit(line, 1) })';
const sorting = defineJob({ map: (line, emit) => emit(line, 1) });
const LINES = times(8000, (i) => `line ${(i * 7919) % 8000}`);
const closing = (stream) => stream.closed || new Promise((resolve) => stream.on('close', resolve));
const discarding = () => new Writable({ objectMode: true, write: (_chunk, _encoding, done) => done() });

describe.each([
  ['mapReduce', (options) => mapReduce(sorting, { ...SPILLING, objectMode: true, ...options })],
  ['mapReduce on workers', (options) => mapReduce(jobFile(SORT), { ...ON_WORKERS, objectMode: true, ...options })],
  ['externalSort', (options) => externalSort({ ...SPILLING, ...options })],
])('%s', (_, make) => {
  /** Runs the stream over a source that, once it has spilled, calls `after`. Gives the error that ended it. */
  async function ended({ after = () => {}, sink = discarding(), signal }) {
    const tmpDir = folder();
    const stream = make({ tmpDir, signal });
    async function* source() {
      yield* LINES;
      await vi.waitFor(() => expect(readdirSync(tmpDir)).toHaveLength(1), { timeout: 20_000, interval: 5 });
      await after();
    }
    const error = await pipeline(Readable.from(source()), stream, sink).catch((error) => error);
    await closing(stream);
    await setTimeout(10);
    expect(readdirSync(tmpDir)).toEqual([]);
    if (signal) expect(getEventListeners(signal, 'abort')).toEqual([]);
    return error;
  }
  const failure = new Error('oops');

  test('leaves nothing behind when it succeeds', async () => {
    expect(await ended({ signal: new AbortController().signal })).toBeUndefined();
  });

  test('leaves nothing behind when its source or its sink fails', async () => {
    expect(await ended({ after: () => Promise.reject(failure) })).toBe(failure);
    const sink = new Writable({ objectMode: true, write: (_chunk, _encoding, done) => done(failure) });
    expect(await ended({ sink })).toBe(failure);
  });

  test('stops at an abort, while its source or its sink is stuck', async () => {
    const [early, late] = [new AbortController(), new AbortController()];
    const aborted = { name: 'AbortError', cause: failure };
    const after = () =>
      setTimeout(1)
        .then(() => early.abort(failure))
        .then(() => setTimeout(50));
    expect(await ended({ signal: early.signal, after })).toMatchObject(aborted);
    const sink = new Writable({ objectMode: true, write: () => late.abort(failure) });
    expect(await ended({ signal: late.signal, sink })).toMatchObject(aborted);
  });

  test('does nothing when it was aborted before it began', async () => {
    const stream = make({ signal: AbortSignal.abort() });
    await expect(pipeline(Readable.from(LINES), stream, discarding())).rejects.toMatchObject({ name: 'AbortError' });
  });

  test.each([
    [
      'a loop breaks',
      async (stream) => {
        for await (const _ of stream) break;
      },
    ],
    [
      'a web reader cancels',
      async (stream) => {
        const reader = Duplex.toWeb(stream).readable.getReader();
        await reader.read();
        await reader.cancel();
      },
    ],
  ])('closes when %s', async (_, leave) => {
    const tmpDir = folder();
    const stream = Readable.from(LINES).pipe(make({ tmpDir }).on('error', () => {}));
    await leave(stream);
    await closing(stream);
    expect(readdirSync(tmpDir)).toEqual([]);
  });
});

test('a stream closes even when its job is stuck', async () => {
  const stream = mapReduce(defineJob({ map: () => new Promise(() => {}) }), { objectMode: true });
  stream.end('row');
  await setTimeout(10);
  await once(stream.destroy(), 'close');
  expect(stream.stats).toBeUndefined();
});

describe('backpressure', () => {
  test('a generator of a million records runs no further ahead than its budget', async () => {
    let [made, taken, lead] = [0, 0, 0];
    const job = defineJob({
      map: (line, emit) => emit(line, 1),
      *reduce() {
        while (made < 1_000_000) yield made++;
      },
    });
    const write = (record, _encoding, done) => {
      lead = Math.max(lead, made - taken);
      if (record !== taken++) done(new Error('out of order'));
      else if (taken % 100_000 === 1) setTimeout(10).then(() => done());
      else done();
    };
    await pipeline(Readable.from(['a']), mapReduce(job, { memory: '1M' }), new Writable({ objectMode: true, write }));
    expect(taken).toBe(1_000_000);
    expect(lead).toBeLessThan(20_000);
  });

  test.each([[{ ...SPILLING, workers: 0 }], [ON_WORKERS]])(
    'an unread map-only job stops its source with %j',
    async (options) => {
      let made = 0;
      function* endless() {
        while (++made) yield asLines(LINES.slice(0, 100));
      }
      const stream = mapReduce(jobFile('defineJob({ reducers: 0, map: (line, emit) => emit(line) })'), options);
      const done = failureOf(pipeline(Readable.from(endless()), stream));
      await once(stream, 'readable');
      await setTimeout(200);
      expect(made).toBeLessThan(500);
      stream.destroy();
      await done;
    },
  );

  test("a generator's finally runs when the reader leaves", async () => {
    const left = vi.fn();
    const job = defineJob({
      map: (line, emit) => emit(line, 1),
      *reduce() {
        try {
          while (true) yield 'record';
        } finally {
          left();
        }
      },
    });
    for await (const _ of mapReduce(job, SPILLING).end('a')) break;
    await vi.waitFor(() => expect(left).toHaveBeenCalledOnce());
  });
});

describe.each([
  ['inline', { ...SPILLING, workers: 0 }],
  ['on workers', ON_WORKERS],
])('runJob %s', (_, options) => {
  function prepared() {
    const place = folder({ input: asLines(LINES), 'tmp/.keep': '' });
    const left = () => readdirSync(place, { recursive: true }).filter((name) => !/^(input|tmp|tmp.\.keep)$/.test(name));
    return {
      left,
      given: { ...options, inputs: join(place, 'input'), output: join(place, 'out'), tmpDir: join(place, 'tmp') },
    };
  }

  test('leaves nothing when the job fails', async () => {
    const { left, given } = prepared();
    const job = jobFile("defineJob({ map: (l, emit) => emit(l, 1), reduce: (l) => (l === 'line 999' ? l.a.b : 1) })");
    await expect(runJob(job, given)).rejects.toMatchObject({ name: 'JobError' });
    expect(left()).toEqual([]);
  });

  test('leaves nothing when it is aborted in a reducer that is stuck', async () => {
    const { left, given } = prepared();
    const controller = new AbortController();
    const job = jobFile(
      'defineJob({ map: (l, emit) => emit(l, 1), reduce: () => new Promise((go) => setTimeout(go, 60_000)) })',
    );
    const onProgress = ({ phase }) => phase === 'reduce' && setTimeout(20).then(() => controller.abort());
    await expect(runJob(job, { ...given, signal: controller.signal, onProgress })).rejects.toMatchObject({
      name: 'AbortError',
    });
    expect([left(), getEventListeners(controller.signal, 'abort')]).toEqual([[], []]);
  });

  test('fails as its output stream does', async () => {
    const { left, given } = prepared();
    const failure = new Error('oops');
    const output = new Writable({ write: (_chunk, _encoding, done) => done(failure) });
    await expect(runJob(jobFile(SORT), { ...given, output })).rejects.toBe(failure);
    expect(left()).toEqual([]);
  });
});

test('a process ends by itself and in silence, whatever became of its streams', async () => {
  const tmpDir = folder();
  const script = `
    import { once } from 'node:events';
    import { Readable } from 'node:stream';
    import { externalSort, mapReduce } from 'mrstream';
    const job = process.argv[1];
    const options = { memory: '64K', tmpDir: process.argv[2] };
    const text = Array.from({ length: 20_000 }, (_, i) => 'line ' + i + '\\n').join('');
    const make = () => mapReduce(job, { ...options, workers: 2 });
    await make().end(text).toArray();
    await make().end(Buffer.from([...Buffer.from(text), 0xff])).toArray().catch(() => {});
    make();
    await new Promise((resolve) => make().write(text, resolve));
    await once(make().end(text), 'readable');
    await once(Readable.from(text.split('\\n')).pipe(externalSort(options)), 'readable');
    process.exitCode = 7;`;
  const args = ['--input-type=module', '--eval', script, jobFile(SORT).href, tmpDir];
  const result = await start(process.execPath, args, { cwd: ROOT, timeout: 15_000 }).done;
  expect(result).toMatchObject({ code: 7, stdout: '', stderr: '' });
  expect(readdirSync(tmpDir)).toEqual([]);
});
