import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { SourceMap, type SourceMapping } from 'node:module';
import { dirname, resolve } from 'node:path';
import { unescape as unescapePath } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import { asJob, type Job } from '../job/job.js';
import { show, UsageError } from '../support/errors.js';
import { compileJob } from './compile.js';
import { asFactory } from './job-factory.js';
import { importJob, type JobFile, type JobSource } from './job-source.js';
import type { OwnJobRequest } from './own-jobs.js';

/** A job itself, the URL or path of a file that exports one, or the name of a built-in one. */
export type JobReference = Job | URL | string;

export interface LoadedJob {
  job: Job;
  /** Undefined for a job that exists only in this thread. */
  source: JobSource | undefined;
  /** Set for a job file, unless its source shows that its functions return. */
  mayLoop?: boolean;
  /** Makes the stack of what caused an error point into the job's own files. */
  applySourceMap(error: unknown): unknown;
}

/**
 * Rewrites the frames of a compiled script, wherever in an error's chain of causes they are. Where a test runner or a
 * loader has taken over stack traces, they show the script's `url` instead of its name.
 */
export function sourceMapper(
  script: string,
  map: string,
  directory: string,
  url = script,
): LoadedJob['applySourceMap'] {
  return (error) => {
    const sourceMap = new SourceMap(JSON.parse(map));
    const original = (position: string, line: string, column: string): string => {
      const entry = sourceMap.findEntry(Number(line) - 1, Number(column) - 1) as Partial<SourceMapping>;
      if (entry.originalSource === undefined) return position;
      return `${resolve(directory, unescapePath(entry.originalSource))}:${entry.originalLine! + 1}:${entry.originalColumn! + 1}`;
    };
    const pattern = new RegExp(`${script.replace(/[^\w]/g, '\\$&')}:(\\d+):(\\d+)`, 'g');
    const seen = new Set<Error>();
    for (let link = error; link instanceof Error && !seen.has(link); link = link.cause) {
      seen.add(link);
      const stack = link.stack?.replaceAll(url, script);
      if (stack?.includes(script)) link.stack = stack.replace(pattern, original);
    }
    return error;
  };
}

interface JobModule extends Omit<JobFile, 'file'> {
  applySourceMap: LoadedJob['applySourceMap'];
  mayLoop: boolean;
  files: string[];
  digest: string | undefined;
}

/** Compiled job files by their paths. One is used again while none of its sources has changed. */
export type JobCache = Map<string, JobModule>;

export interface LoadOptions {
  cache?: JobCache | undefined;
  /** Set where the process loads the file for this one run. It need not then be made a factory, which takes a parser. */
  isOnlyRun?: boolean;
}

/** Undefined if one cannot be read. */
function digestOfFiles(files: readonly string[]): string | undefined {
  try {
    return files.reduce((hash, file) => hash.update(readFileSync(file)).update('\0'), createHash('sha1')).digest('hex');
  } catch {
    return undefined;
  }
}

async function compileModule(path: string, { cache, isOnlyRun }: LoadOptions): Promise<JobModule> {
  const known = cache?.get(path);
  // Taken before compiling, so that a change meanwhile is seen next time.
  const sought = known?.files ?? [path];
  const digest = cache && digestOfFiles(sought);
  if (known && digest && digest === known.digest) return known;
  const { code, map, files, mayLoop } = await compileJob(path);
  const script = `mrstream-job-${createHash('sha1').update(code).digest('hex')}`;
  const url = `data:text/javascript;base64,${Buffer.from(`${isOnlyRun ? code : await asFactory(code)}\n//# sourceURL=${script}`).toString('base64')}`;
  const module = {
    url,
    script,
    isFactory: !isOnlyRun,
    applySourceMap: sourceMapper(script, map, dirname(path), url),
    mayLoop,
    files,
    digest: String(files) === String(sought) ? digest : undefined,
  };
  cache?.set(path, module);
  return module;
}

async function loadFile(file: string, options: LoadOptions): Promise<LoadedJob> {
  const path = resolve(file);
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new UsageError(`there is no job file ${show(file)}`);
  const { url, script, isFactory, applySourceMap, mayLoop } = await compileModule(path, options);
  const source = { file, url, script, isFactory };
  return {
    job: await importJob(source).catch((error) => Promise.reject(applySourceMap(error))),
    source,
    mayLoop,
    applySourceMap,
  };
}

export async function loadOwnJob(own: OwnJobRequest): Promise<LoadedJob> {
  const source = { own };
  return { job: await importJob(source), source, applySourceMap: (error) => error };
}

export function isJobFile(reference: string): boolean {
  return /[/\\.]/.test(reference);
}

export async function loadJob(reference: JobReference, options: LoadOptions = {}): Promise<LoadedJob> {
  if (reference instanceof URL) return loadFile(fileURLToPath(reference), options);
  if (typeof reference !== 'string')
    return { job: asJob(reference), source: undefined, applySourceMap: (error) => error };
  if (reference.startsWith('file:')) return loadFile(fileURLToPath(reference), options);
  return isJobFile(reference) ? loadFile(reference, options) : loadOwnJob({ name: reference });
}
