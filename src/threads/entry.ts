import pLimit from 'p-limit';
import { EnvhopError, hasCode } from '../base/error.ts';
import { visibleLine } from '../base/visible.ts';
import { patternOf } from '../hops/pattern.ts';
import { isLocal, type Target } from '../hops/target.ts';
import type { Machine, OpenMachine } from '../machine/machine.ts';
import type { Machines } from '../machine/machines.ts';
import { record } from '../policy/audit.ts';
import { type Answer, type Consent, DECISIONS } from '../policy/consent.ts';
import { saveGrants } from '../policy/grants.ts';
import { declined, denied, notGranted } from '../policy/refusals.ts';
import type { Agent, Ask } from './agent.ts';
import type { TargetDefaults } from './commands/target-defaults.ts';
import { refuseEndedLease, whyLeaseIsOver } from './leases/ended.ts';
import { isReplaced } from './place.ts';
import type { Thread } from './thread.ts';

/** Throws unless a target may be used. Resolves with true if the permission is for this one time. */
export type Permit = () => Promise<boolean>;

export interface PermitOptions {
  readonly ask?: Ask;
  /** Says what will be sent there. It is called only if the person has to be asked. */
  readonly describe?: () => Promise<string>;
}

/** The entry check. No agent reaches a target but through it. */
export class Entry<T extends Thread = Thread> {
  /** One round of questions at a time, since its answers may settle those that wait. */
  readonly #oneAtATime = pLimit(1);

  constructor(
    private readonly agent: Agent<T>,
    private readonly consent: Consent,
    private readonly machines: Machines,
    private readonly defaults: TargetDefaults,
  ) {}

  /** A `Permit` for several targets, which asks at once about all that have no grant. `local` needs one too. */
  async permit(thread: T, targets: readonly Target[], call: PermitOptions = {}): Promise<boolean> {
    const wanted = [...new Map(targets.map((target) => [target.id, target])).values()];
    const findUnasked = () => wanted.filter((target) => !this.mayUse(thread, target));
    const [first] = findUnasked();
    if (!first) return false;
    const ask = this.agent.askFor ? this.agent.askFor(thread) : call.ask;
    if (!ask) throw notGranted(first, this.consent.lapse(first));
    if (this.agent.askToEnter) return this.#askEach(thread, wanted, await call.describe?.());
    return this.#oneAtATime(async () => {
      const unasked = findUnasked();
      const sent = unasked.length > 0 ? await call.describe?.() : undefined;
      const answers = await ask(unasked.map((target) => this.#question(thread, target, sent)));
      for (const [index, target] of unasked.entries()) await this.#applyAnswer(thread, target, answers[index]);
      return answers.includes('once');
    });
  }

  /**
   * For a client that answers by sending a call again: puts the questions about all these targets to it at once. No
   * answer is applied here. Each target's own `permit` finds its answer in the call that comes back.
   */
  async askAhead(thread: T, targets: readonly Target[], ask: Ask | undefined): Promise<void> {
    if (!ask || this.agent.askFor) return;
    const unasked = targets.filter((target) => this.consent.use(target) !== 'denied' && !this.mayUse(thread, target));
    await ask(unasked.map((target) => this.#question(thread, target, undefined)));
  }

  /** Opens a target for a switch. `permit` runs before anything connects, and again if the name has changed its meaning. */
  async open(
    thread: T,
    target: Target,
    permit: Permit,
  ): Promise<{ machine: Machine; open: OpenMachine; once: boolean }> {
    refuseEndedLease(thread.placeIn(target));
    let once = await permit();
    const machine = this.machines.to(target);
    const open = await this.#open(thread, machine);
    // That yes was for the one that is gone.
    const lapsed = !once && thread.allowedOnce && thread.isIn(target) && isReplaced(thread.place, open.identity);
    if (lapsed) thread.allowedOnce = false;
    const changed = await this.consent.notice(target, open);
    if (!once && (changed || lapsed)) once = await this.#permitAgain(target, open, permit);
    return { machine, open, once };
  }

  /** Returns where one call of the thread runs in a target, which need not be its own. */
  async reach(thread: T, target: Target, permit: Permit): Promise<{ machine: Machine; cwd: string; home: string }> {
    const isOwn = thread.isIn(target);
    try {
      const reached = await this.#reach(thread, target, permit);
      if (isOwn && thread.isIn(target)) Object.assign(thread, { machine: reached.machine, problem: undefined });
      return reached;
    } catch (error) {
      // An outage shows by itself, and only for as long as it lasts.
      if (isOwn && thread.isIn(target) && !isLocal(target) && error instanceof EnvhopError)
        thread.problem = this.agent.isReconnecting?.(target) ? undefined : error.message;
      throw error;
    }
  }

  /** For what envhop does by itself in a place of the thread's. It asks nobody, and starts nothing there. */
  async reachUnasked(thread: T, target: Target): Promise<Machine> {
    const requirePermission = () => {
      if (!this.mayUse(thread, target)) throw notGranted(target, this.consent.lapse(target));
    };
    refuseEndedLease(thread.placeIn(target));
    requirePermission();
    const machine = this.machines.to(target);
    const open = await this.#open(thread, machine);
    await this.consent.notice(target, open);
    const place = thread.placeIn(target);
    if (place && isReplaced(place, open.identity)) throw replaced(target);
    requirePermission();
    return machine;
  }

  /** Throws unless the thread may still work where it is. The agent's own tools need no grant for `local`. */
  async check(thread: T): Promise<void> {
    const { target } = thread.place;
    if (!isLocal(target)) await this.reach(thread, target, () => this.permit(thread, [target]));
  }

  /** Whether nobody would have to be asked. Throws if the target is denied. */
  mayUse(thread: T, target: Target): boolean {
    const state = this.consent.use(target);
    if (state === 'denied') throw denied(target);
    return state === 'allowed' || (thread.allowedOnce && thread.isIn(target));
  }

  isGranted(target: Target): boolean {
    return this.consent.use(target) === 'allowed';
  }

  refuseDenied(target: Target): void {
    if (this.consent.use(target) === 'denied') throw denied(target);
  }

  async #askEach(thread: T, targets: readonly Target[], sent: string | undefined): Promise<boolean> {
    let once = false;
    for (const target of targets) {
      const isSettled = () => this.mayUse(thread, target);
      if (isSettled()) continue;
      const text = this.#question(thread, target, sent);
      const answer = await this.agent.askToEnter?.(thread, { text, target, isSettled });
      if (answer || !isSettled()) await this.#applyAnswer(thread, target, answer ?? 'no');
      once ||= answer === 'once';
    }
    return once;
  }

  async #reach(thread: T, target: Target, permit: Permit) {
    const { place } = thread;
    const isOwn = thread.isIn(target);
    refuseEndedLease(thread.placeIn(target));
    const once = await permit();
    const connection = await this.agent.connectionTo?.(target);
    const machine = this.machines.to(target);
    const open = connection ?? (await this.#open(thread, machine));
    const { identity, facts } = open;
    const changed = await this.consent.notice(target, open);
    if (isOwn && isReplaced(place, identity)) throw replaced(target);
    if (changed && !once) await this.#permitAgain(target, open, permit);

    machine.recoverChanges();
    const known = thread.placeIn(target);
    // A thread that was started in a target learns only now what that is.
    const first = () =>
      isOwn ? this.defaults.folderAt(machine, facts.cwd, place.cwd) : this.defaults.firstFolder(machine, facts.cwd);
    const cwd = known && !isReplaced(known, identity) ? known.cwd : await first();
    const isNews = isOwn && (cwd !== place.cwd || identity !== place.identity);
    if (isNews && thread.place === place) await thread.setPlace({ ...place, cwd, identity });
    if (!isLocal(target)) await this.agent.connect?.(thread, target);
    const unreadableFiles = () => this.agent.unreadableFiles?.(thread, target, facts.home);
    return { machine, cwd, home: facts.home, unreadableFiles };
  }

  #open(thread: T, machine: Machine): Promise<OpenMachine> {
    return machine.open().catch(async (error: unknown) => {
      // If a hop on the way is down, its engine cannot be asked either.
      const wasRefused = hasCode(error, 'hop-refused', 'not-found');
      throw (wasRefused && (await whyLeaseIsOver(thread.placeIn(machine.target), this.machines))) || error;
    });
  }

  async #permitAgain(target: Target, open: OpenMachine, permit: Permit): Promise<boolean> {
    const once = await permit();
    // Pins a grant that the person has just saved.
    await this.consent.notice(target, open);
    return once;
  }

  #question(thread: T, target: Target, sent: string | undefined): string {
    const project = thread.placeIn(target)?.workspace?.project;
    const synced = project && `The project ${visibleLine(project)} is synced with its copy there.`;
    return [this.consent.lapse(target), this.agent.entryQuestion(thread, target), sent ?? synced]
      .filter(Boolean)
      .join(' ');
  }

  /** Logs the answer, keeps it for as long as the person said, and throws unless it is a yes. */
  async #applyAnswer(thread: T, target: Target, answer: Answer | undefined): Promise<void> {
    if (!answer) throw notGranted(target);
    record({ thread: thread.id, target: target.id, action: 'grant', decision: DECISIONS[answer] });
    if (answer === 'no') throw this.agent.declinedEntry?.(target) ?? declined(`entering ${target.id}`);
    if (answer === 'once' && thread.isIn(target)) thread.allowedOnce = true;
    if (answer === 'session') this.consent.rememberForThisRun(target, 'allow');
    if (answer === 'always') await saveGrants([patternOf(target)], 'allow');
  }
}

const replaced = ({ id }: Target): EnvhopError =>
  new EnvhopError(
    'replaced',
    `${id} was recreated or replaced since you entered it, so its files may be gone. Call env_switch to enter the new one.`,
  );
