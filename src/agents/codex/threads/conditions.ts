import { traceDropped } from '../../../base/trace.ts';
import { isLocal } from '../../../hops/target.ts';
import type { Consent } from '../../../policy/consent.ts';
import type { ThreadStatus } from '../../../threads/control-protocol.ts';
import type { Remotes } from '../bridge/remotes.ts';
import { type CodexThread, isSandboxed } from './thread.ts';

export interface Condition extends ThreadStatus {
  /** `accepted` and `unaccepted`: it cannot run there, and the person has or has not agreed to do without. */
  readonly sandbox: 'holds' | 'off' | 'accepted' | 'unaccepted';
}

/** How each thread stands in its target, for the status line, `env_status` and `envhop status` alike. */
export class Conditions {
  constructor(
    private readonly remotes: Remotes,
    private readonly consent: Consent,
  ) {}

  of(thread: CodexThread): Condition {
    const { target } = thread.place;
    const remote = this.remotes.find(target.id);
    const { connection, failure } = remote ?? {};
    const outage = connection?.reconnector.outage && `Lost the link to ${target.id}; envhop is reconnecting.`;
    const problem = outage ?? thread.problem ?? failure?.message;
    const link = isLocal(target) || (connection && !outage) ? 'up' : problem ? 'lost' : 'connecting';
    const sandbox = this.#sandboxOf(thread, connection?.sandboxProblem);
    const unconfined = sandbox === 'off' || sandbox === 'accepted';
    const runtime = connection?.runtime.kind;
    const activity = { working: Boolean(thread.turn), waiting: thread.isWaiting };
    return { ...thread.summary, runtime, link, problem, sandbox, unconfined, ...activity };
  }

  #sandboxOf(thread: CodexThread, problem: string | undefined): Condition['sandbox'] {
    if (!isSandboxed(thread)) return 'off';
    if (!problem) return 'holds';
    if (thread.conversation.sandbox === 'readOnly') return 'unaccepted';
    try {
      return this.consent.acceptsUnconfined(thread.place.target) ? 'accepted' : 'unaccepted';
    } catch (error) {
      traceDropped('reading the grants for a status', error);
      // The grants file is damaged, which the next call reports.
      return 'unaccepted';
    }
  }
}
