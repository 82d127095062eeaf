import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import type { Caller } from '../../../mcp/env-tools.ts';
import type { ToolCall } from '../../../mcp/tool.ts';
import type { AppServer } from '../app-server.ts';
import type { UserHooks } from '../hooks/user-hooks.ts';
import { APP_SERVER } from '../methods.ts';
import { lines, type Reports } from './reports.ts';
import type { Switcher } from './switcher.ts';
import type { Thread } from './thread.ts';
import type { Threads } from './threads.ts';

export const metaSchema = z.object({ threadId: z.string() });

interface Parts {
  readonly server: AppServer;
  readonly threads: Threads;
  readonly switcher: Switcher;
  readonly reports: Reports;
  readonly userHooks: UserHooks;
}

/** Puts a Codex thread behind `env_switch`, `env_status` and `env_list`. */
export async function callerOf({ meta, signal }: ToolCall, parts: Parts): Promise<Caller> {
  const { server, threads, switcher, reports, userHooks } = parts;
  const thread = await threads.meet(metaSchema.parse(meta).threadId);
  return {
    target: () => thread.place.target,
    status: () => reports.status(thread),
    list: () => reports.list(thread),
    async switchTo(target, cwd) {
      // The guard marks the step before this call arrives.
      if (!thread.staleStep)
        throw new EnvhopError("envhop's hooks are off in this thread, so it cannot switch safely.");
      const from = thread.place.target;
      const signals = [signal, ...(thread.turn ? [thread.turn.ended.signal] : [])];
      await switcher.move(thread, { target, cwd, signal: AbortSignal.any(signals) });
      const leftTerminals = from.id !== target.id && (await hasTerminals(server, thread));
      return lines(
        `Switched. ${await reports.status(thread)}`,
        leftTerminals && `Commands still running in ${from.id} go on, but write_stdin reaches them only from there.`,
        userHooks.warnAbout(thread),
      );
    },
  };
}

async function hasTerminals(server: AppServer, { id }: Thread): Promise<boolean> {
  const reply = await server.rpc
    .request(APP_SERVER.threadBackgroundTerminalsList, { threadId: id })
    .catch(() => undefined);
  return z.object({ data: z.array(z.unknown()).min(1) }).safeParse(reply).success;
}
