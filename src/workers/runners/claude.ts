import { requireHooks } from '../../agents/claude/hook-check.ts';
import { readClaudeEvent, unattendedClaude } from '../../agents/claude/unattended.ts';
import { GUARDED_TOOLS, guardCommand, inTarget, type Runner } from './runner.ts';
import { chosenFlags, chosenProgram } from './variables.ts';

/** What the protocol itself asks a worker to run. The project's check needs a rule of the project's. */
const ALLOWED = ['Bash(git:*)', 'Bash(gh pr:*)', 'Bash(printenv:*)', 'Bash(envhop handoff:*)'];

export const claudeRunner: Runner = async (turn) => {
  const { message, session, remote } = turn;
  const hook = { matcher: GUARDED_TOOLS, command: guardCommand() };
  const { args, input, settings } = unattendedClaude({
    message,
    session,
    hook,
    allowed: ALLOWED,
    flags: chosenFlags(),
  });
  const program = chosenProgram('claude') ?? 'claude';
  // The guard is a hook. In a target, `envhop claude` checks this itself.
  if (!remote) await requireHooks({ program, cwd: turn.cwd, settings });
  return {
    argv: [...(remote ? inTarget('claude', remote, turn) : [program]), ...args],
    input,
    flag: session.isNew ? '--session-id' : '--resume',
    read: readClaudeEvent,
  };
};
