import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const shared = {
  setupFiles: 'test/support/setup.js',
  env: { TZ: 'UTC' },
  testTimeout: 120_000,
  hookTimeout: 300_000,
};
const project = (test) => ({
  esbuild: { jsx: 'automatic', jsxImportSource: 'preact' },
  test: { ...shared, ...test },
});

/** Each layer on the corpus, with no server, editor or package. */
const QUICK = [
  'test/{protocol,webview,extension}/*.test.ts',
  'test/{plain,rows,diff,views}/corpus.test.ts',
  'test/archive/{reading,wrappers,faults}.test.ts',
  'test/{catalog/catalog,codec/pieces,cli/frame,engine/tree,script/extract,verify/expectations}.test.ts',
];

export default defineConfig(({ mode }) => ({
  server: { watch: { ignored: ['**/.cache/**'] } },
  test: {
    // vitest would leave one core idle, and so half of a small machine.
    maxWorkers: Math.min(availableParallelism(), 4),
    globalSetup: 'test/support/global-setup.js',
    reporters: ['default', './test/support/summary-reporter.js'],
    projects:
      mode === 'quick'
        ? [project({ name: 'quick', include: QUICK })]
        : [
            project({ name: 'unit', include: ['test/**/*.test.ts'], exclude: ['test/e2e/**'] }),
            // An editor and a browser want the machine to themselves: one file at a time, after the rest.
            project({
              name: 'e2e',
              include: ['test/e2e/**/*.test.ts'],
              poolOptions: { forks: { singleFork: true } },
              sequence: { groupOrder: 1 },
              // The workbench moves the focus on timers of its own. The report marks a test that needed a retry.
              retry: 1,
              expect: { poll: { timeout: 30_000 } },
            }),
          ],
  },
}));
