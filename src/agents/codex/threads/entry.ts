import { EnvhopError, messageOf } from '../../../base/error.ts';
import { isLocal, type Target } from '../../../hops/target.ts';
import type { Machines } from '../../../machine/machines.ts';
import type { Consent } from '../../../policy/consent.ts';
import { applyEntryAnswer } from '../../../policy/entry-answer.ts';
import { denied, notGranted } from '../../../policy/refusals.ts';
import type { Remotes } from '../bridge/remotes.ts';
import type { Dialogs } from '../proxy/dialogs.ts';
import type { Display, Progress } from '../proxy/progress.ts';
import type { Need } from '../runtime/starter.ts';
import { confines, type Thread } from './thread.ts';

/** Gets a thread the person's leave for a target, and a connection to it. */
export class Entry {
  constructor(
    private readonly consent: Consent,
    private readonly dialogs: Dialogs,
    private readonly progress: Progress,
    private readonly machines: Machines,
    private readonly remotes: Remotes,
  ) {}

  /** Opens the target's link, and nothing before there is leave. `invited` is leave for this visit alone. */
  async admit(thread: Thread, target: Target, byPerson: boolean) {
    let invited = await this.#permit(thread, target, byPerson);
    const open = await this.machines.to(target).open();
    await this.remotes.find(target.id)?.settle();
    if ((await this.consent.notice(target, open)) && !invited) {
      invited = await this.#permit(thread, target, byPerson);
      await this.consent.notice(target, open);
    }
    return { invited, identity: open.identity, facts: open.facts };
  }

  async connectFor(thread: Thread, target: Target): Promise<void> {
    const offerShell = async (reason: string) => {
      const question = `${reason}\nUse the shell runtime there instead? It installs nothing, and has no sandbox.`;
      return (
        this.dialogs.canAsk && (await this.dialogs.inTurn(() => this.dialogs.ask(thread, question, false))) !== 'no'
      );
    };
    const need = { sandbox: this.needsSandbox(thread.conversation.sandbox, target), offerShell };
    if (!this.remotes.for(target).meets(need)) await this.connect(target, need, this.progress.begin(thread, target));
  }

  /** To accept a target as unconfined never lifts read-only. */
  needsSandbox(mode: string, target: Target): boolean {
    return mode === 'readOnly' || (confines(mode) && !this.consent.acceptsUnconfined(target));
  }

  async connect(target: Target, need: Need, display: Display): Promise<void> {
    const remote = this.remotes.for(target);
    remote.on('progress', display.show);
    try {
      await remote.connect(need);
    } finally {
      remote.off('progress', display.show);
      display.end();
    }
  }

  /** Throws unless the thread may still work where it is. Connects again, once, if the runtime has ended. */
  async check(thread: Thread): Promise<void> {
    try {
      await this.#check(thread);
      thread.problem = undefined;
    } catch (error) {
      // An outage shows by itself, and only for as long as it lasts.
      const inOutage = this.remotes.find(thread.place.target.id)?.connection?.reconnector.outage;
      thread.problem = inOutage ? undefined : messageOf(error);
      throw error;
    }
  }

  async #check(thread: Thread): Promise<void> {
    const { target, identity } = thread.place;
    if (isLocal(target)) return;
    if (!thread.invited || this.consent.entry(target) === 'denied') {
      thread.invited = await this.#permit(thread, target, false);
    }
    const remote = this.remotes.for(target);
    await remote.settle();
    const now = remote.connection?.open ?? (await this.machines.to(target).open());
    const changed = await this.consent.notice(target, now);
    if (identity && now.identity !== identity) {
      throw new EnvhopError(
        `${target.id} was recreated or replaced since you entered it, so its files may be gone. Call env_switch to enter the new one.`,
      );
    }
    if (changed && !thread.invited) thread.invited = await this.#permit(thread, target, false);
    await this.connectFor(thread, target);
  }

  async #permit(thread: Thread, target: Target, byPerson: boolean): Promise<boolean> {
    const isAllowed = () => {
      const grantState = this.consent.entry(target);
      if (grantState === 'denied') throw denied(target);
      return grantState === 'allowed';
    };
    if (isAllowed()) return false;
    if (byPerson) return true;
    if (!this.dialogs.canAsk) throw notGranted(target, this.consent.lapse(target));
    return this.dialogs.inTurn(async () => {
      if (isAllowed()) return false;
      const question = [this.consent.lapse(target), `Let ${thread.title} work in ${target.id}?`];
      const answer = await this.dialogs.ask(thread, question.filter(Boolean).join(' '), true);
      await applyEntryAnswer(this.consent, thread.id, target, answer);
      return answer === 'once';
    });
  }
}
