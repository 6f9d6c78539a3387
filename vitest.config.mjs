import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

function project(name, test) {
  // The build is run as Node runs it: workers and job files import it behind Vite's back.
  return { test: { name, testTimeout: 2 * MINUTE, server: { deps: { external: [/\/dist\//] } }, ...test } };
}

export default defineConfig({
  test: {
    projects: [
      project('unit', { include: ['test/**/*.test.ts'], exclude: ['test/spark/**', 'test/public-data/**'] }),
      project('public-data', { include: ['test/public-data/*.test.ts'] }),
      project('spark', { include: ['test/spark/*.test.ts'], testTimeout: 5 * MINUTE }),
    ],
  },
});
