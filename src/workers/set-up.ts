import { LOCAL } from '../hops/target.ts';
import type { Coordinator } from './coordinator.ts';
import { prepareWorktree } from './prepare/worktree.ts';
import type { Limits } from './runners/supervise.ts';
import type { Worker } from './state/worker.ts';

/** Someone who detaches sees a warning or a quick failure, and does not wait for `npm ci`. */
const WATCHED_MS = 2000;

/** Applies `copy` and `setup` of `envhop.toml`: once for each epic, and again only if that failed. */
export async function setUpWorktree(
  { project, tell, machines, machineFor }: Coordinator,
  worker: Worker,
  { stop, onStart }: Pick<Limits, 'stop' | 'onStart'>,
): Promise<void> {
  const { needsSetup, remote, sendsCopy = false } = worker.record;
  if (!needsSetup) return;
  let endsLine = true;
  const preparation = {
    folder: remote?.worktree ?? worker.localFolder,
    machine: remote ? await machineFor(remote.target) : machines.to(LOCAL),
    remote: remote && { sendsCopy },
    stop,
    tell,
    print(text: string) {
      if (text !== '') endsLine = text.endsWith('\n');
      worker.log.write(text);
      process.stderr.write(text);
    },
  };
  const timer = setTimeout(() => onStart?.(), WATCHED_MS);
  await prepareWorktree(project, preparation).finally(() => {
    clearTimeout(timer);
    if (!endsLine) preparation.print('\n');
  });
  await worker.update({ needsSetup: undefined });
}
