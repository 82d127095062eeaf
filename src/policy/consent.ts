import { matches, type Pattern, patternOf } from '../hops/pattern.ts';
import { binds, type Pin } from '../hops/pin.ts';
import { isLocal, parentOf, type Target } from '../hops/target.ts';
import { record } from './audit.ts';
import { denies, type Grant, readGrants, saveGrants, updateGrants } from './grants.ts';

export interface ConsentFlags {
  readonly allow: readonly Pattern[];
  readonly unconfined: readonly Pattern[];
  readonly create?: readonly Pattern[];
}

/** What a target's id stood for when its link opened. */
export interface ResolvedIdentity {
  readonly identity: string;
  readonly pins: readonly Pin[];
}

/** A lease that an agent has created, and that a grant to create is enough for. */
export interface AgentsLease {
  /** It is a container that has none of the host's files. */
  readonly isIsolated: boolean;
}

export type Permission = 'allow' | 'unconfined' | 'create';
export type GrantState = 'allowed' | 'denied' | 'unasked';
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
  readonly #answers = new Map<string, Set<Permission>>();
  readonly #resolved = new Map<string, ResolvedIdentity>();
  /** The targets and patterns that are accepted as unconfined once it turns out that no sandbox can start there. */
  readonly #ifNoSandbox = new Map<Pattern, 'session' | 'always'>();
  #flags: Grant[];

  constructor(
    flags: ConsentFlags,
    private readonly findLease?: (target: Target) => AgentsLease | undefined,
  ) {
    this.#flags = (['allow', 'unconfined', 'create'] as const).flatMap((effect) =>
      (flags[effect] ?? []).map((pattern) => ({ pattern, effect })),
    );
  }

  /** Whether a thread may switch there. Going back to `local` is always free. */
  entry(target: Target): GrantState {
    return isLocal(target) ? 'allowed' : this.use(target);
  }

  /**
   * Whether an agent may run envhop's own tools there, which in `local` would bypass its client's prompts.
   * The file is read each time, so that a change takes effect in a running conversation.
   */
  use(target: Target, pins = this.#pinsOf(target)): GrantState {
    const saved = readGrants();
    if (saved.some((grant) => denies(grant, target.id))) return 'denied';
    return this.#covers(target, 'allow', saved, pins) || this.#grantedLease(target, pins) ? 'allowed' : 'unasked';
  }

  /** Whether an agent may create a lease in a target. No permission to enter that target gives this one. */
  creation(target: Target, pins = this.#pinsOf(target)): GrantState {
    const saved = readGrants();
    if (saved.some((grant) => denies(grant, target.id))) return 'denied';
    return this.#covers(target, 'create', saved, pins) ? 'allowed' : 'unasked';
  }

  acceptsUnconfined(target: Target): boolean {
    const pins = this.#pinsOf(target);
    return (
      this.#covers(target, 'unconfined', readGrants(), pins) || Boolean(this.#grantedLease(target, pins)?.isIsolated)
    );
  }

  rememberForThisRun(target: Target, permission: Permission): void {
    this.#answers.set(target.id, new Set(this.#answers.get(target.id)).add(permission));
  }

  /** Allows a host and the containers that match, as `--allow` would. The host itself keeps its sandbox. */
  allowHostForThisRun(host: Target, containers: readonly Pattern[], ifNoSandbox: boolean): void {
    for (const pattern of [...(isLocal(host) ? [] : [patternOf(host)]), ...containers]) {
      this.#flags.push({ pattern, effect: 'allow' });
      record({ target: pattern, action: 'grant', decision: DECISIONS.session });
    }
    if (ifNoSandbox) for (const pattern of containers) this.#ifNoSandbox.set(pattern, 'session');
  }

  acceptIfNoSandbox(target: Target, lasts: 'session' | 'always'): void {
    this.#ifNoSandbox.set(patternOf(target), lasts);
  }

  /** Learns that no sandbox can start in a target, which puts an answer for that case into effect. */
  async noticeNoSandbox(target: Target): Promise<void> {
    const own = this.#ifNoSandbox.get(patternOf(target));
    this.#ifNoSandbox.delete(patternOf(target));
    if (own === 'always') await saveGrants([patternOf(target)], 'unconfined');
    else if (own || [...this.#ifNoSandbox.keys()].some((pattern) => matches(pattern, target.id)))
      this.rememberForThisRun(target, 'unconfined');
  }

  /**
   * Learns what the id means now, and pins the grants that meet that name for the first time.
   * Returns true if an earlier permission may not hold for it, so that the grant has to be checked again.
   */
  async notice(target: Target, { identity, pins }: ResolvedIdentity): Promise<boolean> {
    const replaced = (this.#resolved.get(target.id)?.identity ?? identity) !== identity;
    this.#resolved.set(target.id, { identity, pins });
    if (replaced) {
      this.#answers.delete(target.id);
      this.#ifNoSandbox.delete(patternOf(target));
    }
    if (pins.length === 0) return replaced;
    const pin = (grants: Grant[]) => grants.map((grant) => pinned(grant, target, pins));
    this.#flags = pin(this.#flags);
    if (readGrants().some((grant) => pinned(grant, target, pins) !== grant)) await updateGrants(pin);
    return replaced || this.lapse(target) !== undefined;
  }

  /** Says why a grant that matches the target does not hold for it, if there is such a grant. */
  lapse(target: Target, permission: Permission = 'allow'): string | undefined {
    for (const grant of this.#matching(target, permission, readGrants())) {
      const pin = brokenPin(grant, this.#pinsOf(target));
      if (pin)
        return `When ${grant.pattern} was allowed, ${pin.name} was ${grant.pins?.[pin.name]}; now it is ${pin.meaning}.`;
    }
    return undefined;
  }

  /** What the id meant when its link last opened, if it has. */
  identityOf({ id }: Target): string | undefined {
    return this.#resolved.get(id)?.identity;
  }

  #pinsOf({ id }: Target): readonly Pin[] {
    return this.#resolved.get(id)?.pins ?? [];
  }

  /** The lease that the target is, if the permission to create in its host holds now. */
  #grantedLease(target: Target, pins: readonly Pin[]): AgentsLease | undefined {
    if (isLocal(target)) return undefined;
    const host = parentOf(target);
    const state = this.creation(host, pins.length > 0 ? pins : undefined);
    return state === 'allowed' ? this.findLease?.(target) : undefined;
  }

  #covers(target: Target, permission: Permission, saved: readonly Grant[], pins: readonly Pin[]): boolean {
    const answered = this.#answers.get(target.id)?.has(permission) && this.#pinsOf(target).every(isAmong(pins));
    return answered || this.#matching(target, permission, saved).some((grant) => !brokenPin(grant, pins));
  }

  /** A saved `unconfined` allows entry too, and the flag does not. */
  #matching({ id }: Target, permission: Permission, saved: readonly Grant[]): Grant[] {
    const giving = [
      ...this.#flags.filter(({ effect }) => effect === permission),
      ...saved.filter(({ effect }) => effect === permission || (effect === 'unconfined' && permission === 'allow')),
    ];
    return giving.filter(({ pattern }) => matches(pattern, id));
  }
}

const isAmong = (pins: readonly Pin[]) => (pin: Pin) => pins.some(({ meaning }) => meaning === pin.meaning);

const brokenPin = (grant: Grant, pins: readonly Pin[]): Pin | undefined =>
  pins.find(({ name, meaning }) => (grant.pins?.[name] ?? meaning) !== meaning);

/** Returns the same grant if it has nothing to learn. */
function pinned(grant: Grant, { id }: Target, pins: readonly Pin[]): Grant {
  if (grant.effect === 'deny' || !matches(grant.pattern, id) || brokenPin(grant, pins)) return grant;
  const fresh = pins.filter((pin) => binds(pin, grant.pattern) && grant.pins?.[pin.name] === undefined);
  if (fresh.length === 0) return grant;
  return { ...grant, pins: { ...grant.pins, ...Object.fromEntries(fresh.map((pin) => [pin.name, pin.meaning])) } };
}
