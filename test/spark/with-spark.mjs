// Runs a command with spark-submit on the PATH: node with-spark.mjs COMMAND…
import { spawnSync } from 'node:child_process';
import { sparkEnvironment } from './setup.mjs';

const [command, ...args] = process.argv.slice(2);
const env = sparkEnvironment({ installs: true });
process.exit(spawnSync(command, args, { env, stdio: 'inherit' }).status ?? 1);
