import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { viteShellLoader } from './scripts/shell-loader.js';

/** A new checkout knows no durations and goes by size, which would leave these to run last and alone. */
const SLOW = /(provision|install|faults|eval|pairings|outages)\.test/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => SLOW.test(b.moduleId) - SLOW.test(a.moduleId));
  }
}

export default defineConfig(({ mode }) => ({
  plugins: [viteShellLoader],
  test: {
    // Kubernetes and Slurm have a command of their own.
    ...(mode === 'clusters'
      ? { include: ['test/clusters/*.test.js'] }
      : { include: ['test/**/*.test.js'], exclude: ['test/clusters/**'], globalSetup: 'test/support/set-up.js' }),
    reporters: ['default', './test/support/reporter.js'],
    // These only end a hang. Nothing asserts on time.
    testTimeout: 300_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 200 } },
    // Tests mostly wait, so this is more than a small machine's cores.
    maxWorkers: 4,
    sequence: { sequencer: SlowFirst },
  },
}));
