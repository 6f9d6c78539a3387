import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cached, fromConda, isOnPath } from '../support/programs.mjs';

const PREFIX = cached('spark');
const PACKAGES = ['pyspark=4', 'openjdk=17'];
// Two executor processes need these, and nothing may listen beyond loopback.
const LOCAL_CLUSTER = { SPARK_LOCAL_IP: '127.0.0.1', SPARK_SCALA_VERSION: '2.13' };

/** An environment in which spark-submit works. Undefined if there is no Spark and it may not be installed. */
export function sparkEnvironment({ installs }) {
  if (isOnPath('spark-submit')) return { ...LOCAL_CLUSTER, ...process.env };
  if (!installs && !existsSync(join(PREFIX, 'bin', 'spark-submit'))) return undefined;
  fromConda('spark', PACKAGES, 'spark-submit');
  const { SPARK_HOME: _, ...inherited } = process.env;
  return {
    ...LOCAL_CLUSTER,
    ...inherited,
    PATH: join(PREFIX, 'bin') + delimiter + process.env.PATH,
    JAVA_HOME: join(PREFIX, 'lib', 'jvm'),
    PYSPARK_PYTHON: join(PREFIX, 'bin', 'python'),
  };
}
