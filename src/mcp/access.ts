import { EnvhopError, messageOf } from '../base/error.ts';
import type { Target } from '../hops/target.ts';
import type { Machines } from '../machine/machines.ts';
import type { Answer, Consent } from '../policy/consent.ts';
import { applyEntryAnswer } from '../policy/entry-answer.ts';
import { denied, notGranted } from '../policy/refusals.ts';
import type { Spot } from '../tools/tool.ts';
import type { Thread } from './thread.ts';
import type { ToolCall } from './tool.ts';

/** Whoever can put a question to the person. */
export type Asker = Pick<ToolCall, 'ask'>;

/** Gets a thread the person's leave for targets, and the way into them. */
export class Access {
  constructor(
    private readonly consent: Consent,
    private readonly machines: Machines,
  ) {}

  /** Asks at once about all that have no grant. Returns true if the leave is for this one time. */
  async permit(thread: Thread, targets: readonly Target[], { ask }: Asker): Promise<boolean> {
    const wanted = new Map(targets.map((target) => [target.id, target]));
    const unasked = [...wanted.values()].filter((target) => !this.#mayUse(thread, target));
    const [first] = unasked;
    if (!first) return false;
    if (!ask) throw notGranted(first, this.consent.lapse(first));
    const questions = unasked.map((target) =>
      [this.consent.lapse(target), `Let the agent run commands and change files in ${target.id}?`]
        .filter(Boolean)
        .join(' '),
    );
    const answers = await ask(questions);
    for (const [index, target] of unasked.entries()) await this.#applyAnswer(thread, target, answers[index]);
    return answers.includes('once');
  }

  /** Opens a target, and nothing before there is leave. */
  async open(thread: Thread, target: Target, permit: () => Promise<boolean>) {
    let once = await permit();
    const machine = this.machines.to(target);
    const open = await machine.open();
    if ((await this.consent.notice(target, open)) && !once) {
      once = await permit();
      await this.consent.notice(target, open);
    }
    const { identity, facts } = open;
    const before = thread.visited.get(target.id);
    const same = before && (before.identity === identity || !before.identity);
    return {
      machine,
      identity,
      facts,
      once,
      replaced: before !== undefined && !same,
      folder: same ? before.cwd : undefined,
    };
  }

  /** Where a call of this thread runs in a target. */
  async reach(thread: Thread, target: Target, permit: () => Promise<boolean>): Promise<Spot> {
    const { place } = thread;
    const isHere = target.id === place.target.id;
    try {
      const { machine, identity, facts, replaced, folder, once } = await this.open(thread, target, permit);
      if (replaced && isHere) {
        throw new EnvhopError(
          `${target.id} was recreated or replaced since you entered it, so its files may be gone. Call env_switch to enter the new one.`,
        );
      }
      const cwd = folder ?? (isHere ? await machine.resolveFolder(place.cwd, facts.cwd) : facts.cwd);
      if (isHere && thread.place === place) {
        Object.assign(thread, { machine, problem: undefined, invited: thread.invited || once });
        // A thread that was started in a target learns only now what that is.
        if (cwd !== place.cwd || identity !== place.identity) await thread.settle({ target, cwd, identity });
      }
      return { machine, cwd, home: facts.home };
    } catch (error) {
      if (isHere && error instanceof EnvhopError && target.hops.length > 0) thread.problem = messageOf(error);
      throw error;
    }
  }

  isGranted(target: Target): boolean {
    return this.consent.use(target) === 'allowed';
  }

  refuseDenied(target: Target): void {
    if (this.consent.use(target) === 'denied') throw denied(target);
  }

  #mayUse(thread: Thread, target: Target): boolean {
    const grantState = this.consent.use(target);
    if (grantState === 'denied') throw denied(target);
    return grantState === 'allowed' || (thread.invited && thread.place.target.id === target.id);
  }

  async #applyAnswer(thread: Thread, target: Target, answer: Answer | undefined): Promise<void> {
    if (!answer) throw notGranted(target);
    await applyEntryAnswer(this.consent, thread.id, target, answer);
  }
}
