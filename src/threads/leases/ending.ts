// A conversation's leases end with it, unless that would lose something.
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError, messageOf } from '../../base/error.ts';
import { parseTarget, type Target } from '../../hops/target.ts';
import { checkLease } from '../../leases/check.ts';
import { mayHoldWork, removeLease } from '../../leases/end.ts';
import { creatorOf } from '../../leases/engines.ts';
import { leftWork, pullCopies, whileRunning } from '../../leases/pull.ts';
import { endedWithLinkBy, isWithin, type Lease, readLeases } from '../../leases/records.ts';
import { typedId } from '../../leases/wording.ts';
import { isAnyJobWithin } from '../../machine/lease-jobs.ts';
import type { Machines } from '../../machine/machines.ts';
import type { Consent } from '../../policy/consent.ts';
import { bringsSomething } from '../../workspace/report.ts';
import { summaryOf } from '../../workspace/summary.ts';
import type { Agent } from '../agent.ts';
import type { Workspaces } from '../bring/workspaces.ts';
import type { ConversationJobs } from '../jobs/conversation-jobs.ts';
import { type Followed, idOf, type KnownJob, targetOf } from '../jobs/known-job.ts';
import type { Thread } from '../thread.ts';
import type { Threads } from '../threads.ts';

export interface EndingParts<T extends Thread> {
  readonly agent: Agent<T>;
  readonly threads: Threads<T>;
  readonly consent: Consent;
  readonly machines: Machines;
  readonly workspaces: Workspaces<T>;
  readonly jobs: ConversationJobs<T>;
}

export interface Held<T> {
  readonly thread: T;
  readonly lease: Lease;
}

interface EndingOptions<T> {
  /** Whose screen says what became of it, if not its own thread's. */
  readonly audience?: T;
  /** Follows "it has ended:". */
  readonly reason: string;
  /** envhop is about to end its own commands that are not detached, so those keep no lease. */
  readonly isAtExit?: boolean;
  /** No thread has been in it, so it has no job, and may be impossible to enter. */
  readonly isUnentered?: boolean;
  readonly signal?: AbortSignal;
}

/** A host that is down, or waits for a login, holds up an exit no longer. */
const CONNECT_MS = 15_000;

export class Ending<T extends Thread> {
  constructor(private readonly parts: EndingParts<T>) {}

  /** Ends inner leases before those that they are in, and tells the person of each. It never rejects. */
  async endAll(held: readonly Held<T>[], options: EndingOptions<T>): Promise<void> {
    const depthOf = ({ lease }: Held<T>) => lease.id.split('>').length;
    for (const depth of [...new Set(held.map(depthOf))].sort((one, other) => other - one))
      await Promise.all(held.filter((one) => depthOf(one) === depth).map((one) => this.#end(one, options)));
  }

  async #end({ thread, lease }: Held<T>, options: EndingOptions<T>): Promise<void> {
    const lines: string[] = [];
    const why = await this.#removeOrKeep(thread, lease, options, lines).catch((error: unknown) =>
      options.signal?.aborted ? 'its ending was interrupted' : `it could not be ended (${messageOf(error)})`,
    );
    const outcome = why ? `stays, since ${why}. To end it: envhop rm ${typedId(lease)}` : 'has ended.';
    for (const line of [...lines, `The lease ${lease.id} ${outcome}`])
      this.parts.agent.tell(options.audience ?? thread, line);
  }

  /** Returns why it is kept, if it is. */
  async #removeOrKeep(
    thread: T,
    given: Lease,
    options: EndingOptions<T>,
    lines: string[],
  ): Promise<string | undefined> {
    const { agent, machines, workspaces } = this.parts;
    const { reason, signal } = options;
    await this.#reach(parseTarget(given.host), signal);
    const lease = await checkLease(machines, given);
    if (lease.state === 'ended') return undefined;
    if (lease.state === 'creating') return 'it is still being created';
    if (lease.holdsResults) return 'it holds the results of a run';
    const inner = readLeases().find(({ host, state }) => state !== 'ended' && isWithin(host, lease));
    if (inner && lease.state === 'running') return `${inner.id} is in it`;
    const wasEntered = !options.isUnentered && lease.state === 'running';
    if (wasEntered && (await this.#hasJob(lease, options))) return 'a job still runs there';

    if (mayHoldWork(lease)) {
      if (!this.#maySync(lease)) return 'changes may wait there, and agents are no longer allowed in';
      const dryRun = agent.isReadOnly?.(thread) ?? false;
      const request = { dryRun, signal, includeFor: workspaces.includeFor };
      const pulled = await whileRunning(machines, lease, () => pullCopies(machines, lease, request));
      const reports = pulled.map(({ report }) => report);
      if (dryRun && reports.some(bringsSomething)) return 'changes wait there, and the mode was read-only';
      if (!dryRun) lines.push(...reports.filter(bringsSomething).flatMap((report) => summaryOf(report)));
      if (reports.some(leftWork)) return 'some of its changes have not come home';
    }
    signal?.throwIfAborted();
    await removeLease(machines, lease, lease.reason ?? reason);
    return undefined;
  }

  async #reach(host: Target, signal: AbortSignal | undefined): Promise<void> {
    const tooLate = sleep(CONNECT_MS, undefined, { signal, ref: false }).then(() =>
      Promise.reject(new EnvhopError('timed-out', `${host.id} does not answer.`)),
    );
    await Promise.race([this.parts.machines.to(host).open(), tooLate]);
  }

  async #hasJob(lease: Lease, { isAtExit }: EndingOptions<T>): Promise<boolean> {
    const { machines, jobs } = this.parts;
    const target = parseTarget(lease.id);
    const isThere = ({ job }: { job: Followed }) => isWithin(targetOf(job).id, lease);
    const started = machines.runningJobs().filter(isThere);
    // No job outlasts envhop there, as inside an allocation that is no lease.
    if (endedWithLinkBy(target)) return !isAtExit && started.length > 0;

    // The lease's own list shows neither a job in a target further in, nor a command that an agent's runtime keeps.
    const isUnlisted = ({ job, target: { id }, isDetached }: KnownJob) =>
      isDetached && isThere({ job }) && (id !== lease.id || job.part !== undefined);
    if (jobs.running().some(({ known }) => isUnlisted(known))) return true;
    const ending = started.flatMap(({ job, isDetached }) => (isAtExit && !isDetached ? idOf(job) : []));
    const machine = machines.to(target);
    const listed = (await machine.listJobs()).jobs;
    const going = listed.filter(({ id, running, isServer }) => running && !isServer && !ending.includes(id));
    return going.length > 0 && (creatorOf(lease.engine).isContainer || isAnyJobWithin(machine, lease.name, going));
  }

  #maySync(lease: Lease): boolean {
    const target = parseTarget(lease.id);
    const state = this.parts.consent.use(target);
    const isAllowedOnce = this.parts.threads.all().some((thread) => thread.allowedOnce && thread.isIn(target));
    return state === 'allowed' || (state === 'unasked' && isAllowedOnce);
  }
}
