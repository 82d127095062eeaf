import { matches, type Pattern } from '../target/pattern.ts';
import { isLocal, type Target } from '../target/target.ts';
import { denies, type Grant, readGrants } from './grants.ts';

export interface ConsentFlags {
  readonly allow: readonly Pattern[];
  readonly unconfined: readonly Pattern[];
}

export type Leave = 'allow' | 'unconfined';
export type Standing = 'allowed' | 'denied' | 'unasked';
export type Answer = 'once' | 'session' | 'always' | 'no';

/** Each answer, as the audit log words it. */
export const DECISIONS: Record<Answer, string> = {
  once: 'approved once',
  session: 'approved for the session',
  always: 'approved always',
  no: 'declined',
};

/** What the person has agreed to: in the grants file, on this command line, and in this run's dialogs. */
export class Consent {
  readonly #answers = new Map<string, Set<Leave>>();
  readonly #identities = new Map<string, string>();

  constructor(private readonly flags: ConsentFlags) {}

  /** Whether a thread may switch there. Going back to `local` is always free. */
  entry(target: Target): Standing {
    return isLocal(target) ? 'allowed' : this.use(target);
  }

  /**
   * Whether an agent may run envhop's own tools there, which in `local` would bypass its client's prompts.
   * The file is read each time, so that a change takes effect in a running conversation.
   */
  use(target: Target): Standing {
    const saved = readGrants();
    if (saved.some((grant) => denies(grant, target.id))) return 'denied';
    const granting = saved.filter((grant) => grant.effect !== 'deny');
    return this.#covers(target, 'allow', granting) ? 'allowed' : 'unasked';
  }

  acceptsUnconfined(target: Target): boolean {
    const accepting = readGrants().filter((grant) => grant.effect === 'unconfined');
    return this.#covers(target, 'unconfined', accepting);
  }

  rememberForThisRun(target: Target, leave: Leave): void {
    this.#answers.set(target.id, new Set(this.#answers.get(target.id)).add(leave));
  }

  /** Returns true if the id now means something else. This run's answers were about the old one, so they end. */
  noticeReplacement(target: Target, identity: string): boolean {
    const replaced = (this.#identities.get(target.id) ?? identity) !== identity;
    this.#identities.set(target.id, identity);
    if (replaced) this.#answers.delete(target.id);
    return replaced;
  }

  #covers(target: Target, leave: Leave, saved: readonly Grant[]): boolean {
    const patterns = [...this.flags[leave], ...saved.map((grant) => grant.pattern)];
    return this.#answers.get(target.id)?.has(leave) || patterns.some((pattern) => matches(pattern, target.id));
  }
}
