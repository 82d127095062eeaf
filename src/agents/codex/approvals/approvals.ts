// Codex saves "don't ask again" by a command's first words, for good and for every target. And its memory for a session
// goes by a target's id, which may come to mean another container. So envhop keeps both, and Codex neither.

import * as z from 'zod';
import { visibleLine } from '../../../base/visible.ts';
import { LOCAL, type Target } from '../../../hops/target.ts';
import type { Remotes } from '../bridge/remotes.ts';
import { prefixed, TUI } from '../labels/styles.ts';
import { APP_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { Progress } from '../proxy/progress.ts';
import type { Call, CodexThread } from '../threads/thread.ts';
import { RuleCheck } from './rules.ts';
import { shellLineOf } from './shell-line.ts';
import { showDiff } from './shown-diff.ts';

type Ask = (params: Json) => Promise<unknown>;

/** Whose call a question is about, and the id of the target where it would run. */
interface Question {
  readonly thread: CodexThread;
  readonly id: string;
  readonly call: Call | undefined;
}

type Decision = z.infer<typeof decisionSchema> | 'newRule';

/** Each yes, as the audit log words it. */
const APPROVED = { accept: 'once', acceptForSession: 'for the session', newRule: 'with a new rule' };

const RETRY_REASON = 'command failed; retry without sandbox?';

const decisionSchema = z.enum(['accept', 'acceptForSession', 'decline', 'cancel']);
const answerSchema = z.object({ decision: decisionSchema });
const ruleAnswerSchema = z.object({ decision: z.object({ acceptWithExecpolicyAmendment: z.object({}) }) });

/** A command that a rule could cover. Codex proposes none where one of the user's own rules says to ask. */
export const coverableSchema = z.object({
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
    const isRetry = params.reason === RETRY_REASON;
    const given = isRetry ? "Codex's sandbox did not allow this, so it would be done outside." : params.reason;
    const reason = [given, warning].filter(Boolean).join(' ');
    const question = { thread, id, call };

    if (method === APP_SERVER.itemCommandExecutionRequestApproval)
      return this.#aboutCommand(question, { ...params, reason }, ask);
    const description = prefixed(id, reason || 'Your answer holds for this target alone.');
    if (method !== APP_SERVER.itemFileChangeRequestApproval)
      return thread.whileAsking(ask({ ...params, reason: description }));
    // After a refused write Codex offers to retry without the sandbox, which the person has just declined.
    if (call?.declined) return Promise.resolve({ decision: 'decline' });
    return this.#decide(question, call?.paths ?? [], () => {
      if (call) showDiff(call, this.progress);
      return ask({ ...params, reason: description }).then(decisionIn);
    });
  }

  #aboutCommand(question: Question, params: Json, ask: Ask): Promise<unknown> {
    const { id, call } = question;
    const { kind, command, cwd, networkApprovalContext: host, additionalPermissions } = params;
    const coverable = coverableSchema.safeParse(params).data;
    const rules = coverable && this.#rulesFor(question, coverable.command);
    if (rules?.isAllowed) return Promise.resolve(accepted(call, 'by a rule'));

    const prefix = rules?.offer(coverable?.proposedExecpolicyAmendment);
    const [once, ...others] = decisionSchema.options;
    const withRule = prefix ? [{ acceptWithExecpolicyAmendment: { execpolicy_amendment: prefix } }] : [];
    const setup = this.#setupOf(question);
    const reason = [params.reason, setup && `It runs after Codex's setup \`${visibleLine(setup, 200)}\`.`];
    const shown = {
      ...params,
      environmentId: id,
      reason: TUI.text(reason.filter(Boolean).join(' ')) || null,
      command: typeof command === 'string' ? TUI.command(id, command) : command,
      availableDecisions: [once, ...withRule, ...others],
    };
    const subject = [kind, host ?? [command, cwd, setup], additionalPermissions, call?.isConfined ?? false];
    return this.#decide(question, [subject], async () => {
      const reply = await ask(shown);
      if (!prefix || !ruleAnswerSchema.safeParse(reply).success) return decisionIn(reply);
      await rules?.save(prefix, this.progress);
      return 'newRule';
    });
  }

  #placeOf(id: string): { target: Target; identity: string } | undefined {
    if (id === LOCAL.id) return { target: LOCAL, identity: '' };
    const remote = this.remotes.find(id);
    return remote?.connection && { target: remote.target, identity: remote.connection.open.identity };
  }

  #setupOf({ thread, id }: Question): string | undefined {
    const place = this.#placeOf(id);
    return place && thread.placeIn(place.target)?.setup?.text;
  }

  #rulesFor({ thread, id }: Question, command: string): RuleCheck | undefined {
    const [place, line] = [this.#placeOf(id), shellLineOf(command)];
    return place && line ? new RuleCheck(thread, place, line) : undefined;
  }

  async #decide({ thread, id, call }: Question, subjects: readonly unknown[], ask: () => Promise<Decision>) {
    const place = [thread.root.id, id, this.#placeOf(id)?.identity];
    const keys = subjects.map((subject) => JSON.stringify([place, subject]));
    if (keys.length > 0 && keys.every((key) => this.#remembered.has(key))) return accepted(call, 'earlier');

    const decision = await thread.whileAsking(ask());
    if (decision === 'acceptForSession') for (const key of keys) this.#remembered.add(key);
    if (decision !== 'decline' && decision !== 'cancel') return accepted(call, APPROVED[decision]);
    if (call) Object.assign(call, { approved: false, decision: 'declined' });
    return { decision };
  }
}

const decisionIn = (reply: unknown): Decision => answerSchema.safeParse(reply).data?.decision ?? 'decline';

function accepted(call: Call | undefined, how: string) {
  if (call) Object.assign(call, { approved: true, decision: `approved ${how}` });
  return { decision: 'accept' };
}
