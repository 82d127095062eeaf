import { readFileSync, statSync } from 'node:fs';

export const MAX_SCRIPT_BYTES = 256 * 1024;

/** Where a worker's commands run. The guard only ever reads there. */
export interface GuardView {
  readonly home: string;
  /** What git prints, or `undefined` if it fails. */
  git(args: readonly string[]): Promise<string | undefined>;
  /** `undefined` for anything but a small, regular file. */
  read(path: string): Promise<string | undefined>;
}

export const localView: GuardView = {
  get home() {
    return process.env.HOME ?? '/';
  },
  async git(args) {
    // Loaded late, and without execa: the guard starts for every command, and judges most without git.
    const { spawnSync }: typeof import('node:child_process') = require('node:child_process');
    if (process.env.ENVHOP_DEBUG) (await import('../../base/trace.ts')).trace('client', { program: 'git' });
    const { status, stdout, error } = spawnSync('git', args, { encoding: 'utf8', timeout: 10_000 });
    if (error) throw error;
    return status === 0 ? stdout : undefined;
  },
  async read(path) {
    try {
      const stats = statSync(path);
      return stats.isFile() && stats.size <= MAX_SCRIPT_BYTES
        ? new TextDecoder().decode(readFileSync(path))
        : undefined;
    } catch {
      // The shell could not read it either.
      return undefined;
    }
  },
};
