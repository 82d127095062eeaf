import { randomInt } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError, hasCode, messageOf } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import { isLocal } from '../hops/target.ts';
import { isPort, type Listener } from '../machine/ports.ts';
import { record } from '../policy/audit.ts';
import { join, reset } from './join.ts';
import { isRefusedLogin, type Route } from './route.ts';
import { describeForward, type ForwardStatus } from './status.ts';

export interface ForwardSpec {
  /** Where it listens. */
  readonly from: Route;
  readonly to: Route;
  /** The port that it leads to. */
  readonly port: number;
  /** The port to listen on, if the person named one. */
  readonly named?: number;
  /** The port to try first. By default the one that it leads to. */
  readonly preferred?: number;
  /** For the log. */
  readonly thread?: string;
}

const LISTEN_AGAIN_MS = 1000;
/** Browsers refuse to open it. */
const BLOCKED_PORT = 10_080;

/** A port on one side that leads to a port on the other. It keeps its number for as long as it lives. */
export class Forward extends EventEmitter<{ problem: [message: string, error: unknown] }> {
  /** Why the last connection failed, if it did. */
  problem: string | undefined;
  #listenPort = 0;
  #listener: Listener | undefined;
  readonly #callers = new Set<Duplex>();
  readonly #closing = new AbortController();

  private constructor(private readonly spec: ForwardSpec) {
    super();
  }

  /** Listens, and says whether anything does at the other end. Fails at once if that end can open no sockets. */
  static async open(spec: ForwardSpec): Promise<{ forward: Forward; isAnswered: boolean }> {
    const machine = await spec.to.reach();
    const [isAnswered] = await Promise.all([machine.isListening(spec.port), machine.prepareConnections()]);
    // Both sides may share one loopback, as with `--network host`. It must then leave the port to its server.
    const leadsToItself = async (port: number) => port === spec.port && !isAnswered && machine.isListening(port);
    return { forward: await new Forward(spec).#start(leadsToItself), isAnswered };
  }

  /** For one that was open in an earlier run. Its other end is not reached until somebody calls. */
  static reopen(spec: ForwardSpec): Promise<Forward> {
    return new Forward(spec).#start(async () => false);
  }

  get status(): ForwardStatus {
    const { from, to, port, thread } = this.spec;
    const reverse = !isLocal(from.target);
    const [localPort, targetPort] = reverse ? [port, this.#listenPort] : [this.#listenPort, port];
    const target = (reverse ? from : to).target.id;
    return { target, targetPort, localPort, reverse, thread, connections: this.#callers.size, problem: this.problem };
  }

  dropConnections(): void {
    for (const caller of this.#callers) reset(caller);
  }

  close(reason: string): void {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    this.#listener?.close();
    this.dropConnections();
    this.#log(reason);
  }

  async #start(leadsToItself: (port: number) => Promise<boolean>): Promise<this> {
    const { port, named, preferred = port } = this.spec;
    let failure: unknown;
    for (const candidate of named ? [named] : [preferred, ...otherPorts(port)]) {
      try {
        const listener = await this.#listen(candidate);
        if (await leadsToItself(candidate).catch(dropError('checking a forward'))) {
          listener.close();
          throw new EnvhopError('conflict', `Port ${port} is one and the same on both sides, so it needs no forward.`);
        }
        this.#listenPort = candidate;
        this.#keep(listener).catch(dropError('keeping a port'));
        this.#log('opened');
        return this;
      } catch (error) {
        if (!hasCode(error, 'conflict', 'no-permission')) throw error;
        failure ??= error;
      }
    }
    throw failure;
  }

  async #listen(port: number): Promise<Listener> {
    return (await this.spec.from.reach()).listen(port, (caller) => void this.#serve(caller));
  }

  /** A listener in a target goes with its link, and is made again on the next. */
  async #keep(first: Listener): Promise<void> {
    const { signal } = this.#closing;
    for (let listener: Listener | undefined = first; ; ) {
      if (signal.aborted) return listener?.close();
      this.#listener = listener;
      if (listener) this.problem = (await listener.lost).message;
      await sleep(LISTEN_AGAIN_MS, undefined, { signal });
      try {
        listener = await this.#listen(this.#listenPort);
        this.problem = undefined;
      } catch (error) {
        listener = undefined;
        if (isRefusedLogin(error) || hasCode(error, 'conflict')) this.#report(error);
      }
    }
  }

  async #serve(caller: Duplex): Promise<void> {
    const gone = new AbortController();
    this.#callers.add(caller);
    caller.once('close', () => {
      this.#callers.delete(caller);
      gone.abort();
    });
    try {
      join(caller, await this.spec.to.connect(this.spec.port, gone.signal));
      this.problem = undefined;
    } catch (error) {
      if (!gone.signal.aborted) this.#report(error);
      reset(caller);
    }
  }

  /** A browser tries again and again, and the same problem is told once. */
  #report(error: unknown): void {
    const [before, message] = [this.problem, messageOf(error)];
    this.problem = message;
    if (message !== before) this.emit('problem', message, error);
  }

  #log(result: string): void {
    const { status } = this;
    record({
      thread: status.thread,
      target: status.target,
      action: 'forward',
      detail: describeForward(status),
      result,
    });
  }
}

/** For 5173, first 15173 and 25173, which are easy to tell and the same each time. */
function otherPorts(port: number): number[] {
  const alike = [10_000, 20_000].map((step) => port + step).filter((one) => isPort(one) && one !== BLOCKED_PORT);
  return [...alike, ...Array.from({ length: 8 }, () => randomInt(20_000, 32_768))];
}
