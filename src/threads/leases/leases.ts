import { EnvhopError, hasCode, messageOf, reworded } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import { parseTarget, type Target } from '../../hops/target.ts';
import { createLease } from '../../leases/create.ts';
import { type LeasePlan, type LeaseRequest, planLease } from '../../leases/plan.ts';
import { isWithin, type Lease, readLeases } from '../../leases/records.ts';
import { record } from '../../policy/audit.ts';
import { denied } from '../../policy/refusals.ts';
import { AnswersPending } from '../agent.ts';
import type { Move } from '../switcher.ts';
import { onStderr } from '../terminal.ts';
import type { Thread } from '../thread.ts';
import { Creation, type CreationOptions } from './creation.ts';
import { Ending, type EndingParts, type Held } from './ending.ts';
import { CreationPermission } from './permission.ts';

/** A move whose `target` is the host of the lease that it enters. */
export interface LeaseMove extends Move {
  readonly lease: LeaseRequest;
  readonly signal: AbortSignal;
}

const LONGEST_WAIT_MS = 300_000;
const REVIEW_MS = 1000;
const CONVERSATION_ENDED = 'its conversation ended';

/** Creates leases for threads, and ends them with their conversations, under every agent. */
export class Leases<T extends Thread = Thread> {
  /** The threads that are on screen or at work. */
  shown: () => readonly T[];
  /** By what was asked for, so that the same call again waits for the same lease. */
  readonly #unentered = new Map<T, Map<string, Creation>>();
  readonly #permission: CreationPermission<T>;
  readonly #ending: Ending<T>;
  /** Withdrawals and endings that nothing else waits for. */
  readonly #background = new Set<Promise<void>>();
  #isClosing = false;

  constructor(private readonly parts: EndingParts<T>) {
    const { agent, threads, consent, machines } = parts;
    this.shown = () => threads.all();
    this.#permission = new CreationPermission(agent, consent, machines);
    this.#ending = new Ending(parts);
    threads.events.listen({
      switched: ({ place }) => this.#noteEntered(place.target),
      turnEnded: (thread) => this.#withdrawAll(thread),
    });
  }

  /** Creates the lease, or goes on waiting for it, and then has `switchTo` enter it. */
  async enter(thread: T, move: LeaseMove, switchTo: (lease: Target) => Promise<string[]>): Promise<string[]> {
    const plan = planLease(move.target, move.lease, 'agent');
    const key = JSON.stringify([plan.host.id, plan.template, plan.spec]);
    try {
      const lease = await this.#waitFor(thread, key, plan, move).catch((error: unknown) => {
        const event = {
          thread: thread.id,
          target: plan.host.id,
          action: 'lease',
          detail: plan.template ?? plan.spec.image,
        } as const;
        if (!(error instanceof AnswersPending)) record({ ...event, result: messageOf(error).split('\n', 1)[0] });
        throw error;
      });
      return await switchTo(parseTarget(lease.id)).catch(async (error: unknown) => {
        if (error instanceof AnswersPending || move.signal.aborted) throw error;
        // A place in a queue is worth keeping through a wrong cwd or setup, and not if the lease cannot be entered.
        if (hasCode(error, 'denied', 'hop-refused')) {
          await this.#withdraw(thread, key);
          throw error;
        }
        throw reworded(error, `${messageOf(error)}\n${lease.id} was created. The same request again enters that one.`);
      });
    } catch (error) {
      if (move.signal.aborted) await this.#withdraw(thread, key);
      throw error;
    }
  }

  /** For an agent whose conversation is over once it leaves the screen, as at `/new`. */
  endWithConversations(): void {
    let before = new Set<Thread>();
    const review = () => {
      const now = new Set(this.shown().map(({ root }) => root));
      const hasLeft = [...before].some((conversation) => !now.has(conversation));
      before = now;
      if (hasLeft) this.#inBackground(this.#endUnused());
    };
    const timer = setInterval(review, REVIEW_MS).unref();
    this.parts.threads.events.listen({ turnStarted: review, closing: () => clearInterval(timer) });
  }

  /** Call it after the last sync, while the links are open. Ctrl-C leaves the rest to the leases' own limits. */
  async close(): Promise<void> {
    const { threads } = this.parts;
    const stopped = new AbortController();
    const stop = () => stopped.abort();
    this.#isClosing = true;
    process.on('SIGINT', stop);
    await Promise.all([...this.#background, ...[...this.#unentered.keys()].map((thread) => this.#withdrawAll(thread))]);
    await this.#ending.endAll(heldBy(threads.all()), {
      reason: CONVERSATION_ENDED,
      isAtExit: true,
      signal: stopped.signal,
    });
    process.off('SIGINT', stop);
  }

  async #waitFor(thread: T, key: string, plan: LeasePlan, move: LeaseMove): Promise<Lease> {
    const { agent } = this.parts;
    const { signal, note, leaseWaitMs = LONGEST_WAIT_MS } = move;
    const deadline = performance.now() + leaseWaitMs;
    const creation = this.#unentered.get(thread)?.get(key) ?? (await this.#begin(thread, key, plan, move));
    const display = agent.progress?.(thread, plan.host) ?? (agent.isBatch ? onStderr(plan.host) : undefined);
    const show = (text: string) => {
      thread.waitingFor = `${plan.host.id}: ${text}`;
      note?.(`[${plan.host.id}] ${text}`);
      display?.show(text);
    };
    // A person who took long to answer does not use up the wait of a client that has no limit.
    const ms = move.leaseWaitMs === undefined ? leaseWaitMs : Math.max(0, deadline - performance.now());
    const lease = await creation
      .wait(ms, signal, show)
      .catch((error: unknown) => {
        this.#unentered.get(thread)?.delete(key);
        throw error;
      })
      .finally(() => {
        thread.waitingFor = undefined;
        display?.end();
      });
    if (signal.aborted) throw interrupted();
    if (lease) return lease;
    const limit = thread.turn ? ' If you end your turn first, the request is withdrawn.' : '';
    throw new EnvhopError(
      'busy',
      `Not switched yet. ${creation.progress.replace(/\.$/, '')}.\n` +
        `To go on waiting, call env_switch again with the same arguments. That makes no second lease.${limit}`,
    );
  }

  async #begin(thread: T, key: string, plan: LeasePlan, move: LeaseMove): Promise<Creation> {
    const { machines, consent, workspaces } = this.parts;
    const { ask, bring, signal, leaseWaitMs } = move;
    const describe = bring ? await workspaces.prepareForLease(thread, plan.host, ask) : undefined;
    const once = await this.#permission.require(thread, plan, { ask, describe });
    if (signal.aborted || this.#isClosing) throw interrupted();

    const admit = (target: Target) => {
      if (consent.use(target) === 'denied') throw denied(target);
    };
    const create = async (options: CreationOptions) => {
      const lease = await createLease(machines, plan, { ...options, owner: thread.root.id, admit });
      if (once) this.#permission.allowEntering(parseTarget(lease.id), plan);
      return lease;
    };
    // A large project would outlast the call of a client that soon gives up, and so cost the lease at each try.
    const send = async ({ id }: Lease, { signal, onProgress }: CreationOptions) => {
      const target = parseTarget(id);
      admit(target);
      onProgress('Sending the project');
      await (await workspaces.prepare(thread, target, undefined)).send(machines.to(target), { signal });
    };
    const creation = new Creation(create, bring && leaseWaitMs !== undefined ? send : undefined);
    this.#unentered.set(thread, (this.#unentered.get(thread) ?? new Map()).set(key, creation));
    return creation;
  }

  /** Once any thread has been in it, a lease lasts as long as its conversation, and the same call makes another. */
  #noteEntered({ id }: Target): void {
    for (const creations of this.#unentered.values())
      for (const [key, { lease }] of creations) if (lease && isWithin(id, lease)) creations.delete(key);
  }

  async #withdrawAll(thread: T): Promise<void> {
    await Promise.all([...(this.#unentered.get(thread)?.keys() ?? [])].map((key) => this.#withdraw(thread, key)));
  }

  async #withdraw(thread: T, key: string): Promise<void> {
    const { agent } = this.parts;
    const creation = this.#unentered.get(thread)?.get(key);
    if (!creation) return;
    this.#unentered.get(thread)?.delete(key);
    const withdraw = async () => {
      const lease = await creation.stop();
      if (!lease) agent.tell(thread, 'The request for a lease is withdrawn, and nothing is left of it.');
      // The switch may have taken effect just as the turn ended.
      else if (!thread.isIn(parseTarget(lease.id)))
        await this.#ending.endAll([{ thread, lease }], { reason: 'it was never entered', isUnentered: true });
    };
    await this.#inBackground(withdraw().catch((error: unknown) => agent.tell(thread, messageOf(error))));
  }

  async #endUnused(): Promise<void> {
    // One round at a time, so that no lease is ended twice.
    await Promise.all([...this.#background]);
    const shown = this.shown();
    const over = this.parts.threads.all().filter((thread) => !shown.some(({ root }) => root === thread));
    // A fork is in its source's lease, and keeps it.
    const places = shown.flatMap(({ places }) => [places.place, ...places.earlier]);
    const unused = heldBy(over).filter(({ lease }) => !places.some(({ target }) => isWithin(target.id, lease)));
    await this.#ending.endAll(unused, { reason: CONVERSATION_ENDED, audience: shown[0] });
  }

  #inBackground(work: Promise<void>): Promise<void> {
    const done = work.catch(dropError('ending a lease')).finally(() => this.#background.delete(done));
    this.#background.add(done);
    return done;
  }
}

const interrupted = (): EnvhopError => new EnvhopError('cancelled', 'The switch was interrupted.');

function heldBy<T extends Thread>(threads: readonly T[]): Held<T>[] {
  return readLeases().flatMap((lease) => {
    const thread = threads.find(({ id }) => id === lease.owner);
    return thread && lease.state !== 'ended' ? { thread, lease } : [];
  });
}
