import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  test: {
    // Kubernetes and Slurm have a command of their own.
    ...(mode === 'clusters'
      ? { include: ['test/clusters/*.test.js'] }
      : { include: ['test/**/*.test.js'], exclude: ['test/clusters/**'], globalSetup: 'test/support/set-up.js' }),
    reporters: ['default', './test/support/reporter.js'],
    // These only end a hang. Nothing asserts on time.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 200 } },
    // Tests mostly wait, so this is more than a small machine's cores.
    maxWorkers: 4,
  },
}));
