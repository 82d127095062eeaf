import pLimit from 'p-limit';
import * as z from 'zod';
import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import { StateFile } from '../../config/state-file.ts';
import { Forward, type ForwardSpec } from '../../forward/forward.ts';
import { Route } from '../../forward/route.ts';
import { describeForward, type ForwardStatus } from '../../forward/status.ts';
import { LOCAL, parseTarget, type Target } from '../../hops/target.ts';
import type { OpenMachine } from '../../machine/machine.ts';
import type { Machines } from '../../machine/machines.ts';
import type { Consent } from '../../policy/consent.ts';
import { denied, notGranted } from '../../policy/refusals.ts';
import type { Agent } from '../agent.ts';
import { threadFile } from '../place.ts';
import type { Thread } from '../thread.ts';
import type { Threads } from '../threads.ts';

const MAX_FORWARDS = 50;
const REVIEW_MS = 1000;

const port = z.int().min(1).max(65_535);
const fileSchema = z.object({ forwards: z.array(z.object({ target: z.string(), port, localPort: port })) });
const fileOf = ({ id }: Thread) => new StateFile(threadFile(id, 'forwards.json'), 1, fileSchema);

interface Entry<T> {
  readonly conversation: T;
  readonly target: Target;
  readonly port: number;
  localPort?: number;
  /** Absent while its conversation is not on screen. */
  forward?: Forward;
  /** The identity of the target, if the person allowed it only for the call that opened this. */
  allowedOnce?: string;
}

interface Parts<T extends Thread> {
  readonly agent: Agent<T>;
  readonly threads: Threads<T>;
  readonly consent: Consent;
  readonly machines: Machines;
}

/** The forwards of this run's conversations. Each is open while its conversation is, until its target is denied. */
export class Forwards<T extends Thread = Thread> {
  /** The threads that are on screen or at work. */
  shown: () => readonly T[];
  readonly #entries = new Set<Entry<T>>();
  readonly #oneAtATime = pLimit(1);
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(private readonly parts: Parts<T>) {
    this.shown = () => parts.threads.all();
    parts.threads.events.listen({
      added: (thread) => thread.parent || thread.ephemeral || this.#oneAtATime(() => this.#restore(thread)),
      closing: () => this.#closeAll(),
    });
  }

  list(thread?: T): ForwardStatus[] {
    return this.#of(thread).flatMap(({ forward }) => forward?.status ?? []);
  }

  /** The caller has passed the entry check. A forward that is open already is used again. */
  open(thread: T, target: Target, port: number): Promise<{ status: ForwardStatus; isAnswered: boolean }> {
    const { consent, machines, agent } = this.parts;
    return this.#oneAtATime(async () => {
      const machine = machines.to(target);
      const { identity } = await machine.open();
      const entry = this.#find(thread, target, port) ?? this.#newEntry(thread, target, port);
      entry.allowedOnce = consent.use(target) === 'allowed' ? undefined : identity;
      if (entry.forward) return { status: entry.forward.status, isAnswered: await machine.isListening(port) };
      const { forward, isAnswered } = await Forward.open(this.#specOf(entry));
      await this.#keep(entry, forward);
      agent.tell(thread, describeForward(forward.status));
      return { status: forward.status, isAnswered };
    });
  }

  close(thread: T, target: Target, port: number): Promise<void> {
    return this.#oneAtATime(async () => {
      const entry = this.#find(thread, target, port);
      if (entry) return this.#remove(entry, 'closed');
      const open = this.list(thread).map((status) => ` ${describeForward(status)}.`);
      throw new EnvhopError('not-found', `No forward leads to port ${port} there.${open.join('')}`);
    });
  }

  #of(thread?: T): Entry<T>[] {
    return [...this.#entries].filter(({ conversation }) => !thread || conversation === thread.root);
  }

  #find(thread: T, { id }: Target, port: number): Entry<T> | undefined {
    return this.#of(thread).find((entry) => entry.target.id === id && entry.port === port);
  }

  #newEntry(thread: T, target: Target, port: number): Entry<T> {
    if (this.#of(thread).length < MAX_FORWARDS) return { conversation: thread.root as T, target, port };
    throw new EnvhopError('over-limit', `${MAX_FORWARDS} forwards are open, which is the limit. Close some.`);
  }

  #specOf(entry: Entry<T>): ForwardSpec {
    const { machines, consent } = this.parts;
    const check = async (open?: OpenMachine) => {
      if (open) await consent.notice(entry.target, open);
      if (open && open.identity !== entry.allowedOnce) entry.allowedOnce = undefined;
      if (consent.use(entry.target) === 'denied') throw denied(entry.target);
      if (!this.#isAllowed(entry)) throw notGranted(entry.target, consent.lapse(entry.target));
    };
    const [from, to] = [new Route(machines, LOCAL), new Route(machines, entry.target, check)];
    return { from, to, port: entry.port, preferred: entry.localPort, thread: entry.conversation.id };
  }

  #isAllowed({ conversation, target, allowedOnce }: Entry<T>): boolean {
    const isThere = conversation.allowedOnce && conversation.isIn(target);
    return allowedOnce !== undefined || isThere || this.parts.consent.use(target) === 'allowed';
  }

  async #keep(entry: Entry<T>, forward: Forward): Promise<void> {
    Object.assign(entry, { forward, localPort: forward.status.localPort });
    this.#entries.add(entry);
    if (this.#isClosed) return this.#suspend(entry);
    // The person's browser only says that the connection was reset.
    forward.on('problem', (message, error) => {
      if (hasCode(error, 'not-granted'))
        this.parts.agent.tell(entry.conversation, `Port ${entry.localPort}: ${message}`);
    });
    this.#timer ??= setInterval(() => this.#oneAtATime.activeCount || this.#reviewAll(), REVIEW_MS).unref();
    await this.#save(entry.conversation);
  }

  async #remove(entry: Entry<T>, reason: string): Promise<void> {
    entry.forward?.close(reason);
    this.#entries.delete(entry);
    await this.#save(entry.conversation);
  }

  /** A full disk costs only the return after a resume. */
  async #save(conversation: T): Promise<void> {
    if (conversation.ephemeral) return;
    const forwards = this.#of(conversation).map(({ target, port, localPort = port }) => ({
      target: target.id,
      port,
      localPort,
    }));
    await fileOf(conversation).write({ forwards }).catch(dropError('saving forwards'));
  }

  async #restore(conversation: T): Promise<void> {
    try {
      const saved = fileOf(conversation).read()?.forwards ?? [];
      const entries = saved.map(({ target, ...ports }) => ({ conversation, target: parseTarget(target), ...ports }));
      for (const entry of entries) this.#entries.add(entry);
      for (const entry of entries) await this.#review(entry, true);
    } catch (error) {
      this.parts.agent.tell(conversation, `This conversation's forwards are not back: ${messageOf(error)}`);
    }
  }

  /** Nothing announces a denial, which another process saves, or that the person has left a conversation. */
  #reviewAll(): void {
    this.#oneAtATime(async () => {
      const shown = new Set(this.shown().map(({ root }) => root));
      for (const entry of this.#of()) await this.#review(entry, shown.has(entry.conversation));
    }).catch(dropError('reviewing forwards'));
  }

  async #review(entry: Entry<T>, isShown: boolean): Promise<void> {
    const { conversation, target, port, forward } = entry;
    if (this.parts.consent.use(target) === 'denied') {
      this.parts.agent.tell(conversation, `The forward to port ${port} is closed, since ${target.id} is denied.`);
      await this.#remove(entry, 'closed by a denial');
    } else if (!isShown) this.#suspend(entry);
    else if (!forward) {
      const back = await Forward.reopen(this.#specOf(entry));
      await this.#keep(entry, back);
      this.parts.agent.tell(conversation, describeForward(back.status));
    } else if (!this.#isAllowed(entry)) forward.dropConnections();
  }

  #suspend(entry: Entry<T>): void {
    entry.forward?.close('closed with its conversation');
    entry.forward = undefined;
  }

  #closeAll(): void {
    this.#isClosed = true;
    clearInterval(this.#timer);
    for (const entry of this.#entries) this.#suspend(entry);
  }
}
