// A task on an executor. driver.py starts it with the descriptor that frames are to be sent to.

import { statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { pathToFileURL } from 'node:url';
import { deserialize, serialize } from 'node:v8';
import type { ByteSource } from '../../formats/input/byte-source.js';
import { descriptorSource } from '../../formats/input/descriptor-source.js';
import { sourceOfFile } from '../../formats/input/file-range.js';
import { timedColumnsOf } from '../../formats/input/observations.js';
import { asJob, type Job } from '../../job/job.js';
import { JobStates } from '../../job/job-states.js';
import { createSampler, splitPoints } from '../../job/samplers.js';
import type { StepContext } from '../../stages/step-context.js';
import { openScratch } from '../../storage/scratch-space.js';
import { exitNow } from '../../support/exit.js';
import { useOptionNames } from '../../support/option-names.js';
import { toPortable } from '../../support/portable-error.js';
import { type Scope, scoped } from '../../support/scope.js';
import { tuneV8 } from '../../support/v8-flags.js';
import { framesOf, SCRIPT, type Send, type SparkSetup, type SparkTask, sender, type TaskReport } from './protocol.js';
import { blocksOf, endsCleanly, probe, type Split } from './splits.js';
import { type Frames, TaskWork } from './task-work.js';

async function choosePoints({ settings, order }: StepContext, setup: SparkSetup, frames: Frames): Promise<string[]> {
  const sampler = createSampler(setup.settings.sampling);
  for await (const { header, payload } of frames) if (header.kind === 'candidates') sampler.add(header.file, payload);
  return splitPoints(sampler.sample(), settings.partitioning.reducers, order.comparePoints).map((point) =>
    point.toString('latin1'),
  );
}

async function perform(job: Job, setup: SparkSetup, source: ByteSource, send: Send, scope: Scope): Promise<void> {
  useOptionNames(setup.optionNames);
  const task: SparkTask = (await framesOf<SparkTask>(source).next()).value.header;
  const { kind, step = 0, file, start = 0, end = 0, path, isParquet } = task;
  const states = new JobStates();
  scope.defer(() => states.close());
  const work = new TaskWork(job, setup, task, send, openScratch(setup.tmpDir ?? tmpdir(), scope).scratch, states);

  const frames: Frames = framesOf(source);
  const split = (): Split => {
    const own = path ? { path, inode: statSync(path).ino, end: file!.size } : undefined;
    return {
      file: file!,
      start,
      end,
      source: !own ? source : isParquet ? sourceOfFile(own) : sourceOfFile({ ...own, start, end }),
      seekable: isParquet ? own : undefined,
      format: job.steps[0]!.inputs[file!.input]!.format,
      options: setup.settings.split,
    };
  };
  const answer = (value: unknown): void => send({ kind: 'answer', answer: value });
  if (kind === 'probe') return answer(await probe(split()));
  if (kind === 'scan') return answer(await endsCleanly(split()));
  if (kind === 'points')
    return answer(
      (step === job.steps.length - 1 && setup.points) || (await choosePoints(work.stepContexts[step]!, setup, frames)),
    );
  if (kind === 'cut') return work.cut(step, frames);
  // No task knows how many lines lie above its split.
  const startsFile = kind !== 'map' || !file!.head || !!isParquet || start <= file!.head.size;
  if (kind === 'map')
    await work.map(
      0,
      blocksOf(split(), setup.steps[0]!.budget.block),
      startsFile ? undefined : `${file!.name} (counting from byte ${start})`,
    );
  else await (kind === 'reduce' ? work.reduce(step, frames) : work.write(frames));
  const counts = work.takeCounters();
  const badRecords = work.badRecords.map((bad) => (kind === 'map' ? { ...bad, file: file!.name } : bad));
  const report: TaskReport = { part: kind === 'map' ? 0 : task.index, counts, startsFile, badRecords };
  const timedColumns = timedColumnsOf(counts.steps[0]!.taskCounters.observations);
  send({ kind: 'report', timedColumns }, serialize(report));
}

/** `setup` is serialised, in base64. */
export async function runTask(exported: { default?: unknown }, setup: string): Promise<never> {
  const send = sender(Number(process.argv[2]));
  const fail = (error: unknown): never => {
    const portable = JSON.stringify(toPortable(error)).replaceAll(pathToFileURL(process.argv[1]!).href, SCRIPT);
    send({ kind: 'failure', error: JSON.parse(portable) });
    exitNow(1);
  };
  process.on('uncaughtException', fail);
  tuneV8();
  const source = descriptorSource(0, "the task's input", {});
  await scoped(undefined, (scope) =>
    perform(asJob(exported.default ?? exported), deserialize(Buffer.from(setup, 'base64')), source, send, scope),
  ).catch(fail);
  send({ kind: 'end' });
  exitNow(0);
}

export { ownJob } from '../../loader/own-jobs.js';
