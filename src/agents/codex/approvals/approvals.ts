// Codex saves "don't ask again" by a command's first words, for good and for every target. And its memory for a session
// goes by a target's id, which may come to mean another container. So envhop keeps that memory, and Codex none.

import * as z from 'zod';
import type { Remotes } from '../bridge/remotes.ts';
import { prefixed, TUI } from '../labels/styles.ts';
import { APP_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { Call, CodexThread } from '../threads/thread.ts';

type Ask = (params: Json) => Promise<unknown>;

const answerSchema = z.object({ decision: z.enum(['accept', 'acceptForSession', 'decline', 'cancel']) });

/** Puts Codex's own questions to the person, each about one target. */
export class Approvals {
  readonly #remembered = new Set<string>();

  constructor(private readonly remotes: Remotes) {}

  request(thread: CodexThread, method: string, params: Json, ask: Ask): Promise<unknown> {
    const call = thread.calls.get(String(params.itemId));
    const id = String(params.environmentId ?? (call ?? thread.place).target.id);
    const problem = this.remotes.find(id)?.connection?.sandboxProblem;
    const warning = problem && "Codex's sandbox cannot run there, so this is unconfined.";
    const reason = [params.reason, warning].filter(Boolean).join(' ');

    if (method === APP_SERVER.itemCommandExecutionRequestApproval) {
      const { kind, command, cwd, networkApprovalContext: host, additionalPermissions } = params;
      const shown = {
        ...params,
        environmentId: id,
        reason: reason ? TUI.text(reason) : null,
        command: typeof command === 'string' ? TUI.command(id, command) : command,
        availableDecisions: answerSchema.shape.decision.options,
      };
      const subject = [kind, host ?? [command, cwd], additionalPermissions];
      return this.#decide(thread, id, call, [subject], () => ask(shown));
    }
    const shown = { ...params, reason: prefixed(id, reason || 'Asked for this target alone.') };
    if (method !== APP_SERVER.itemFileChangeRequestApproval) return ask(shown);
    // After a refused write Codex offers to retry without the sandbox, which the person has just declined.
    if (call?.declined) return Promise.resolve({ decision: 'decline' });
    return this.#decide(thread, id, call, call?.paths ?? [], () => ask(shown));
  }

  async #decide(
    thread: CodexThread,
    id: string,
    call: Call | undefined,
    subjects: readonly unknown[],
    ask: () => Promise<unknown>,
  ) {
    const place = [thread.root.id, id, this.remotes.find(id)?.connection?.open.identity];
    const keys = subjects.map((subject) => JSON.stringify([place, subject]));
    const known = keys.length > 0 && keys.every((key) => this.#remembered.has(key));
    const answer = known ? 'acceptForSession' : (answerSchema.safeParse(await ask()).data?.decision ?? 'decline');
    if (answer === 'acceptForSession') for (const key of keys) this.#remembered.add(key);

    const approved = answer === 'accept' || answer === 'acceptForSession';
    const scope = answer === 'accept' ? 'once' : known ? 'earlier' : 'for the session';
    if (call) Object.assign(call, { approved, decision: approved ? `approved ${scope}` : 'declined' });
    return { decision: approved ? 'accept' : answer };
  }
}
