import * as z from 'zod';
import { dropError } from '../../../base/trace.ts';
import { resolveTarget } from '../../../hops/names.ts';
import { justification } from '../../../mcp/jobs-tool.ts';
import { type JobParts, reportOn, startFor } from '../../../mcp/start-job.ts';
import { inTarget } from '../../../mcp/target-tool.ts';
import type { Tool } from '../../../mcp/tool.ts';
import { withoutFileContents } from '../../../policy/redact.ts';
import type { CodexThread } from '../threads/thread.ts';

const WAIT_MS = 60_000;

/** Codex's own tools reach only the one environment that is selected. This reaches any other for one command. */
export function execTool(parts: JobParts<CodexThread>): Tool {
  return inTarget(
    {
      name: 'env_exec',
      description:
        'Run one shell command in another target, such as "local" or "ssh:box", and stay where you are. ' +
        'After a minute it goes on as a job of env_jobs.',
      effect: 'command',
      input: z.object({
        environment_id: z.string().min(1),
        cmd: z.string().min(1),
        workdir: z.string().optional(),
        justification,
      }),
      where: ({ environment_id: id }) => resolveTarget(id),
      logged: ({ cmd }) => ({ action: 'command', detail: withoutFileContents(cmd) }),
      async run(input, visit) {
        const turnEnded = visit.thread.turn?.ended.signal;
        const context = await visit.enter();
        const started = await startFor(visit, context, { ...input, isDetached: false }, parts);
        try {
          return await reportOn(started, { machine: context.machine, ms: WAIT_MS }, visit, parts);
        } finally {
          // The model never learns its id.
          if (visit.signal.aborted || turnEnded?.aborted)
            started.known.job.end().catch(dropError('ending an interrupted command'));
        }
      },
    },
    parts,
  );
}
