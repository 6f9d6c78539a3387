import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

const PREFIX = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'mrstream', 'spark');
const PACKAGES = ['pyspark=4', 'openjdk=17'];
// Two executor processes need these, and nothing may listen beyond loopback.
const LOCAL_CLUSTER = { SPARK_LOCAL_IP: '127.0.0.1', SPARK_SCALA_VERSION: '2.13' };

function isOnPath(name) {
  return process.env.PATH.split(delimiter).some((directory) => existsSync(join(directory, name)));
}

/** An environment in which spark-submit works. Undefined if there is no Spark and it may not be installed. */
export function sparkEnvironment({ installs }) {
  if (isOnPath('spark-submit')) return { ...LOCAL_CLUSTER, ...process.env };
  if (!existsSync(join(PREFIX, 'bin', 'spark-submit'))) {
    if (!installs) return undefined;
    if (!isOnPath('micromamba'))
      throw new Error('Put spark-submit on the PATH, or micromamba so that it can be installed.');
    execFileSync('micromamba', ['create', '-y', '-q', '-p', PREFIX, '-c', 'conda-forge', ...PACKAGES], {
      stdio: 'inherit',
    });
  }
  const { SPARK_HOME: _, ...inherited } = process.env;
  return {
    ...LOCAL_CLUSTER,
    ...inherited,
    PATH: join(PREFIX, 'bin') + delimiter + process.env.PATH,
    JAVA_HOME: join(PREFIX, 'lib', 'jvm'),
    PYSPARK_PYTHON: join(PREFIX, 'bin', 'python'),
  };
}
