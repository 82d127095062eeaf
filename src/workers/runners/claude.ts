import { requireHooks } from '../../agents/claude/hook-check.ts';
import { readClaudeEvent, unattendedClaude } from '../../agents/claude/unattended.ts';
import { Refusals } from './claude-refusals.ts';
import { allowedRules } from './claude-rules.ts';
import { GUARDED_TOOLS, guardCommand, inTarget, type Runner } from './runner.ts';
import { chosenProgram } from './variables.ts';

export const claudeRunner: Runner = async (turn) => {
  const { message, session, remote } = turn;
  const hook = { matcher: GUARDED_TOOLS, command: guardCommand() };
  const { args, input, settings } = unattendedClaude({
    message,
    session,
    hook,
    allowed: allowedRules(turn.allowed, remote !== undefined),
    flags: turn.flags,
  });
  const program = chosenProgram('claude') ?? 'claude';
  // The guard is a hook. In a target, `envhop claude` checks this itself.
  if (!remote) await requireHooks({ program, cwd: turn.cwd, settings });
  const refusals = new Refusals();
  return {
    argv: [...(remote ? inTarget('claude', remote, turn) : [program]), ...args],
    input,
    flag: session.isNew ? '--session-id' : '--resume',
    read(json) {
      refusals.note(json);
      return readClaudeEvent(json);
    },
    refused: () => refusals.command,
  };
};
