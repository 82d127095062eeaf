import type { Duplex } from 'node:stream';
import type { Target } from '../hops/target.ts';
import { HopError, type Machine, type OpenMachine } from '../machine/machine.ts';
import type { Machines } from '../machine/machines.ts';
import { throughOutages } from '../machine/outages.ts';

/** How long a caller waits for a lost link to come back. */
const PATIENCE_MS = 30_000;
/** However many callers there are, a target that is down is dialled no more often than this. */
const PAUSE_MS = 1000;

/** Throws unless the target may be used. It is called before the link opens, and again with what was found there. */
export type Check = (open?: OpenMachine) => unknown;

/** Another try could lock the account, or ring the person's phone. */
export const isRefusedLogin = (error: unknown): boolean =>
  error instanceof HopError && !error.retryable && error.hop?.connections !== undefined;

/** The way to one end of a forward, over whichever link leads there now. */
export class Route {
  #failure: { error: unknown; until: number } | undefined;

  constructor(
    private readonly machines: Machines,
    readonly target: Target,
    private readonly check: Check = () => {},
  ) {}

  /** After a refused login it dials no more, until something else has opened the link. */
  async reach(): Promise<Machine> {
    await this.check();
    const machine = this.machines.to(this.target);
    if (!machine.isConnected && this.#failure && performance.now() < this.#failure.until) throw this.#failure.error;
    const open = await machine.open().catch((error: unknown) => {
      this.#failure = { error, until: isRefusedLogin(error) ? Infinity : performance.now() + PAUSE_MS };
      throw error;
    });
    this.#failure = undefined;
    await this.check(open);
    return machine;
  }

  connect(port: number, signal: AbortSignal): Promise<Duplex> {
    const deadline = performance.now() + PATIENCE_MS;
    const attempt = async () => (await this.reach()).connect({ port }, signal);
    return throughOutages(attempt, { deadline: () => deadline, signal });
  }
}
