import { expect, test } from 'vitest';
import { roomFor } from '../../lib/engine/workers/queue-depth.js';
import { Scheduler } from '../../lib/engine/workers/scheduler.js';
import { claimNext, offsetOf, rangesOfFile } from '../../lib/formats/input/file-range.js';

const FILE = { path: 'rows.csv', inode: 1, start: 7, end: 57, blockSize: 10 };

function blocksOfFile() {
  return [...rangesOfFile(FILE)].map((range) => ({
    number: 100 + range.index,
    offset: range.start + 10 * range.index,
    range,
  }));
}

/** Deals the file's five blocks to two threads that do only what the test tells them. */
async function dealToTwo() {
  const threads = [];
  const scheduler = new Scheduler(2, ({ onMessage }) => {
    const thread = { dealt: [], settled: [], post: onMessage };
    threads.push(thread);
    return {
      submit: (task) => thread.dealt.push(task.block),
      settle: (message) => message.kind === 'advance' && thread.settled.push(message.bytes),
      hold() {},
    };
  });
  const heard = [];
  const finished = (async () => {
    for await (const message of scheduler.run(blocksOfFile().map((block) => ({ task: { kind: 'map', block } }))))
      if (message.kind === 'advance') heard.push(message.bytes);
  })();
  await expect.poll(() => threads.map(({ dealt }) => dealt.length)).toEqual([3, 2]);
  return { threads, heard, finished };
}

/** Gives the function that reports the block, so that a test can hold its messages back. */
function claim(thread) {
  const { number } = claimNext(thread.dealt.shift());
  return (ending = { kind: 'done', runs: [] }) => {
    for (const message of [{ kind: 'claim', block: number }, { kind: 'advance', bytes: number }, ending])
      thread.post(message);
  };
}

test("a file's blocks are claimed in order, whichever were dealt", () => {
  const blocks = blocksOfFile();
  expect([3, 0, 4, 1, 2].map((index) => claimNext(blocks[index]))).toEqual([1, 0, 2, 3, 4].map((at) => blocks[at]));
});

test('messages come in the order of the blocks, and are settled with the thread that claimed them', async () => {
  const { threads, heard, finished } = await dealToTwo();
  const reports = [1, 1, 0, 0, 0].map((thread) => claim(threads[thread]));
  for (const index of [2, 3, 0, 4, 1]) reports[index]();
  await finished;
  expect(heard).toEqual([100, 101, 102, 103, 104]);
  expect(threads.map(({ settled }) => settled)).toEqual([
    [100, 103, 104],
    [101, 102],
  ]);
});

test("a thread's later failures do not stand in for a block that another has claimed", async () => {
  const { threads, heard, finished } = await dealToTwo();
  const [first, second, third, fourth] = [0, 0, 0, 1].map((thread) => claim(threads[thread]));
  first();
  fourth({ kind: 'failed', error: new Error('the cause') });
  threads[1].post({ kind: 'failed', error: new Error('an echo') });
  second();
  third();
  await expect(finished).rejects.toThrow('the cause');
  expect(heard).toEqual([100, 101, 102, 103]);
});

test('a large file ends in smaller blocks, which follow each other to its last byte', () => {
  const MB = 2 ** 20;
  const file = { ...FILE, end: 7 + 9.6 * MB, blockSize: MB };
  const edges = [...rangesOfFile(file)].map((range) => (offsetOf(range, range.index + 1) - 7) / MB);
  expect(edges).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 8.25, 8.5, 8.75, 9, 9.25, 9.5, 9.6]);
});

test('workers have blocks in hand before the thread that deals them is given one', async () => {
  const order = [];
  const scheduler = new Scheduler(2, (_, index) => ({
    isBesideWorkers: index === 0,
    submit: () => order.push(index),
    hold() {},
  }));
  void scheduler.run(blocksOfFile().map((block) => ({ task: { kind: 'map', block } }))).next();
  await expect.poll(() => order).toEqual([1, 1, 0, 1, 0]);
});

test('a queue is deep only for quick blocks of a file, far from the end, whose output does not wait', () => {
  const task = { kind: 'map', block: blocksOfFile()[1] };
  const outlook = { bytesLeft: 1000, taskMs: 5 };
  expect(roomFor(task, outlook)).toBe(10);
  expect(roomFor(task, { ...outlook, taskMs: 500 })).toBe(3);
  expect(roomFor(task, { ...outlook, bytesLeft: 50 })).toBe(3);
  expect(roomFor({ ...task, spec: {} }, outlook)).toBe(3);
  expect(roomFor({ kind: 'map', block: { bytes: Buffer.alloc(1) } }, outlook)).toBe(4);
});
