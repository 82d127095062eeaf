// `envhop worker shell` and `attach`.
import { isatty } from 'node:tty';
import { EnvhopError } from '../../base/error.ts';
import { userShell } from '../../machine/user-shell.ts';
import { attachToWorker } from '../../workers/attach.ts';
import { exclusively } from '../../workers/state/exclusive.ts';
import { worktreeOf } from '../../workers/worktrees/open.ts';
import { restoredWorktree } from '../../workers/worktrees/restore.ts';
import { runAttached, runOnTerminal } from '../attach.ts';
import { untilSignal } from '../signals.ts';
import { withWorker } from './coordinator.ts';
import { requireWorktree } from './reports.ts';
import { sharingLogin } from './shared-login.ts';

const hasTerminal = (): boolean => isatty(0) && isatty(1);

export function shell(profile: string, { argv }: { argv: string[] }): Promise<number> {
  return withWorker(profile, async (coordinator, worker) => {
    requireWorktree(worker);
    if (worker.lock.holder()?.isAlive) coordinator.tell(`${profile} is in a turn, so its files may change under you.`);
    else await exclusively(worker, coordinator.tell, () => restoredWorktree(coordinator, worker));
    const { target = 'local', worktree: cwd = worker.localFolder } = worker.record.remote ?? {};
    const machine = await coordinator.machineFor(target);
    const command = argv.length > 0 ? argv : userShell(machine.target, cwd);
    const code = await (hasTerminal() ? runOnTerminal : runAttached)(machine, command, { cwd });
    // What the person changed in a lease must outlast it too.
    if (worker.record.lease && !worker.lock.holder()) await (await worktreeOf(coordinator, worker)).backUp();
    return code;
  });
}

export function attach(profile: string): Promise<number> {
  return untilSignal((stop) =>
    sharingLogin(() =>
      withWorker(
        profile,
        (coordinator, worker) => {
          const chat = worker.record.cloud?.tasks[worker.epic]?.url;
          if (chat) throw new EnvhopError('unsupported', `The conversation of ${profile} is in the cloud: ${chat}`);
          requireWorktree(worker);
          if (!hasTerminal()) throw new EnvhopError('unsupported', 'attach needs a terminal. Use `envhop worker say`.');
          return attachToWorker(coordinator, worker, stop);
        },
        stop,
      ),
    ),
  );
}
