// Runs inside OpenCode's server. It draws the calls that envhop works on, and puts their questions to OpenCode.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Theirs } from './sessions.ts';

/** `label` holds arguments to show while the person is asked about something other than the call's own. */
export type Request = { permission: string; patterns: string[]; always: string[]; metadata?: object; label?: object };

export class RunningCalls {
  /** OpenCode's context for each, with its arguments and what has been shown of it. */
  readonly byId = new Map<string, Theirs>();
  /** The screen draws a call, and a question about it, from its part in the history. */
  readonly #parts = new Map<string, Theirs>();
  /** What "always" would cover, by the id of the question. */
  readonly #offered = new Map<string, string[]>();
  readonly #alwaysAllowed: string[] = [];

  constructor(private readonly client: Theirs) {}

  /** Rejects at a no. OpenCode would keep "always" for every target; with the label, its own copy matches nothing. */
  async permit(id: string, target: string, { label, ...request }: Request): Promise<void> {
    const call = this.byId.get(id);
    // As in OpenCode, a no also answers the questions that wait behind it.
    if (call.rejection) throw call.rejection;
    const scoped = (text: string) => `${call.agent} ${request.permission} ${target} ${text}`;
    const isAllowed = (pattern: string) => this.#alwaysAllowed.some((start) => scoped(`${pattern} `).startsWith(start));
    const patterns = request.patterns.filter((pattern) => !isAllowed(pattern));
    const metadata = { ...request.metadata, prefixes: request.always.map((one) => scoped(one.slice(0, -1))) };
    const always = request.always.map((one) => `[${target}] ${one}`);
    if (label) await this.#redraw(id, { ...call, label });
    await call.ask({ ...request, patterns, always, metadata }).catch((refusal: Theirs) => {
      if (!refusal.ruleset) call.rejection = refusal;
      throw refusal;
    });
    if (label) await this.#redraw(id, call);
  }

  async show(id: string, metadata: object, label?: object): Promise<void> {
    const call = this.byId.get(id);
    if (call) await this.#redraw(id, Object.assign(call, { metadata, label: label ?? call.label }));
  }

  notice(type: string, { part, id, metadata, requestID, reply }: Theirs): void {
    if (part?.state?.status === 'running') this.#parts.set(`${part.messageID} ${part.callID}`, part);
    else if (part) this.#parts.delete(`${part.messageID} ${part.callID}`);
    if (type === 'permission.asked') this.#offered.set(id, metadata.prefixes);
    if (type === 'permission.replied' && reply === 'always')
      this.#alwaysAllowed.push(...(this.#offered.get(requestID) ?? []));
  }

  async #redraw(id: string, { abort, args, label, metadata }: Theirs): Promise<void> {
    while (!abort.aborted && this.byId.has(id) && !this.#parts.has(id)) await sleep(2);
    if (!this.byId.has(id) || !this.#parts.has(id)) return;
    const { state, ...part } = this.#parts.get(id);
    const input = label ? { ...args, ...label, unlabelled: args } : args;
    const url = `/session/${part.sessionID}/message/${part.messageID}/part/${part.id}`;
    await this.client._client.patch({ url, body: { ...part, state: { ...state, input, metadata } } });
  }
}
