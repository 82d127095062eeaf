// The one question about a new lease, and the grants that stand in for it.
import { EnvhopError } from '../../base/error.ts';
import { settingsFile } from '../../base/folders.ts';
import { patternOf } from '../../hops/pattern.ts';
import type { Target } from '../../hops/target.ts';
import type { LeasePlan } from '../../leases/plan.ts';
import { describePlan, describePlanLimits } from '../../leases/wording.ts';
import type { Machines } from '../../machine/machines.ts';
import { record } from '../../policy/audit.ts';
import { type Answer, type Consent, DECISIONS } from '../../policy/consent.ts';
import { saveGrants } from '../../policy/grants.ts';
import { creationNotGranted, declined, denied } from '../../policy/refusals.ts';
import type { Agent } from '../agent.ts';
import type { PermitOptions } from '../entry.ts';
import type { Thread } from '../thread.ts';

export class CreationPermission<T extends Thread> {
  constructor(
    private readonly agent: Agent<T>,
    private readonly consent: Consent,
    private readonly machines: Machines,
  ) {}

  /** Throws unless the lease may be created. Nothing connects before that. Returns true if the yes is for it alone. */
  async require(thread: T, plan: LeasePlan, call: PermitOptions): Promise<boolean> {
    const { host } = plan;
    const permit = async () => !this.#isGranted(plan) && this.#ask(thread, plan, call);
    const learnMeaning = async () => this.consent.notice(host, await this.machines.to(host).open());
    const once = await permit();
    await learnMeaning();
    // The host's name may have come to mean another pod or allocation than the grant was for.
    if (once || this.#isGranted(plan)) return once;
    return permit().finally(learnMeaning);
  }

  /** Puts a yes for one lease into effect, for every thread of this run. */
  allowEntering(lease: Target, { isIsolated }: LeasePlan): void {
    this.consent.rememberForThisRun(lease, 'allow');
    if (isIsolated) this.consent.rememberForThisRun(lease, 'unconfined');
  }

  #isGranted({ host, mayBeUnattended }: LeasePlan): boolean {
    const state = this.consent.creation(host);
    if (state === 'denied') throw denied(host);
    return state === 'allowed' && mayBeUnattended;
  }

  async #ask(thread: T, plan: LeasePlan, call: PermitOptions): Promise<boolean> {
    const { agent, consent } = this;
    const { host, mayBeUnattended } = plan;
    const lapse = consent.lapse(host, 'create');
    const unanswered = () => (mayBeUnattended ? creationNotGranted(host, lapse) : needsAnswer(plan));
    const ask = agent.askFor ? agent.askFor(thread) : call.ask;
    if (!ask) throw unanswered();

    const [{ isContainer, disk }] = plan.creators;
    const noDisk = isContainer && !disk ? describePlanLimits(plan) : undefined;
    const details = [lapse, noDisk, await call.describe?.()].filter((sentence) => sentence !== undefined);
    const isSettled = () => this.#isGranted(plan);
    const [answer] = agent.askToCreate
      ? [await agent.askToCreate(thread, { plan, details, isSettled })]
      : await ask([questionAbout(plan, details)], { isYesOrNo: !mayBeUnattended });
    if (!answer && isSettled()) return false;
    if (!answer) throw unanswered();
    await this.#applyAnswer(thread, plan, answer);
    return answer === 'once';
  }

  async #applyAnswer(thread: T, plan: LeasePlan, answer: Answer): Promise<void> {
    const { host } = plan;
    const detail = `create ${describePlan(plan)}`;
    record({ thread: thread.id, target: host.id, action: 'grant', detail, decision: DECISIONS[answer] });
    if (answer === 'no') throw this.agent.declinedCreation?.(host) ?? declined(`creating a lease in ${host.id}`);
    if (answer === 'session') this.consent.rememberForThisRun(host, 'create');
    if (answer === 'always') await saveGrants([patternOf(host)], 'create');
  }
}

function questionAbout(plan: LeasePlan, details: readonly string[]): string {
  const lasting = plan.mayBeUnattended ? [`A lasting yes also covers other leases on ${plan.host.id}.`] : [];
  return [`Let the agent create ${describePlan(plan)}, and work in it?`, ...details, ...lasting].join(' ');
}

const needsAnswer = ({ template }: LeasePlan): EnvhopError =>
  new EnvhopError(
    'not-granted',
    `The template ${template} has mounts, flags or the host's network, so each lease from it needs the person's yes, and ` +
      `there is none. They can set unattended = true under [templates.${template}] in ${settingsFile()}.`,
  );
