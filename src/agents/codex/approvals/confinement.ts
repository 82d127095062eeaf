import { EnvhopError } from '../../../base/error.ts';
import { patternOf } from '../../../hops/pattern.ts';
import type { Target } from '../../../hops/target.ts';
import { type Answer, type Consent, DECISIONS } from '../../../policy/consent.ts';
import { saveGrants } from '../../../policy/grants.ts';
import { declined } from '../../../policy/refusals.ts';
import type { Sandbox } from '../bridge/sandbox.ts';
import type { Dialogs } from '../proxy/dialogs.ts';
import { type Call, type CodexThread, isSandboxed } from '../threads/thread.ts';

export interface UnconfinedAction {
  readonly call: Call;
  /** Such as "run `make`". */
  readonly action: string;
  readonly sandbox: Sandbox;
  /** Why the sandbox cannot run. */
  readonly problem: string;
}

/** Decides what may happen in a target with no sandbox around it. */
export class Confinement {
  constructor(
    private readonly consent: Consent,
    private readonly dialogs: Dialogs,
  ) {}

  /** Codex drops the reason for a refused write, so a patch that cannot succeed is refused before it starts. */
  refuseUnconfinedPatch(thread: CodexThread, problem: string | undefined): void {
    if (!problem || !isSandboxed(thread) || this.dialogs.canApprove(thread)) return;
    const { target } = thread.place;
    const readOnly = thread.conversation.sandbox === 'readOnly';
    if (readOnly || !this.consent.acceptsUnconfined(target)) throw nobodyToAsk(target, problem, readOnly);
  }

  /** Resolves if the action may go ahead where the sandbox cannot run. */
  async permit({ call, action, sandbox, problem }: UnconfinedAction): Promise<void> {
    const { target, thread } = call;
    // A patch is many writes, and one answer covers them.
    const accepted = () => call.approved || (!sandbox.readOnly && this.consent.acceptsUnconfined(target));
    if (!accepted()) this.#requireSomebody(call, nobodyToAsk(target, problem, sandbox.readOnly));
    const lasting = sandbox.readOnly ? 'This conversation is read-only.' : LASTING_ANSWERS;
    const question = `Codex's sandbox cannot run in ${target.id} (${problem}).\nLet ${thread.title} ${action} there, unconfined?\n${lasting}`;
    if (!accepted()) {
      await this.dialogs.oneAtATime(async () => {
        if (accepted()) return;
        const answer = await this.#ask(call, question, !sandbox.readOnly);
        if (answer === 'session') this.consent.rememberForThisRun(target, 'unconfined');
        if (answer === 'always') await saveGrants([patternOf(target)], 'unconfined');
      });
    }
    call.decision ??= 'accepted as unconfined';
  }

  /**
   * Resolves if a command that Codex sent with no sandbox may run. Unless somebody approved it, it got there by a
   * saved rule, which knows nothing of targets.
   */
  async permitExempt(call: Call, action: string, problem: string | undefined): Promise<void> {
    const { target, thread } = call;
    if (call.approved || !isSandboxed(thread)) return;
    const { sandbox, approvalPolicy } = thread.conversation;
    const ruleAddsNothing = problem && sandbox !== 'readOnly' && approvalPolicy !== 'untrusted';
    if (ruleAddsNothing && this.consent.acceptsUnconfined(target)) return;
    const cause = `A saved Codex rule lets this command leave the sandbox, but rules do not apply in ${target.id}`;
    this.#requireSomebody(call, new EnvhopError('refused', `Refused: ${cause}, and nobody can be asked.`));
    const question = `${cause}.\nLet ${thread.title} ${action} there, unconfined?`;
    await this.dialogs.oneAtATime(() => this.#ask(call, question, false));
  }

  #requireSomebody(call: Call, refusal: EnvhopError): void {
    if (this.dialogs.canApprove(call.thread)) return;
    call.decision = 'refused';
    throw refusal;
  }

  async #ask(call: Call, question: string, offerLasting: boolean): Promise<Answer> {
    const answer = call.declined ? 'no' : await this.dialogs.ask(call.thread, question, offerLasting);
    Object.assign(call, { declined: answer === 'no', approved: answer !== 'no', decision: DECISIONS[answer] });
    if (answer === 'no') throw declined(`this running unconfined in ${call.target.id}`);
    return answer;
  }
}

const LASTING_ANSWERS = 'Allowing it for the session or always covers every command and edit there.';

function nobodyToAsk({ id }: Target, problem: string, readOnly: boolean): EnvhopError {
  const advice = readOnly
    ? 'This conversation is read-only, which nothing can enforce there.'
    : `The person can accept that with \`envhop allow --unconfined '${id}'\`, or by starting with --unconfined '${id}'.`;
  return new EnvhopError(
    'refused',
    `Refused: Codex's sandbox cannot run in ${id} (${problem}), and nobody can be asked. ${advice}`,
  );
}
