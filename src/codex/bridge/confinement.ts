import { EnvhopError } from '../../config/error.ts';
import type { Consent } from '../../policy/consent.ts';
import { saveGrants } from '../../policy/grants.ts';
import { declined } from '../../policy/refusals.ts';
import { patternOf } from '../../target/pattern.ts';
import type { Target } from '../../target/target.ts';
import type { Dialogs } from '../proxy/dialogs.ts';
import { type Call, isSandboxed, type Thread } from '../threads/thread.ts';
import type { Sandbox } from './sandbox.ts';

export interface UnconfinedAction {
  readonly call: Call;
  /** Such as "run `make`". */
  readonly action: string;
  readonly sandbox: Sandbox;
  /** Why the sandbox cannot run. */
  readonly problem: string;
}

/** Decides what may happen in a target where Codex's sandbox cannot run. */
export class Confinement {
  constructor(
    private readonly consent: Consent,
    private readonly dialogs: Dialogs,
  ) {}

  /** Codex drops the reason for a refused write, so a patch that cannot succeed is refused before it starts. */
  refuseHopelessPatch(thread: Thread, problem: string | undefined): void {
    if (!problem || !isSandboxed(thread) || this.dialogs.canApprove(thread)) return;
    const { target } = thread.place;
    const readOnly = thread.conversation.sandbox === 'readOnly';
    if (readOnly || !this.consent.acceptsUnconfined(target)) throw nobodyToAsk(target, problem, readOnly);
  }

  /** Resolves if the action may go ahead with no sandbox. */
  async permit(target: Target, request: UnconfinedAction): Promise<void> {
    const { call, action, sandbox, problem } = request;
    // A patch is many writes, and one answer covers them.
    const accepted = () => call.unconfined || (!sandbox.readOnly && this.consent.acceptsUnconfined(target));
    if (accepted()) return;
    if (!this.dialogs.canApprove(call.thread)) throw nobodyToAsk(target, problem, sandbox.readOnly);

    await this.dialogs.inTurn(async () => {
      if (accepted()) return;
      const lasting = sandbox.readOnly ? 'This conversation is read-only.' : LASTING_ANSWERS;
      const message = `Codex's sandbox cannot run in ${target.id} (${problem}).\nLet ${call.thread.title} ${action} there, unconfined?\n${lasting}`;
      const answer = call.declined ? 'no' : await this.dialogs.ask(call.thread, message, !sandbox.readOnly);
      call.declined = answer === 'no';
      if (call.declined) throw declined(`this running unconfined in ${target.id}`);
      call.unconfined = true;
      if (answer === 'session') this.consent.rememberForThisRun(target, 'unconfined');
      if (answer === 'always') await saveGrants([patternOf(target)], 'unconfined');
    });
  }
}

const LASTING_ANSWERS = 'Allowing it for the session or always covers every command and edit there.';

function nobodyToAsk({ id }: Target, problem: string, readOnly: boolean): EnvhopError {
  const advice = readOnly
    ? 'This conversation is read-only, which nothing can enforce there.'
    : `The person can accept that with \`envhop allow --unconfined '${id}'\`, or by starting with --unconfined '${id}'.`;
  return new EnvhopError(
    `Refused: Codex's sandbox cannot run in ${id} (${problem}), and nobody can be asked. ${advice}`,
  );
}
