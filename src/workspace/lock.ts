import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { EnvhopError, hasCode } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import type { Project } from './project.ts';

/** The lock of an envhop that was killed is taken over after this long. */
const STALE_MS = 10_000;
const RETRY_MS = 50;

interface TurnOptions {
  readonly signal?: AbortSignal;
  onWait?(): void;
}

type Work<Result> = (signal: AbortSignal) => Promise<Result>;

/** Runs `work` when no other sync of the project does. Its signal aborts if the lock is lost, as after Ctrl-Z. */
export async function inTurn<Result>(project: Project, options: TurnOptions, work: Work<Result>): Promise<Result> {
  try {
    return await withLock(project, options, work);
  } catch (error) {
    if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
    const message = `The disk of ${project.stateFolder} on this machine is full. Make room there, and sync again.`;
    throw new EnvhopError('no-space', message, { cause: error });
  }
}

async function withLock<Result>({ stateFolder }: Project, { signal, onWait }: TurnOptions, work: Work<Result>) {
  mkdirSync(stateFolder, { recursive: true, mode: 0o700 });
  const lost = new AbortController();
  const onCompromised = () =>
    lost.abort(new EnvhopError('busy', 'Another sync of this project has taken over. Try again.'));
  const options = { lockfilePath: join(stateFolder, 'lock'), stale: STALE_MS, update: 1000, onCompromised };
  let release: (() => Promise<void>) | undefined;
  while (!release) {
    release = await lock(stateFolder, options).catch(async (error: unknown) => {
      if (!hasCode(error, 'ELOCKED')) throw error;
      onWait?.();
      return sleep(RETRY_MS, undefined, { signal });
    });
  }
  const removeTemporaries = () => {
    const names = lost.signal.aborted ? [] : readdirSync(stateFolder).filter((name) => name.startsWith('temporary-'));
    for (const name of names) rmSync(join(stateFolder, name), { recursive: true, force: true });
  };
  try {
    return await work(signal ? AbortSignal.any([signal, lost.signal]) : lost.signal);
  } finally {
    removeTemporaries();
    await release().catch(dropError("releasing a project's lock"));
  }
}
