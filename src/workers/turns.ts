// `envhop worker start`, `brief`, `say`, and the turns of `run`.
import { randomUUID } from 'node:crypto';
import type { AgentEvent } from '../agents/agent-event.ts';
import { EnvhopError } from '../base/error.ts';
import { remember } from './assign.ts';
import { checkBranch, checkBrief } from './brief-check.ts';
import type { Coordinator } from './coordinator.ts';
import { handOver } from './delivery.ts';
import { openingMessage, type Route } from './formats/instructions.ts';
import { readMessage } from './formats/message.ts';
import { closingLine } from './formats/ready-line.ts';
import { feedbackMessage, RESTORED_NOTE } from './messages.ts';
import { sendToCloud } from './runners/cloud.ts';
import { launchFor } from './runners/launch.ts';
import type { Turn } from './runners/runner.ts';
import { type Limits, supervise } from './runners/supervise.ts';
import { setUpWorktree } from './set-up.ts';
import { exclusively } from './state/exclusive.ts';
import { utcNow } from './state/log.ts';
import { noteBrief, noteLine, readProgress } from './state/progress.ts';
import type { Choices } from './state/record.ts';
import type { Worker } from './state/worker.ts';
import { lookAtWork, WorkWatcher } from './work.ts';
import { restoredWorktree } from './worktrees/restore.ts';
import type { Worktree } from './worktrees/worktree.ts';

/** What a coordinator asks of a worker. It is plain data, since a detached turn gets it from another process. */
export type Order = { readonly choices?: Choices } & (
  | { readonly verb: 'start'; readonly fresh: boolean }
  | { readonly verb: 'brief' | 'run' | 'say'; readonly text: string }
);

/** Returns the exit code of the last turn. `run` and `say` send the opening message first, if the worker has not had it. */
export function giveOrder(given: Coordinator, worker: Worker, order: Order, limits: Limits): Promise<number> {
  return exclusively(worker, given.tell, async () => {
    const message = await messageFor(given, worker, order);
    await remember(worker, order.choices);
    if (worker.record.cloud) return orderInCloud(given, worker, message, limits);
    const coordinator = logging(given, worker);
    try {
      const worktree = await restoredWorktree(coordinator, worker);
      await setUpWorktree(coordinator, worker, limits);
      const opens = message === undefined || !worker.isStarted;
      const code = opens ? await openSession(coordinator, worker, worktree, limits) : 0;
      return code !== 0 || message === undefined ? code : await send(coordinator, worker, worktree, message, limits);
    } catch (error) {
      // The terminal may be gone, so `status` and the log must know.
      worker.noteFailure(error, limits.stop);
      throw error;
    }
  });
}

/** Checks the order, and records its brief. Returns nothing for `start`. */
async function messageFor(coordinator: Coordinator, worker: Worker, order: Order): Promise<string | undefined> {
  const { profile, isStarted, record } = worker;
  if (order.verb === 'start') {
    if (!isStarted || order.fresh || record.cloud) return undefined;
    throw new EnvhopError(
      'conflict',
      `${profile} is started already. Send it a brief, or add --fresh for a new session.`,
    );
  }
  const { brief: earlier, landing } = (order.verb === 'say' && readProgress(worker)) || {};
  if (landing?.status === 'landed')
    throw new EnvhopError('conflict', `${landing.epic} has landed. Give ${profile} more with \`envhop worker run\`.`);
  const text = earlier ?? order.text;
  if (!isStarted && !record.cloud && order.verb !== 'run' && !earlier)
    throw new EnvhopError('conflict', `${profile} is not started. Run \`envhop worker start ${profile}\`.`);
  const brief = order.verb === 'say' && !earlier ? undefined : checkBrief(text);
  if (!brief) {
    const cause =
      order.verb === 'say' ? `envhop has sent no brief for ${worker.epic}` : 'this does not start "EPIC <id>: branch "';
    coordinator.tell(`Warning: ${cause}, so the worker will take it as a question.`);
    return text;
  }
  checkBranch(coordinator, worker, brief);
  await noteBrief(worker, brief.epic, text);
  worker.set('epic', brief.epic);
  worker.set('branch', brief.branch);
  return earlier ? feedbackMessage(earlier, order.text) : text;
}

async function orderInCloud(coordinator: Coordinator, worker: Worker, message: string | undefined, limits: Limits) {
  if (message) return sendToCloud(coordinator, worker, opening(coordinator, worker, 'cloud'), message, limits);
  coordinator.tell(`Nothing is sent yet: in the cloud, the opening message goes with each epic's brief.`);
  worker.set('started', utcNow());
  return 0;
}

const logging = (coordinator: Coordinator, { log }: Worker): Coordinator => ({
  ...coordinator,
  tell(note) {
    log.note(note);
    coordinator.tell(note);
  },
});

async function openSession(coordinator: Coordinator, worker: Worker, worktree: Worktree, limits: Limits) {
  // Claude Code refuses an id that an earlier attempt has used.
  const id = (worker.get('status') === undefined && worker.get('session-id')) || randomUUID();
  const turn = { worktree, message: opening(coordinator, worker, worktree.route), session: { id, isNew: true } };
  const { code, session } = await runTurn(coordinator, worker, turn, limits);
  if (code !== 0) return code;
  worker.set('session-id', session);
  worker.set('started', utcNow());
  return 0;
}

async function send(coordinator: Coordinator, worker: Worker, worktree: Worktree, text: string, limits: Limits) {
  const { wasRestored } = worker.record;
  const message = wasRestored ? `${text.trimEnd()}\n\n${RESTORED_NOTE}\n` : text;
  const session = { id: worker.get('session-id') ?? '', isNew: false };
  const { code, line } = await runTurn(coordinator, worker, { worktree, message, session }, limits);
  const progress = readProgress(worker);
  if (progress && line) await noteLine(worker, progress, line);
  if (wasRestored && code === 0) await worker.update({ wasRestored: undefined });
  if ((await handOver(coordinator, worker)) || code !== 0) return code;
  worker.set('status', '1');
  return 1;
}

function opening({ rules }: Coordinator, { profile, branch }: Worker, route: Route): string {
  const file = process.env.CR_OPENING;
  return openingMessage(route, { ...rules, profile, branch }, file ? readMessage(file) : undefined);
}

async function runTurn(
  coordinator: Coordinator,
  worker: Worker,
  turn: Pick<Turn, 'worktree' | 'message' | 'session'>,
  limits: Limits,
) {
  const { worktree } = turn;
  const launch = await launchFor(coordinator, worker, turn);
  const { epic } = worker;
  let session = turn.session.id;
  let line: string | undefined;
  const watcher = new WorkWatcher(
    () => lookAtWork(coordinator, worker, worktree),
    () => worktree.backUp(),
  );
  const watch = ({ kind, text }: AgentEvent): string | undefined => {
    watcher.noteActivity();
    if (kind === 'answer') line = closingLine(text, epic) ?? line;
    if (kind !== 'session' || text === session) return undefined;
    if (!turn.session.isNew)
      return `the agent opened ${text} in place of its session, ${session}; see \`envhop worker start --fresh\``;
    session = text;
    return undefined;
  };
  const code = await supervise(worker, launch, { ...limits, ...launch, watch }).finally(() => watcher.stop());
  return { code, session, line };
}
