// `envhop worker attach`.
import { execa } from 'execa';
import { EnvhopError } from '../base/error.ts';
import { exitCodeFor } from '../base/exit-code.ts';
import { trace } from '../base/trace.ts';
import type { Coordinator } from './coordinator.ts';
import { handOver } from './delivery.ts';
import { launchFor } from './runners/launch.ts';
import { setUpWorktree } from './set-up.ts';
import { exclusively } from './state/exclusive.ts';
import { noteLine, readProgress } from './state/progress.ts';
import type { Worker } from './state/worker.ts';
import { committedHandoff } from './work.ts';
import { restoredWorktree } from './worktrees/restore.ts';
import type { Worktree } from './worktrees/worktree.ts';

/** Opens the worker's conversation on this terminal, under the same guard. It counts as a turn. */
export function attachToWorker(coordinator: Coordinator, worker: Worker, stop: AbortSignal): Promise<number> {
  const { profile } = worker;
  return exclusively(worker, coordinator.tell, async () => {
    const id = worker.isStarted && worker.get('session-id');
    if (!id) throw new EnvhopError('conflict', `${profile} is not started. Run \`envhop worker start ${profile}\`.`);
    const worktree = await restoredWorktree(coordinator, worker);
    await setUpWorktree(coordinator, worker, { stop });
    const turn = { worktree, message: undefined, session: { id, isNew: false } };
    const { argv, cwd, env } = await launchFor(coordinator, worker, turn);
    const before = await worktree.git('rev-parse', 'HEAD');
    worker.log.beginTurn('attach');
    const code = await runOnTerminal(argv, { cwd, env, stop });
    coordinator.tell(`The agent's own resume has no guard. To go on: envhop worker attach ${profile}`);
    await handOver(coordinator, worker);
    await noteOutcome(worker, worktree, before);
    return code;
  });
}

async function runOnTerminal(
  [program = '', ...args]: readonly string[],
  { cwd, env, stop }: { cwd: string; env: NodeJS.ProcessEnv; stop: AbortSignal },
): Promise<number> {
  trace('client', { program });
  const options = { cwd, env, extendEnv: false, cancelSignal: stop, reject: false };
  const { exitCode, signal, originalMessage } = await execa(program, args, { ...options, stdio: 'inherit' });
  const ending = exitCode ?? (signal && exitCodeFor(signal));
  if (ending === undefined) throw new EnvhopError('missing-program', `Cannot start ${program}: ${originalMessage}`);
  return ending;
}

/** envhop does not see what is said in the TUI, so after new commits the handoff speaks for the worker. */
async function noteOutcome(worker: Worker, worktree: Worktree, before: string): Promise<void> {
  const progress = readProgress(worker);
  const head = await worktree.git('rev-parse', 'HEAD');
  if (!progress || head === before) return;
  const { epic } = progress;
  const status = (await committedHandoff(worktree, epic))?.status;
  const words = status === 'ready' ? `READY ${head} pending` : status === 'blocked' && 'BLOCKED as its handoff says';
  const line = words ? `EPIC ${epic} ${words}` : undefined;
  await noteLine(worker, progress, line);
  worker.set('status', '0');
  if (line) worker.log.note(`By its handoff: ${line}`);
}
