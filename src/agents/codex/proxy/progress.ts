import { randomUUID } from 'node:crypto';
import type { Target } from '../../../hops/target.ts';
import { APP_SERVER } from '../methods.ts';
import type { CodexThread } from '../threads/thread.ts';
import type { ClientProxy } from './proxy.ts';

export interface Display {
  readonly show: (text: string) => void;
  end(): void;
}

/** A log is not a screen: there a count is repeated this seldom. */
const LOG_INTERVAL_MS = 5000;

/** Shows the person what a slow switch is doing. */
export class Progress {
  constructor(
    private readonly proxy: ClientProxy,
    private readonly batch: boolean,
  ) {}

  begin(thread: CodexThread, target: Target): Display {
    return this.batch ? onStderr(target) : this.#inTui(thread, target);
  }

  warn(thread: CodexThread, message: string): void {
    if (this.batch) console.error(`envhop: ${message}`);
    else this.proxy.notify(APP_SERVER.warning, { threadId: thread.id, message });
  }

  /** The TUI shows a running hook's status message beside its spinner. */
  #inTui(thread: CodexThread, target: Target): Display {
    const id = `envhop-${randomUUID()}`;
    const startedAt = Math.floor(Date.now() / 1000);
    const notify = (method: string, status: string, statusMessage: string | null) => {
      const kind = { eventName: 'preToolUse', handlerType: 'mcpTool', executionMode: 'sync', scope: 'turn' };
      const source = { source: 'sessionFlags', sourcePath: '/envhop', displayOrder: 0 };
      const run = { id, ...kind, ...source, status, statusMessage, startedAt, entries: [] };
      this.proxy.notify(method, { threadId: thread.id, turnId: thread.turn?.id ?? null, run });
    };
    return {
      show: (text) => notify(APP_SERVER.hookStarted, 'running', `${target.id}: ${text}`),
      end: () => notify(APP_SERVER.hookCompleted, 'completed', null),
    };
  }
}

export function onStderr(target: Target): Display {
  let last = { phase: '', at: 0 };
  return {
    show(text) {
      const phase = text.replace(/\d+(%| MB)/, '');
      if (phase === last.phase && Date.now() - last.at < LOG_INTERVAL_MS) return;
      last = { phase, at: Date.now() };
      console.error(`envhop: ${target.id}: ${text}`);
    },
    end() {},
  };
}
