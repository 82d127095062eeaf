import { newNonce } from '../../base/nonce.ts';
import { dropError } from '../../base/trace.ts';
import { isLocal, type Target } from '../../hops/target.ts';
import type { Machines } from '../../machine/machines.ts';
import type { Consent } from '../../policy/consent.ts';
import type { Thread } from '../thread.ts';
import type { Forwards } from './forwards.ts';

/** Every command of a run has it, and hands it down to what it starts. So other people's servers are never named. */
const VARIABLE = 'ENVHOP_RUN';

/** A command that is over sooner is not held up by a look. */
const FIRST_LOOK_MS = 300;
const LONGEST_PAUSE_MS = 10_000;
const GIVE_UP_MS = 600_000;
const MAX_NAMED = 5;

/** A background job, a port, or a word for starting a server. Only such a command waits for a look. */
const MAY_START_SERVER =
  /[^&>|]&(?![&>])|(?:port[= ]|-p ?|:)\d{2,5}\b|\b(?:nohup|setsid|start|daemon\w*|\w*serve\w*)\b/i;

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
  timer?: NodeJS.Timeout;
}

/** Tells the model when its commands start to listen on a port. It looks while they run, so no result has to wait. */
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
    watch.mayHaveNews ||= MAY_START_SERVER.test(commandLine);
    watch.since = performance.now();
    // Commands that follow each other closely put the look off. Waits for one command must not.
    if (commandLine || watch.since > watch.dueAt || watch.dueAt > watch.since + FIRST_LOOK_MS)
      this.#lookLater(thread, watch);
  }

  /** The notes that go with a result. Each port is named once. */
  async take(thread: T): Promise<string[]> {
    const notes = [...(this.#watches.get(thread)?.values() ?? [])].map(async (watch) => {
      const { mayHaveNews } = watch;
      Object.assign(watch, { isInCommand: false, mayHaveNews: false });
      // What was seen earlier may have gone, as a test's own server has.
      const found = mayHaveNews ? await this.#look(watch) : undefined;
      return this.#noteOn(thread, watch, found?.ports ?? []) ?? [];
    });
    return (await Promise.all(notes)).flat();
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
    const age = performance.now() - watch.since;
    const pause = Math.min(FIRST_LOOK_MS + age / 8, LONGEST_PAUSE_MS);
    const look = async () => {
      const found = await this.#look(watch);
      if (!found) return;
      const news = found.ports.filter((port) => !watch.told.includes(port));
      const isOver = (!found.hasProcesses && !watch.isInCommand) || age > GIVE_UP_MS;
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
  async #look(watch: Watch) {
    const { target } = watch;
    const machine = this.machines.to(target);
    const find = async () =>
      machine.isConnected && this.consent.use(target) !== 'denied'
        ? machine.markedPorts(`${VARIABLE}=${this.#run}`)
        : undefined;
    const found = await find().catch(dropError('looking for new ports'));
    if (found) watch.told = watch.told.filter((port) => found.ports.includes(port));
    return found;
  }
}

function describe(ports: readonly number[], { id }: Target): string {
  const more = ports.length > MAX_NAMED ? ` and ${ports.length - MAX_NAMED} more` : '';
  const named = `${ports.length > 1 ? 'ports' : 'port'} ${ports.slice(0, MAX_NAMED).join(', ')}${more}`;
  return `A command now listens on ${named} in ${id}. To let the person open it, call env_forward.`;
}
