import { unlessAborted } from '../../base/abort.ts';
import { formatDuration } from '../../base/duration.ts';
import { EnvhopError } from '../../base/error.ts';
import type { Machine } from '../../machine/machine.ts';
import type { Machines } from '../../machine/machines.ts';
import { Reconnector } from '../../machine/reconnector.ts';

export interface LinkPatience {
  /** How long an outage may last. */
  readonly seconds: number;
  /** Ends every wait. */
  readonly signal: AbortSignal;
  say(message: string): void;
}

/** One run's way to its target. It tells of an outage, and gives up on one that lasts too long. */
export class RunLink {
  readonly reconnector: Reconnector;
  /** Aborts with the reason when this run waits no longer. */
  readonly signal: AbortSignal;
  readonly #givingUp = new AbortController();
  #timer: NodeJS.Timeout | undefined;

  static async open(machines: Machines, machine: Machine, patience: LinkPatience): Promise<RunLink> {
    const { identity } = await unlessAborted(machine.open(), patience.signal);
    return new RunLink(new Reconnector(machines, machine, identity), patience);
  }

  private constructor(reconnector: Reconnector, { seconds, signal, say }: LinkPatience) {
    this.reconnector = reconnector;
    this.signal = AbortSignal.any([signal, this.#givingUp.signal]);
    const { id } = reconnector.target;
    const patience = formatDuration(seconds);
    reconnector.on('change', () => {
      clearTimeout(this.#timer);
      if (this.signal.aborted) return;
      if (!reconnector.outage) return say(`The link to ${id} is back.`);
      say(`Lost the link to ${id}. Reconnecting for up to ${patience}.`);
      this.#timer = setTimeout(() => this.giveUp(`The link to ${id} was not back in ${patience}.`), seconds * 1000);
    });
  }

  /** Repeats `attempt` after each outage that breaks it. The attempt must end when `signal` aborts. */
  async retry<Result>(attempt: (machine: Machine) => Promise<Result>): Promise<Result> {
    const unlessGivenUp = (machine: Machine) => {
      this.signal.throwIfAborted();
      return attempt(machine);
    };
    return this.wait(this.reconnector.retry(unlessGivenUp));
  }

  wait<Result>(work: Promise<Result>): Promise<Result> {
    return unlessAborted(work, this.signal);
  }

  giveUp(reason: string): void {
    this.#givingUp.abort(new EnvhopError('link-lost', reason));
  }

  close(): void {
    clearTimeout(this.#timer);
    this.reconnector.removeAllListeners().stop();
  }
}
