// `envhop worker start` and `brief`.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import type { AgentEvent } from '../agents/agent-event.ts';
import { EnvhopError } from '../base/error.ts';
import { AGENT_VARIABLE } from '../policy/agent.ts';
import type { Coordinator } from './coordinator.ts';
import { branchOf, looksLikeBrief, parseBrief } from './formats/brief.ts';
import { openingMessage, type Route } from './formats/instructions.ts';
import { readMessage } from './formats/message.ts';
import { outsideGit } from './git.ts';
import { WORKER_VARIABLE, type WorkerSettings } from './guard/worker-settings.ts';
import { closingLine, feedbackMessage } from './messages.ts';
import { claudeRunner } from './runners/claude.ts';
import { sendToCloud } from './runners/cloud.ts';
import { codexRunner } from './runners/codex.ts';
import type { Turn } from './runners/runner.ts';
import { type Limits, supervise } from './runners/supervise.ts';
import { exclusively } from './state/exclusive.ts';
import { utcNow } from './state/log.ts';
import { noteBrief, noteLine, readProgress } from './state/progress.ts';
import type { Worker } from './state/worker.ts';
import { existingWorktree } from './worktrees/open.ts';
import type { Worktree } from './worktrees/worktree.ts';

/** With `fresh`, a new session replaces the one that it has. */
export function startWorker(coordinator: Coordinator, worker: Worker, fresh: boolean, limits: Limits): Promise<number> {
  const { profile } = worker;
  return exclusively(worker, coordinator.tell, async () => {
    if (worker.record.cloud) {
      coordinator.tell(`Nothing is sent yet: in the cloud, the opening message goes with each epic's brief.`);
      worker.set('started', utcNow());
      return 0;
    }
    if (worker.isStarted && !fresh) {
      throw new EnvhopError(
        'conflict',
        `${profile} is started already. Send it a brief, or add --fresh for a new session.`,
      );
    }
    const worktree = await existingWorktree(coordinator, worker);
    // Claude Code refuses an id that an earlier attempt has used.
    const id = (!existsSync(worker.log.path) && worker.get('session-id')) || randomUUID();
    const message = opening(coordinator, worker, worktree.route);
    const { code, session } = await runTurn(
      coordinator,
      worker,
      { worktree, message, session: { id, isNew: true } },
      limits,
    );
    if (code !== 0) return code;
    worker.set('session-id', session);
    worker.set('started', utcNow());
    return 0;
  });
}

/** Sends feedback on the current epic, which the worker acts on. Returns the turn's exit code. */
export function sayToWorker(coordinator: Coordinator, worker: Worker, text: string, limits: Limits): Promise<number> {
  const brief = readProgress(worker)?.brief;
  if (!brief) throw new EnvhopError('conflict', `${worker.profile} has had no brief for ${worker.epic}.`);
  return briefWorker(coordinator, worker, feedbackMessage(brief, text), limits, brief);
}

export function briefWorker(
  coordinator: Coordinator,
  worker: Worker,
  message: string,
  limits: Limits,
  brief = message,
): Promise<number> {
  const { profile } = worker;
  const { tell } = coordinator;
  return exclusively(worker, tell, async () => {
    const id = worker.isStarted && worker.get('session-id');
    if (!id && !worker.record.cloud)
      throw new EnvhopError('conflict', `${profile} is not started. Run \`envhop worker start ${profile}\`.`);
    if (!looksLikeBrief(message))
      tell('Warning: this does not start "EPIC <id>: branch ", so the worker will take it as a question.');
    if (!id || worker.record.cloud)
      return sendToCloud(coordinator, worker, opening(coordinator, worker, 'cloud'), message, limits);

    const worktree = await existingWorktree(coordinator, worker);
    const named = branchOf(message) ?? worker.branch;
    const mismatch = `names the branch ${named}, and ${profile} is on ${worker.branch}`;
    if (named !== worker.branch && worktree.route === 'carried') {
      throw new EnvhopError(
        'conflict',
        `The brief ${mismatch}, which is the only one that envhop sends on to origin. Run \`envhop worker new\` first.`,
      );
    }
    if (named !== worker.branch) tell(`Warning: the brief ${mismatch}.`);
    if (looksLikeBrief(brief)) await noteBrief(worker, parseBrief(brief).epic, brief);
    const turn = { worktree, message, session: { id, isNew: false } };
    const { code, answer } = await runTurn(coordinator, worker, turn, limits);
    const line = closingLine(answer, worker.epic);
    if (line) await noteLine(worker, line);
    return (await deliver(coordinator, worker, worktree)) ? code : code || 1;
  });
}

/** For commits that a turn could not hand on. */
export function syncWorker(coordinator: Coordinator, worker: Worker): Promise<void> {
  return exclusively(worker, coordinator.tell, async () => {
    if (!worker.record.cloud) await (await existingWorktree(coordinator, worker)).deliver();
  });
}

function opening({ rules }: Coordinator, { profile, branch }: Worker, route: Route): string {
  const file = process.env.CR_OPENING;
  return openingMessage(route, { ...rules, profile, branch }, file ? readMessage(file) : undefined);
}

async function runTurn(
  { rules }: Coordinator,
  worker: Worker,
  turn: Pick<Turn, 'worktree' | 'message' | 'session'>,
  limits: Limits,
) {
  const { remote, runner } = worker.record;
  const cwd = worker.localFolder;
  // In a target, the envhop that runs the agent marks its shell.
  const variables = { [rules.profileVariable]: worker.profile, ...(!remote && { [AGENT_VARIABLE]: '' }) };
  mkdirSync(cwd, { recursive: true });
  const launch = await (runner === 'claude' ? claudeRunner : codexRunner)({ ...turn, cwd, remote, variables });
  await turn.worktree.beforeTurn();

  let session = turn.session.id;
  let answer = '';
  const watch = ({ kind, text }: AgentEvent): string | undefined => {
    if (kind === 'answer') answer += `${text}\n`;
    if (kind !== 'session' || text === session) return undefined;
    if (!turn.session.isNew)
      return `the agent opened ${text} in place of its session, ${session}; see \`envhop worker start --fresh\``;
    session = text;
    return undefined;
  };
  const settings: WorkerSettings = { rules, remote };
  const env = { ...outsideGit(), ...variables, PWD: cwd, [WORKER_VARIABLE]: JSON.stringify(settings) };
  const code = await supervise(worker, launch, { ...limits, cwd, env, watch });
  return { code, session, answer };
}

async function deliver(coordinator: Coordinator, worker: Worker, { route }: Worktree): Promise<boolean> {
  try {
    // Opened again, since the link may have broken during a long turn.
    if (route === 'carried') await (await existingWorktree(coordinator, worker)).deliver();
    return true;
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    coordinator.tell(
      `${error.message} The commits are still in the target: \`envhop worker sync ${worker.profile}\` tries again.`,
    );
    return false;
  }
}
