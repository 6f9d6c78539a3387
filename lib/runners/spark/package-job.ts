// Puts a job, everything it imports, mrstream and the run's settings into one file, so that executors need only Node.

import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { serialize } from 'node:v8';
import { bundle, ownPackage, ownPlaces } from '../../loader/compile.js';
import type { JobSource } from '../../loader/job-source.js';
import { type LoadedJob, sourceMapper } from '../../loader/load-job.js';
import { ownFile } from '../../loader/own-files.js';
import { literal } from '../../types/generate.js';
import { SCRIPT, type SparkSetup } from './protocol.js';

export async function packageJob(
  source: JobSource,
  setup: SparkSetup,
): Promise<{ code: string; applySourceMap: LoadedJob['applySourceMap']; placeBound: string[] }> {
  const core = fileURLToPath(ownFile('spark-task.js'));
  const directory = dirname(source.file ? resolve(source.file) : core);
  const job =
    'own' in source
      ? `const job = ownJob(${JSON.stringify(source.own)});`
      : `import job from ${literal(resolve(source.file))};`;
  const contents = `import { ownJob, runTask } from ${literal(core)};
    ${job}
    await runTask(job, ${literal(serialize(setup).toString('base64'))});`;
  const placeBound: string[] = [];
  const { code, map } = await bundle(directory, 'import.meta.url', {
    stdin: { contents, resolveDir: directory },
    plugins: [ownPackage(false), ownPlaces((path) => placeBound.push(path))],
    external: ['esbuild'],
  });
  const applySourceMap = sourceMapper(SCRIPT, map, directory);
  const withoutOwnFrames = (error: unknown): unknown => {
    const { cause } = applySourceMap(error) as Error;
    const isOwn = (frame: string): boolean => frame.includes(dirname(core));
    if (cause instanceof Error && cause.stack)
      cause.stack = cause.stack
        .split('\n')
        .filter((frame) => !isOwn(frame))
        .join('\n');
    return error;
  };
  return { code, applySourceMap: withoutOwnFrames, placeBound };
}
