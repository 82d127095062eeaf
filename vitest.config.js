import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { viteShellLoader } from './scripts/shell-loader.js';

const ALL = ['test/**/*.test.js'];
const CLUSTERS = ['test/clusters/**'];
const SLOW = ['test/**/*.slow.test.js'];
const globalSetup = 'test/support/set-up.js';

/** By `--mode`. */
const SUITES = {
  unit: { include: ['test/**/*.unit.test.js'], testTimeout: 30_000 },
  main: { include: ALL, exclude: [...SLOW, ...CLUSTERS], globalSetup },
  slow: { include: SLOW, globalSetup, testTimeout: 600_000 },
  clusters: { include: ['test/clusters/*.test.js'] },
  // Vitest's own default, so that any file can be named in a lab that is open.
  test: { include: ALL, exclude: CLUSTERS, globalSetup },
};

/** A new checkout knows no durations and goes by size, which would leave these to run last and alone. */
const LONG = /(provision|install|pairings|outages|cycle|logins)\./;

class LongFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => LONG.test(b.moduleId) - LONG.test(a.moduleId));
  }
}

export default defineConfig(({ mode }) => ({
  plugins: [viteShellLoader],
  test: {
    reporters: ['default', './test/support/reporter.js'],
    // These only end a hang. Nothing asserts on time, and on a busy machine copying Codex's runtime takes over a minute.
    testTimeout: 300_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 180_000, interval: 100 } },
    // CI's last lines quote only the message of a failure.
    chaiConfig: { truncateThreshold: 300 },
    // A new process for each file would load Vitest and every library again, which is a tenth of the whole run.
    isolate: false,
    setupFiles: 'test/support/each-file.js',
    // Tests in the lab mostly wait, so this is more than a small machine's cores.
    maxWorkers: mode === 'unit' ? undefined : 6,
    sequence: { sequencer: LongFirst },
    ...SUITES[mode],
  },
}));
