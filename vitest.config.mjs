import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;
const OWN_SCRIPTS = ['public-data', 'spark', 'installed', 'peers', 'soak'];

function project(name, test) {
  // The build is run as Node runs it: workers and job files import it behind Vite's back.
  // With extra certificates, each start of Node loads all its roots. Only the scripts that install things need them.
  const env = ['unit', 'soak'].includes(name) ? { NODE_EXTRA_CA_CERTS: '' } : {};
  return { test: { name, env, testTimeout: 2 * MINUTE, server: { deps: { external: [/\/dist\//] } }, ...test } };
}

export default defineConfig({
  test: {
    // Many tests only wait for a child process, so there is a file for every core and one more.
    maxWorkers: availableParallelism() + 1,
    projects: [
      project('unit', {
        include: ['test/**/*.test.ts'],
        exclude: OWN_SCRIPTS.map((name) => `test/${name}/**`),
        // Files that share a process also share its start-up and V8's work.
        isolate: false,
      }),
      ...OWN_SCRIPTS.map((name) =>
        project(name, { include: [`test/${name}/*.test.ts`], testTimeout: 5 * MINUTE, hookTimeout: 15 * MINUTE }),
      ),
    ],
  },
});
