import { randomUUID } from 'node:crypto';
import type { Target } from '../../../hops/target.ts';
import type { Display } from '../../../threads/agent.ts';
import { onStderr } from '../../../threads/terminal.ts';
import { APP_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { CodexThread } from '../threads/thread.ts';
import type { ClientProxy } from './proxy.ts';

/** Shows the person what a slow switch is doing. */
export class Progress {
  constructor(
    private readonly proxy: ClientProxy,
    private readonly batch: boolean,
  ) {}

  begin(thread: CodexThread, target: Target): Display {
    return this.#hasScreen ? this.#inTui(thread, target) : onStderr(target);
  }

  warn(thread: CodexThread, message: string): void {
    if (!this.#hasScreen) console.error(`envhop: ${message}`);
    else this.proxy.notify(APP_SERVER.warning, { threadId: thread.id, message });
  }

  /** Puts a message into the conversation. The TUI folds a warning away, but shows what a hook says. */
  tell(thread: CodexThread, message: string): void {
    const ended = { eventName: 'stop', status: 'completed', entries: [{ kind: 'warning', text: message }] };
    if (this.#hasScreen) this.#asHook(thread)(APP_SERVER.hookCompleted, ended);
    else this.warn(thread, message);
  }

  get #hasScreen(): boolean {
    return !this.batch && this.proxy.hasClient;
  }

  /** The TUI shows a running hook's status message beside its spinner. */
  #inTui(thread: CodexThread, target: Target): Display {
    const notify = this.#asHook(thread);
    return {
      show: (text) => notify(APP_SERVER.hookStarted, { status: 'running', statusMessage: `${target.id}: ${text}` }),
      end: () => notify(APP_SERVER.hookCompleted, { status: 'completed' }),
    };
  }

  #asHook(thread: CodexThread): (method: string, state: Json) => void {
    const kind = { eventName: 'preToolUse', handlerType: 'mcpTool', executionMode: 'sync', scope: 'turn' };
    const source = { source: 'sessionFlags', sourcePath: '/envhop', displayOrder: 0 };
    const own = { id: `envhop-${randomUUID()}`, startedAt: Math.floor(Date.now() / 1000), statusMessage: null };
    return (method, state) => {
      const run = { ...own, ...kind, ...source, entries: [], ...state };
      this.proxy.notify(method, { threadId: thread.id, turnId: thread.turn?.id ?? null, run });
    };
  }
}
