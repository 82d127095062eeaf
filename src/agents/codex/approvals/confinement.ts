import { EnvhopError } from '../../../base/error.ts';
import { quote } from '../../../base/quote.ts';
import { patternOf } from '../../../hops/pattern.ts';
import type { Target } from '../../../hops/target.ts';
import { type Answer, type Consent, DECISIONS } from '../../../policy/consent.ts';
import { saveGrants } from '../../../policy/grants.ts';
import { declined } from '../../../policy/refusals.ts';
import type { Sandbox } from '../bridge/sandbox.ts';
import type { Dialogs, Option, Question } from '../proxy/dialogs.ts';
import type { Progress } from '../proxy/progress.ts';
import { NO_SANDBOX } from '../runtime/shell/runtime.ts';
import { type Call, type CodexThread, isSandboxed } from '../threads/thread.ts';
import { hostAnswerFor, isContainer } from './containers.ts';
import { ALWAYS, FOR_SESSION } from './entering.ts';
import { RuleCheck, shownPrefix } from './rules.ts';
import { shellLineOf } from './shell-line.ts';
import { diffForQuestion } from './shown-diff.ts';

type Argv = readonly string[];
type Choice = Answer | 'host' | 'rule';

export interface UnconfinedAction {
  readonly call: Call;
  /** Such as "run `make`". */
  readonly action: string;
  /** For a command that a rule may cover: `SHELL -c LINE`. */
  readonly argv?: Argv;
  readonly sandbox: Sandbox;
  /** Why the sandbox cannot run. */
  readonly problem: string;
}

/** Decides what may happen in a target with no sandbox around it. */
export class Confinement {
  constructor(
    private readonly consent: Consent,
    private readonly dialogs: Dialogs,
    private readonly progress: Progress,
  ) {}

  /** Codex drops the reason for a refused write, so a patch that cannot succeed is refused before it starts. */
  refuseUnconfinedPatch(thread: CodexThread, problem: string | undefined): void {
    if (!problem || !isSandboxed(thread) || this.dialogs.canApprove(thread)) return;
    const { target } = thread.place;
    const readOnly = thread.conversation.sandbox === 'readOnly';
    if (readOnly || !this.consent.acceptsUnconfined(target)) throw nobodyToAsk(target, problem, readOnly);
  }

  /** Resolves if the action may go ahead where the sandbox cannot run. */
  async permit({ call, action, argv, sandbox, problem }: UnconfinedAction): Promise<void> {
    const { target, thread } = call;
    // A patch is many writes, and one answer covers them.
    const accepted = () => call.approved || (!sandbox.readOnly && this.consent.acceptsUnconfined(target));
    if (call.declined) noteAnswer(call, 'no');
    if (!accepted() && !this.#passesByRule(call, argv)) {
      this.#requireSomebody(call, nobodyToAsk(target, problem, sandbox.readOnly));
      const wide = hostAnswerFor(target);
      const mode = sandbox.readOnly ? ' So nothing there keeps this conversation read-only.' : '';
      const lines = [whyUnconfined(target, problem) + mode, `Let ${thread.title} ${action} there, unconfined?`];
      const text = [...lines, ...diffForQuestion(call, this.progress)].join('\n');
      const options = sandbox.readOnly ? [ONCE] : [ALL_FOR_SESSION, ...(wide ? [wide.option] : []), ONCE, ALL_ALWAYS];
      const answer = await this.#ask(call, argv, { text, options, isSettled: accepted });
      if (answer === 'host' && wide) this.consent.allowHostForThisRun(wide.host, wide.containers, true);
      if (answer === 'session' || answer === 'host') this.consent.rememberForThisRun(target, 'unconfined');
      if (answer === 'always') await saveGrants([patternOf(target)], 'unconfined');
    }
    call.decision ??= 'accepted as unconfined';
  }

  /**
   * Resolves if a command that Codex sent with no sandbox may run. Unless somebody approved it, it got there by a
   * saved rule, which knows nothing of targets.
   */
  async permitExempt(call: Call, action: string, problem: string | undefined, argv?: Argv): Promise<void> {
    const { target, thread } = call;
    if (call.approved || !isSandboxed(thread)) return;
    const { sandbox, approvalPolicy } = thread.conversation;
    const ruleAddsNothing = problem && sandbox !== 'readOnly' && approvalPolicy !== 'untrusted';
    if ((ruleAddsNothing && this.consent.acceptsUnconfined(target)) || this.#passesByRule(call, argv)) return;
    const cause = `A saved Codex rule lets this command leave the sandbox, but rules do not apply in ${target.id}`;
    this.#requireSomebody(call, new EnvhopError('refused', `Refused: ${cause}, and nobody can be asked.`));
    const text = `${cause}.\nLet ${thread.title} ${action} there, unconfined?`;
    await this.#ask(call, argv, { text, options: [ONCE] });
  }

  /** Throws unless the answer is a yes, or is no longer needed. For a command, it also offers a rule. */
  async #ask(call: Call, argv: Argv | undefined, question: Question<Choice>): Promise<Choice | undefined> {
    const rules = this.#rulesFor(call, argv);
    const prefix = rules?.offer();
    const detail = prefix && `For commands there that start with ${shownPrefix(prefix)}`;
    const withRule = detail ? [{ value: 'rule', label: "Don't ask again", detail } as const] : [];
    const answer = await this.dialogs.choose(call.thread, { ...question, options: [...question.options, ...withRule] });
    if (answer === 'rule' && prefix) {
      await rules?.save(prefix, this.progress);
      Object.assign(call, { approved: true, decision: 'approved with a new rule' });
    } else if (answer !== 'rule' && (answer || !question.isSettled?.()))
      noteAnswer(call, answer === 'host' ? 'session' : answer);
    return answer;
  }

  #passesByRule(call: Call, argv: Argv | undefined): boolean {
    const isAllowed = this.#rulesFor(call, argv)?.isAllowed ?? false;
    if (isAllowed) call.decision = 'approved by a rule';
    return isAllowed;
  }

  #rulesFor({ thread, target }: Call, argv: Argv | undefined): RuleCheck | undefined {
    const [identity, line] = [this.consent.identityOf(target), argv && shellLineOf(quote(...argv))];
    return identity !== undefined && line ? new RuleCheck(thread, { target, identity }, line) : undefined;
  }

  #requireSomebody(call: Call, refusal: EnvhopError): void {
    if (this.dialogs.canApprove(call.thread)) return;
    call.decision = 'refused';
    throw refusal;
  }
}

const ONCE: Option<Choice> = { value: 'once', label: 'Allow', detail: 'Just this' };
const ALL_FOR_SESSION = { ...FOR_SESSION, detail: 'Everything in this target, until you quit' };
const ALL_ALWAYS = { ...ALWAYS, detail: 'Everything in this target, until revoked' };

/** Throws unless it is a yes. */
function noteAnswer(call: Call, answer: Answer = 'no'): void {
  Object.assign(call, { declined: answer === 'no', approved: answer !== 'no', decision: DECISIONS[answer] });
  if (answer === 'no') throw declined(`this running unconfined in ${call.target.id}`);
}

/** The sandbox's own error is for `env_status`, and says little to a person. */
function whyUnconfined(target: Target, problem: string): string {
  const cause = isContainer(target) ? 'as in most containers' : 'since that machine does not let it start';
  return `Codex's sandbox cannot run in ${target.id}, ${problem === NO_SANDBOX ? 'which uses the shell runtime' : cause}.`;
}

function nobodyToAsk({ id }: Target, problem: string, readOnly: boolean): EnvhopError {
  const advice = readOnly
    ? 'This conversation is read-only, which nothing can enforce there.'
    : `The person can accept that with \`envhop allow --unconfined '${id}'\`, or by starting with --unconfined '${id}'.`;
  return new EnvhopError(
    'refused',
    `Refused: Codex's sandbox cannot run in ${id} (${problem}), and nobody can be asked. ${advice}`,
  );
}
