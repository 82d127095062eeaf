import * as z from 'zod';
import type { Target } from '../../../hops/target.ts';
import type { ToolService } from '../../../mcp/service.ts';
import { inTarget, type TargetTool } from '../../../mcp/target-tool.ts';
import type { Ask } from '../../../threads/agent.ts';
import type { Thread } from '../../../threads/thread.ts';
import type { Context, Workplace } from '../../../tools/tool.ts';

export interface Errand {
  readonly thread: Thread;
  readonly target: Target;
  readonly effect: 'read' | 'edit' | 'command';
  /** Its line in the audit log, if it has one. */
  readonly detail?: string;
  readonly signal?: AbortSignal;
  readonly ask?: Ask | undefined;
  /** Gets what the model should know besides. */
  readonly notes?: string[];
}

/** Does a built-in tool's work with all that envhop's own have around them: the grant, the sync, the log and the label. */
export async function visit<Result>(
  service: ToolService,
  { thread, target, effect, detail, signal = new AbortController().signal, ask, notes }: Errand,
  work: (context: Context) => Promise<Result>,
): Promise<Result> {
  let result!: Result;
  const tool: TargetTool<unknown> = {
    name: effect,
    description: '',
    effect,
    input: z.object({}),
    where: () => target,
    logged: () => (detail === undefined ? undefined : { action: effect, detail }),
    async run(_, { enter }) {
      result = await work(await enter());
      return effect === 'command' ? `exit ${result}` : 'done';
    },
  };
  const call = { tool: effect, meta: {}, client: 'claude-code', signal, ask, note() {} };
  const parts = service.partsFor(async () => thread);
  const [, ...more] = String(await inTarget(tool, parts).run({}, call)).split('\n');
  if (more.length > 0) notes?.push(more.join('\n'));
  return result;
}

/** Opens the thread's own target, and asks for a grant if it has none, as after a resume. */
export function reachOwn({ entry }: ToolService, thread: Thread, ask: Ask | undefined): Promise<Workplace> {
  const { target } = thread.place;
  return entry.reach(thread, target, () => entry.permit(thread, [target], { ask }));
}

/** Does ahead of a command all that may need the person's answer: the grant, and the setup that a resume runs again. */
export async function prepareCommands(service: ToolService, thread: Thread, ask: Ask | undefined): Promise<void> {
  const { machine } = await reachOwn(service, thread, ask);
  await service.environments.of(thread, machine, { ask });
}
