// The TUI's status line prints the folder of a thread's only environment as free text. So that is where the label goes.

import * as z from 'zod';
import { isObject } from '../../../base/json.ts';
import { APP_SERVER, isOneOf, opensThread } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { ClientProxy } from '../proxy/proxy.ts';
import type { Conditions } from '../threads/conditions.ts';
import type { CodexThreads } from '../threads/threads.ts';
import { statusText } from './status-text.ts';

/** A link, a grant or the terminal's width can change with no word from Codex. */
const REFRESH_MS = 300;

export const threadSchema = z.looseObject({
  id: z.string(),
  model: z.string().nullish(),
  reasoningEffort: z.string().nullish(),
});

interface Shown {
  label: string;
  /** The TUI learns of a new label only together with all the thread's other settings. */
  settings: Json | undefined;
}

/** Keeps each thread's target in the TUI's status line. */
export class StatusLine {
  readonly #shown = new Map<string, Shown>();

  constructor(
    private readonly proxy: ClientProxy,
    private readonly threads: CodexThreads,
    private readonly conditions: Conditions,
  ) {
    setInterval(() => this.refresh(), REFRESH_MS).unref();
  }

  /** Labels a reply or a notification that tells the TUI where a thread is. */
  label(method: string, message: unknown): unknown {
    if (!isObject(message)) return message;
    if (method === APP_SERVER.threadSettingsUpdated && isObject(message.threadSettings)) {
      const environments = this.#show(String(message.threadId), message.threadSettings);
      return environments ? { ...message, threadSettings: { ...message.threadSettings, environments } } : message;
    }
    const showsThread = opensThread(method) || isOneOf(method, APP_SERVER.threadStarted, APP_SERVER.threadRead);
    const thread = showsThread && threadSchema.safeParse(message.thread).data;
    if (!thread) return message;
    const before = this.#shown.get(thread.id)?.label;
    const environments = this.#show(
      thread.id,
      'sandbox' in message ? settingsOf(message) : this.#guessSettings(thread),
    );
    // The TUI may only be reading a thread that it shows already, so a label that has changed is sent again.
    const shown = this.#shown.get(thread.id);
    if (shown && before !== undefined && before !== shown.label) shown.label = '';
    return environments ? { ...message, thread: { ...thread, environments } } : message;
  }

  refresh(): void {
    for (const [threadId, { label, settings }] of this.#shown) {
      if (!settings || this.#labelOf(threadId, settings) === label) continue;
      const threadSettings = { ...settings, environments: this.#show(threadId, settings) };
      this.proxy.notify(APP_SERVER.threadSettingsUpdated, { threadId, threadSettings });
    }
  }

  #show(threadId: string, settings: Json | undefined): Json[] | undefined {
    const label = this.#labelOf(threadId, settings);
    if (label === undefined) return undefined;
    this.#shown.set(threadId, { label, settings });
    return [{ environmentId: this.threads.find(threadId)?.place.target.id, cwd: label, runtimeWorkspaceRoots: [] }];
  }

  #labelOf(threadId: string, settings: Json | undefined): string | undefined {
    const thread = this.threads.find(threadId);
    // Beside the label stand the model, its effort and tier, a margin and a separator.
    const taken = [settings?.model, settings?.effort ?? 'default', settings?.serviceTier].join(' ').length + 8;
    return thread && statusText(this.conditions.of(thread), (process.stdout.columns ?? 80) - taken);
  }

  /** A subagent that is only read has its parent's settings, but for its model. */
  #guessSettings({ id, model, reasoningEffort }: z.infer<typeof threadSchema>): Json | undefined {
    const own = this.#shown.get(id)?.settings;
    const parents = this.#shown.get(this.threads.find(id)?.root.id ?? id)?.settings;
    if (own || !parents || !model) return own ?? parents;
    return { ...parents, model, effort: reasoningEffort, collaborationMode: defaultMode(model, reasoningEffort) };
  }
}

/** The reply that opens a thread has its settings, some under other names. */
function settingsOf({ thread: _, initialTurnsPage: __, sandbox, reasoningEffort, ...same }: Json): Json {
  const collaborationMode = same.collaborationMode ?? defaultMode(same.model, reasoningEffort);
  return { ...same, sandboxPolicy: sandbox, effort: reasoningEffort, collaborationMode };
}

const defaultMode = (model: unknown, effort: unknown): Json => ({
  mode: 'default',
  settings: { model, reasoning_effort: effort, developer_instructions: null },
});
