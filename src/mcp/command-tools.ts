import * as z from 'zod';
import { dropError } from '../base/trace.ts';
import { withoutFileContents } from '../policy/redact.ts';
import type { Environments } from '../threads/commands/environments.ts';
import { hintFor } from '../threads/hints.ts';
import type { ConversationJobs } from '../threads/jobs/conversation-jobs.ts';
import type { Thread } from '../threads/thread.ts';
import type { Session } from '../tools/exec/session.ts';
import type { Sessions } from '../tools/exec/sessions.ts';
import { allowedWait } from './patience.ts';
import { inSeveralTargets } from './several-targets.ts';
import { inTarget, type Parts, type Visit } from './target-tool.ts';
import type { Tool } from './tool.ts';

interface CommandParts extends Parts {
  readonly sessions: Sessions;
  readonly environments: Environments;
  readonly jobs: ConversationJobs;
}

const COMMAND_WAIT_MS = 10_000;
const POLL_WAIT_MS = 5000;
const TYPING_WAIT_MS = 500;
const MAX_CHARS = 1 << 15;

const waitSchema = z.number().min(0).optional();

export function commandTools(parts: CommandParts): Tool[] {
  const { sessions, access, jobs } = parts;
  /** Commands that the person allowed one time, so that they can be followed to their end. */
  const allowedOnce = new WeakMap<Session, Thread>();

  async function report(session: Session, ms: number, visit: Visit): Promise<string> {
    const { thread, signal, target, maxText } = visit;
    const note = (text: string) => visit.note(`[${target.id}] ${text}`);
    const result = await sessions.report(session, { ms: allowedWait(ms, visit), signal, note, maxText });
    if (!sessions.has(session)) await jobs.forget(thread, session.job);
    return result;
  }

  const execCommand = inTarget(
    {
      name: 'exec_command',
      description:
        'Run a shell command in your current target. Here and in the other tools, environment_id names another ' +
        'target for this one call; here a list runs it in each at once. A command that outlasts the wait returns a session_id for write_stdin.',
      effect: 'command',
      input: z.object({
        cmd: z.string().min(1),
        workdir: z.string().optional(),
        tty: z.boolean().optional().describe('Use a terminal, to type into it'),
        yield_time_ms: waitSchema.describe('Wait; default 10000, at most 300000 or what the client allows'),
        detach: z.boolean().optional().describe('Keep it running after this conversation'),
      }),
      logged: ({ cmd }) => ({ action: 'command', detail: withoutFileContents(cmd) }),
      async run({ yield_time_ms: ms = COMMAND_WAIT_MS, ...command }, visit) {
        const { thread, target, signal } = visit;
        const context = await visit.enter();
        const environment = await parts.environments.of(thread, context.machine, visit);
        const label = withoutFileContents(command.cmd);
        const session = await sessions.start({ ...command, ...environment, label }, context);
        if (command.detach) await jobs.adopt(thread, session.job, label);
        if (!access.isGranted(target)) allowedOnce.set(session, thread);
        try {
          const result = await report(session, ms, visit);
          const hasFailed = Boolean(session.job.state.exit);
          return [result, !hasFailed && hintFor(thread, command.cmd, target)].filter(Boolean).join('\n');
        } finally {
          if (signal.aborted) sessions.cancel(session).catch(dropError('ending a cancelled command'));
        }
      },
    },
    parts,
  );

  const writeStdin = inTarget(
    {
      name: 'write_stdin',
      description: 'Type into a running command (\\u0003 is Ctrl-C), or with no chars just wait. Returns new output.',
      effect: 'command',
      input: z.object({
        session_id: z.coerce.number(),
        chars: z.string().max(MAX_CHARS).optional(),
        yield_time_ms: waitSchema,
      }),
      where: ({ session_id: id }) => sessions.find(id).target,
      // What is typed may be a password.
      logged: ({ session_id: id }) => ({ action: 'input', detail: `to ${sessions.find(id).label}` }),
      async run({ session_id: id, chars, yield_time_ms: ms }, visit) {
        const { thread, target } = visit;
        const session = sessions.find(id);
        if (allowedOnce.get(session) === thread) access.refuseDenied(target);
        else await access.permit(thread, [target], visit);
        if (chars) {
          await parts.workspaces.beforeCall(thread, target);
          visit.logStart();
          await session.type(chars);
        }
        return report(session, ms ?? (chars ? TYPING_WAIT_MS : POLL_WAIT_MS), visit);
      },
    },
    parts,
  );
  return [inSeveralTargets(execCommand, parts), writeStdin];
}
