import * as z from 'zod';
import { dropError } from '../base/trace.ts';
import { resolveTarget } from '../hops/names.ts';
import { withoutFileContents } from '../policy/redact.ts';
import type { Thread } from '../threads/thread.ts';
import { justification } from './jobs-tool.ts';
import { type JobParts, reportOn, startFor } from './start-job.ts';
import { inTarget } from './target-tool.ts';
import type { Tool } from './tool.ts';

const WAIT_MS = 60_000;

/** Only Codex is offered this, since its own tools reach no target but the thread's. It also runs the `cmd` of a switch. */
export function execTool<T extends Thread>(parts: JobParts<T>): Tool {
  return inTarget(
    {
      name: 'env_exec',
      description:
        'Run a shell command in one or several targets, without switching. After a minute it goes on in env_jobs.',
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
