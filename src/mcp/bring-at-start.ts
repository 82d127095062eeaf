import type { LaunchOptions } from '../threads/launch-options.ts';
import type { Thread } from '../threads/thread.ts';
import type { ToolService } from './service.ts';
import type { ToolCall } from './tool.ts';

type Identify = (call: ToolCall) => Promise<Thread>;

/** These work wherever the caller is, so that it can leave a target to which the project cannot go. */
const NEED_NO_COPY = ['env_switch', 'env_list'];

/**
 * `envhop mcp --bring` sends the project at a thread's first call. A client waits only seconds for a server to start,
 * and shows progress and questions only during a call.
 */
export function bringingAtStart(service: ToolService, start: LaunchOptions['start'], identify: Identify): Identify {
  if (!start?.bring) return identify;
  const { target, cwd } = start;
  const moves = new WeakMap<Thread, Promise<void>>();

  async function bring(thread: Thread, { ask, note }: ToolCall): Promise<void> {
    // With no signal: if the client gives up on this call, the next finds the copy there.
    await service.switcher.move(thread, { target, cwd, bring: true, ask, note });
  }

  return async (call) => {
    const thread = await identify(call);
    if (NEED_NO_COPY.includes(call.tool) || !thread.isIn(target) || thread.place.workspace) return thread;
    const move = moves.get(thread) ?? bring(thread, call).finally(() => moves.delete(thread));
    moves.set(thread, move);
    await move;
    return thread;
  };
}
