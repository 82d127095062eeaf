import { readCodexEvent } from '../../agents/codex/unattended/events.ts';
import { guardedExec, targetExec } from '../../agents/codex/unattended/exec.ts';
import { GUARDED_TOOLS, guardCommand, inTarget, type Runner } from './runner.ts';
import { chosenProgram } from './variables.ts';

export const codexRunner: Runner = async (turn) => {
  const { session, cwd, remote, variables } = turn;
  const exec = {
    program: remote ? undefined : chosenProgram('codex'),
    flags: turn.flags,
    isAttached: turn.message === undefined,
    cwd,
    writable: await turn.worktree.gitFolders(),
    // Codex chooses a new session's id itself.
    resume: session.isNew ? undefined : session.id,
  };
  // In a target, `envhop codex` finds the worker's settings in its environment, and is the guard itself.
  const argv = remote
    ? [
        ...inTarget('codex', remote, turn),
        ...(turn.isUnconfined ? ['--unconfined', remote.target] : []),
        ...(await targetExec(exec)),
      ]
    : await guardedExec(exec, { matcher: GUARDED_TOOLS, command: guardCommand() }, variables);
  return { argv, input: turn.message, flag: session.isNew ? 'exec' : 'resume', read: readCodexEvent };
};
