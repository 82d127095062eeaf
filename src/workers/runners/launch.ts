import { mkdirSync } from 'node:fs';
import { GROUP_VARIABLE } from '../../machine/connections.ts';
import { AGENT_VARIABLE, isAgent } from '../../policy/agent.ts';
import type { Coordinator } from '../coordinator.ts';
import { readWorkersTable } from '../formats/settings.ts';
import { outsideGit } from '../git.ts';
import { WORKER_VARIABLE, type WorkerSettings } from '../guard/worker-settings.ts';
import type { Worker } from '../state/worker.ts';
import { isIsolated } from '../worktrees/lease.ts';
import { claudeRunner } from './claude.ts';
import { codexRunner } from './codex.ts';
import type { Turn } from './runner.ts';
import { chosenFlags } from './variables.ts';

/** How to start the worker's agent, under its guard. */
export async function launchFor(
  { project, rules }: Coordinator,
  worker: Worker,
  turn: Pick<Turn, 'worktree' | 'message' | 'session'>,
) {
  const { remote, runner, model, allow = [] } = worker.record;
  const { verify } = readWorkersTable(project.root);
  const cwd = worker.localFolder;
  // In a target, the envhop that runs the agent marks its shell.
  const variables = { [rules.profileVariable]: worker.profile, ...(!remote && { [AGENT_VARIABLE]: '' }) };
  // From an agent's shell, only a grant can accept that.
  const isUnconfined = isIsolated(worker) && !isAgent();
  mkdirSync(cwd, { recursive: true });
  const launch = await (runner === 'claude' ? claudeRunner : codexRunner)({
    ...turn,
    ...{ cwd, remote, variables, flags: chosenFlags(model), isUnconfined },
    allowed: [...allow, ...(verify?.split('\n') ?? [])],
  });
  await turn.worktree.beforeTurn();
  const own = { worktree: remote?.worktree ?? cwd, branch: worker.branch };
  const settings: WorkerSettings = { rules, remote, own };
  const env: NodeJS.ProcessEnv = {
    ...outsideGit(),
    ...variables,
    PWD: cwd,
    [WORKER_VARIABLE]: JSON.stringify(settings),
  };
  if (!remote) delete env[GROUP_VARIABLE];
  return { ...launch, cwd, env };
}
