import { setTimeout as sleep } from 'node:timers/promises';
import { newNonce } from '../../base/nonce.ts';
import { dropError } from '../../base/trace.ts';
import { isLocal, type Target } from '../../hops/target.ts';
import type { Machines } from '../../machine/machines.ts';
import type { MarkedPorts } from '../../machine/ports.ts';
import type { Consent } from '../../policy/consent.ts';
import type { Thread } from '../thread.ts';
import type { Forwards } from './forwards.ts';
import { mayStartServer } from './may-start-server.ts';

/** Every command of a run has it, and hands it down to what it starts. So other people's servers are never named. */
const VARIABLE = 'ENVHOP_RUN';

/** A command that is over sooner is not held up by a look. */
const FIRST_LOOK_MS = 300;
const LONGEST_PAUSE_MS = 10_000;
const GIVE_UP_MS = 600_000;
/** A look can be slow, on a host that is far away or has thousands of processes. It then comes less often. */
const PAUSE_IN_LOOKS = 5;
/** The result of a command that shows no sign of a server waits this much for a look, and only if one will fit. */
const SHARE_OF_COMMAND = 0.05;
const LONGEST_WAIT_MS = 1000;
const MAX_NAMED = 5;

/** What one thread knows of one target. */
interface Watch {
  readonly target: Target;
  /** The ports that it was told of, and that still listen. */
  told: readonly number[];
  /** A command has started whose result it has not had yet. */
  isInCommand: boolean;
  /** Its next result is worth a look first. */
  mayHaveNews: boolean;
  /** When it last started or waited for a command, and when the next look is due. */
  since: number;
  dueAt: number;
  /** How long the last look took. */
  lookMs?: number;
  timer?: NodeJS.Timeout;
}

/** Tells the model when its commands start to listen on a port. It looks while they run, so few results have to wait. */
export class NewPorts<T extends Thread = Thread> {
  /** For an agent that has no result to add to while a command still runs. Resolves with whether the model got it. */
  tellAtOnce: ((thread: T, note: string) => Promise<boolean>) | undefined;
  readonly #run = newNonce().slice(0, 12);
  readonly #watches = new WeakMap<T, Map<string, Watch>>();

  constructor(
    private readonly machines: Machines,
    private readonly consent: Consent,
    private readonly forwards: Forwards<T>,
  ) {}

  /** For the environment of each command in a target. */
  get variables(): Record<string, string> {
    return { [VARIABLE]: this.#run };
  }

  /** Call it as a command starts, or is waited for again. */
  watch(thread: T, target: Target, commandLine = ''): void {
    if (isLocal(target)) return;
    const watches = this.#watches.get(thread) ?? new Map<string, Watch>();
    const watch = watches.get(target.id) ?? {
      target,
      told: [],
      isInCommand: true,
      mayHaveNews: false,
      since: 0,
      dueAt: 0,
    };
    this.#watches.set(thread, watches.set(target.id, watch));
    watch.isInCommand = true;
    watch.mayHaveNews ||= mayStartServer(commandLine);
    watch.since = performance.now();
    // Commands that follow each other closely put the look off. Waits for one command must not.
    if (commandLine || watch.since > watch.dueAt || watch.dueAt > watch.since + pauseOf(watch))
      this.#lookLater(thread, watch);
  }

  /** The notes that go with a result. Each port is named once. */
  async take(thread: T): Promise<string[]> {
    const notes = [...(this.#watches.get(thread)?.values() ?? [])].map(async (watch) => {
      const found = await this.#lookForResult(watch);
      return this.#noteOn(thread, watch, found?.ports ?? []) ?? [];
    });
    return (await Promise.all(notes)).flat();
  }

  /** Most results wait for nothing. */
  #lookForResult(watch: Watch): Promise<MarkedPorts | undefined> | undefined {
    const { mayHaveNews, isInCommand, since, lookMs = Infinity } = watch;
    Object.assign(watch, { isInCommand: false, mayHaveNews: false });
    // What was seen earlier may have gone, as a test's own server has.
    if (mayHaveNews) return this.#look(watch);
    // A script may wait for its server and then end, all between two looks.
    const patience = isInCommand ? (performance.now() - since) * SHARE_OF_COMMAND : 0;
    if (patience < 2 * lookMs) return undefined;
    return Promise.race([this.#look(watch), sleep(Math.min(patience, LONGEST_WAIT_MS), undefined, { ref: false })]);
  }

  #noteOn(thread: T, watch: Watch, ports: readonly number[]): string | undefined {
    const { target, told } = watch;
    const news = ports.filter((port) => !told.includes(port));
    watch.told = [...told, ...news];
    const forwarded = this.forwards.list(thread).flatMap((one) => (one.target === target.id ? one.targetPort : []));
    const unseen = news.filter((port) => !forwarded.includes(port));
    return unseen.length > 0 ? describe(unseen, target) : undefined;
  }

  #lookLater(thread: T, watch: Watch, seenBefore: readonly number[] = []): void {
    const pause = pauseOf(watch);
    const look = async () => {
      const found = await this.#look(watch);
      if (!found) return;
      const news = found.ports.filter((port) => !watch.told.includes(port));
      const isOver = (!found.hasProcesses && !watch.isInCommand) || performance.now() - watch.since > GIVE_UP_MS;
      if (!isOver && watch.timer === timer) this.#lookLater(thread, watch, news);
      watch.mayHaveNews ||= news.length > 0;
      const lasting = news.filter((port) => seenBefore.includes(port));
      await this.#interrupt(thread, watch, lasting);
    };
    const timer = setTimeout(look, pause).unref();
    clearTimeout(watch.timer);
    Object.assign(watch, { timer, dueAt: performance.now() + pause });
  }

  async #interrupt(thread: T, watch: Watch, ports: readonly number[]): Promise<void> {
    const note = this.tellAtOnce && thread.turn && this.#noteOn(thread, watch, ports);
    if (!note || (await this.tellAtOnce?.(thread, note))) return;
    // It is left for the next result.
    watch.told = watch.told.filter((port) => !ports.includes(port));
  }

  /** It opens no link, and leaves a target alone that has been denied since. */
  async #look(watch: Watch): Promise<MarkedPorts | undefined> {
    const { target } = watch;
    const machine = this.machines.to(target);
    const find = async () =>
      machine.isConnected && this.consent.use(target) !== 'denied'
        ? machine.markedPorts(`${VARIABLE}=${this.#run}`)
        : undefined;
    const started = performance.now();
    const found = await find().catch(dropError('looking for new ports'));
    if (!found) return undefined;
    watch.lookMs = performance.now() - started;
    watch.told = watch.told.filter((port) => found.ports.includes(port));
    return found;
  }
}

function pauseOf({ since, lookMs = 0 }: Watch): number {
  const growing = FIRST_LOOK_MS + (performance.now() - since) / 8;
  return Math.min(Math.max(growing, PAUSE_IN_LOOKS * lookMs), LONGEST_PAUSE_MS);
}

function describe(ports: readonly number[], { id }: Target): string {
  const more = ports.length > MAX_NAMED ? ` and ${ports.length - MAX_NAMED} more` : '';
  const named = `${ports.length > 1 ? 'ports' : 'port'} ${ports.slice(0, MAX_NAMED).join(', ')}${more}`;
  return `A command now listens on ${named} in ${id}. To let the person open it, call env_forward.`;
}
