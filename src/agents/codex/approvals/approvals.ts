// Codex saves "don't ask again" by a command's first words, for good and for every target. And its memory for a session
// goes by a target's id, which may come to mean another container. So envhop keeps both, and Codex neither.

import * as z from 'zod';
import { LOCAL } from '../../../hops/target.ts';
import { fitsLine, isAllowedByRules, type RuleScope, saveCommandRule } from '../../../policy/command-rules.ts';
import type { Remotes } from '../bridge/remotes.ts';
import { prefixed, TUI } from '../labels/styles.ts';
import { APP_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { Progress } from '../proxy/progress.ts';
import type { Call, CodexThread } from '../threads/thread.ts';
import { shellLineOf } from './shell-line.ts';
import { showDiff } from './shown-diff.ts';

type Ask = (params: Json) => Promise<unknown>;

const decisionSchema = z.enum(['accept', 'acceptForSession', 'decline', 'cancel']);
const answerSchema = z.object({ decision: decisionSchema });
const ruleAnswerSchema = z.object({ decision: z.object({ acceptWithExecpolicyAmendment: z.object({}) }) });

/** A command that a rule could cover. Codex proposes none where one of the user's own rules says to ask. */
const coverableSchema = z.object({
  kind: z.literal('command'),
  command: z.string(),
  proposedExecpolicyAmendment: z.array(z.string()),
  networkApprovalContext: z.null().optional(),
  additionalPermissions: z.null().optional(),
});

/** Puts Codex's own questions to the person, each about one target. */
export class Approvals {
  readonly #remembered = new Set<string>();

  constructor(
    private readonly remotes: Remotes,
    private readonly progress: Progress,
  ) {}

  request(thread: CodexThread, method: string, params: Json, ask: Ask): Promise<unknown> {
    const call = thread.calls.get(String(params.itemId));
    const id = String(params.environmentId ?? (call ?? thread.place).target.id);
    const problem = this.remotes.find(id)?.connection?.sandboxProblem;
    const warning = problem && "Codex's sandbox cannot run there, so this is unconfined.";
    const given = params.reason === RETRY_REASON ? "Codex's sandbox did not allow this. Do it outside?" : params.reason;
    const reason = [given, warning].filter(Boolean).join(' ');

    if (method === APP_SERVER.itemCommandExecutionRequestApproval)
      return this.#aboutCommand(thread, id, call, { ...params, reason: reason ? TUI.text(reason) : null }, ask);
    const description = prefixed(id, reason || 'Your answer holds for this target alone.');
    if (method !== APP_SERVER.itemFileChangeRequestApproval) return ask({ ...params, reason: description });
    // After a refused write Codex offers to retry without the sandbox, which the person has just declined.
    if (call?.declined) return Promise.resolve({ decision: 'decline' });
    return this.#decide(thread, id, call, call?.paths ?? [], () => {
      if (call) showDiff(call, this.progress);
      return ask({ ...params, reason: description });
    });
  }

  async #aboutCommand(thread: CodexThread, id: string, call: Call | undefined, params: Json, ask: Ask) {
    const { kind, command, cwd, networkApprovalContext: host, additionalPermissions } = params;
    const scope = this.#scopeOf(id);
    const coverable = coverableSchema.safeParse(params).data;
    const line = (coverable && shellLineOf(coverable.command)) ?? '';
    if (scope && line && isAllowedByRules(scope, line)) return accepted(call, 'by a rule');

    const prefix = coverable?.proposedExecpolicyAmendment ?? [];
    const offersRule = scope && fitsLine(prefix, line);
    const [once, ...others] = decisionSchema.options;
    const rule = { acceptWithExecpolicyAmendment: { execpolicy_amendment: prefix } };
    const shown = {
      ...params,
      environmentId: id,
      command: typeof command === 'string' ? TUI.command(id, command) : command,
      availableDecisions: [once, ...(offersRule ? [rule] : []), ...others],
    };
    let isRuleSaved = false;
    const answer = await this.#decide(
      thread,
      id,
      call,
      [[kind, host ?? [command, cwd], additionalPermissions]],
      async () => {
        const reply = await ask(shown);
        if (!offersRule || !ruleAnswerSchema.safeParse(reply).success) return reply;
        await saveCommandRule(scope, prefix);
        isRuleSaved = true;
        return { decision: 'accept' };
      },
    );
    return isRuleSaved ? accepted(call, 'with a new rule') : answer;
  }

  #scopeOf(id: string): RuleScope | undefined {
    if (id === LOCAL.id) return { agent: 'codex', target: LOCAL, identity: '' };
    const remote = this.remotes.find(id);
    return remote?.connection && { agent: 'codex', target: remote.target, identity: remote.connection.open.identity };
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
    const answer = known
      ? 'acceptForSession'
      : (answerSchema.safeParse(await thread.whileAsking(ask())).data?.decision ?? 'decline');
    if (answer === 'acceptForSession') for (const key of keys) this.#remembered.add(key);

    if (answer === 'accept') return accepted(call, 'once');
    if (answer === 'acceptForSession') return accepted(call, known ? 'earlier' : 'for the session');
    if (call) Object.assign(call, { approved: false, decision: 'declined' });
    return { decision: answer };
  }
}

const RETRY_REASON = 'command failed; retry without sandbox?';

function accepted(call: Call | undefined, how: string) {
  if (call) Object.assign(call, { approved: true, decision: `approved ${how}` });
  return { decision: 'accept' };
}
