import { isObject } from '../../../base/json.ts';
import type { AppServer } from '../app-server.ts';
import type { Approvals } from '../approvals/approvals.ts';
import type { UserHooks } from '../hooks/user-hooks.ts';
import type { Labels } from '../labels/labels.ts';
import type { StatusLine } from '../labels/status-line.ts';
import { APP_SERVER, asksForApproval, isOneOf } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { Screen } from '../screen/screen.ts';
import type { CodexThreads } from '../threads/threads.ts';
import { CallLog } from './call-log.ts';
import { follow, shownHookRun } from './events.ts';
import type { FlagTranslation } from './flag-translation.ts';
import type { Lifecycle } from './lifecycle.ts';
import type { Filters } from './proxy.ts';

interface Parts {
  readonly server: AppServer;
  readonly threads: CodexThreads;
  readonly flags: FlagTranslation;
  readonly lifecycle: Lifecycle;
  readonly userHooks: UserHooks;
  readonly approvals: Approvals;
  readonly labels: Labels;
  /** Absent under `codex exec`. */
  readonly statusLine: StatusLine | undefined;
  readonly screen: Screen | undefined;
}

export function createFilters(parts: Parts): Filters {
  const { server, threads, flags, lifecycle, userHooks, approvals, labels, statusLine, screen } = parts;
  const callLog = new CallLog();
  const withStatus = (method: string, message: unknown) => (statusLine ? statusLine.label(method, message) : message);

  return {
    async request(method, params) {
      if (!isObject(params) || isToolless(params)) return server.rpc.request(method, params);
      const next = (passed: Json) => lifecycle.request(...flags.apply(method, passed));
      const result = await (screen ? screen.request(method, params, next) : next(params));
      return withStatus(method, labels.reply(method, params, result));
    },

    serverRequest(method, params, ask) {
      const thread = isObject(params) && threads.find(String(params.threadId));
      if (!thread) return ask(params);
      if (asksForApproval(method)) return approvals.request(thread, method, params, ask);
      const isQuestion = isOneOf(method, APP_SERVER.itemToolRequestUserInput, APP_SERVER.mcpServerElicitationRequest);
      return isQuestion ? thread.whileAsking(ask(params)) : ask(params);
    },

    notification(method, params) {
      if (!isObject(params)) return params;
      const thread = threads.find(String(params.threadId));
      if (thread) follow(thread, method, params, callLog);
      if (method === APP_SERVER.itemStarted) statusLine?.refresh();
      if (isOneOf(method, APP_SERVER.hookStarted, APP_SERVER.hookCompleted)) return shownHookRun(params, userHooks);
      return withStatus(method, labels.notification(method, params));
    },
  };
}

/** The TUI's helper threads, which write a title or guess the next prompt, run no tools. */
const isToolless = ({ environments, experimentalPredictionMode }: Json): boolean =>
  (Array.isArray(environments) && environments.length === 0) || experimentalPredictionMode === true;
