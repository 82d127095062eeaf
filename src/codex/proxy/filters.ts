import type { AppServer } from '../app-server.ts';
import type { UserHooks } from '../hooks/user-hooks.ts';
import { isObject, type Json } from '../protocol.ts';
import type { Threads } from '../threads/threads.ts';
import { follow, shownHookRun } from './events.ts';
import type { FlagTranslation } from './flag-translation.ts';
import type { Lifecycle } from './lifecycle.ts';
import type { Filters } from './proxy.ts';

interface Parts {
  readonly server: AppServer;
  readonly threads: Threads;
  readonly flags: FlagTranslation;
  readonly lifecycle: Lifecycle;
  readonly userHooks: UserHooks;
}

export function createFilters({ server, threads, flags, lifecycle, userHooks }: Parts): Filters {
  return {
    request(method, params) {
      if (!isObject(params) || isToolless(params)) return server.rpc.request(method, params);
      return lifecycle.request(...flags.apply(method, params));
    },

    async serverRequest(method, params, ask) {
      const call = isObject(params) && threads.find(String(params.threadId))?.calls.get(String(params.itemId));
      // After a refused write Codex offers to retry without the sandbox, which the person has just declined.
      if (method === 'item/fileChange/requestApproval' && call && call.declined) return { decision: 'decline' };
      return ask(params);
    },

    notification(method, params) {
      if (!isObject(params)) return params;
      const thread = threads.find(String(params.threadId));
      if (thread) follow(thread, method, params);
      return method.startsWith('hook/') ? shownHookRun(params, userHooks) : params;
    },
  };
}

/** The TUI's helper threads, which write a title or guess the next prompt, run no tools. */
const isToolless = ({ environments, experimentalPredictionMode }: Json): boolean =>
  (Array.isArray(environments) && environments.length === 0) || experimentalPredictionMode === true;
