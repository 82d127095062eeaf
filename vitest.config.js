import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    // These need a cluster, and have a command of their own.
    exclude: ['test/clusters/**'],
    globalSetup: 'test/support/set-up.js',
    reporters: ['default', './test/support/reporter.js'],
    // These only end a hang. Nothing asserts on time.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
    maxWorkers: 2,
  },
});
