import type { EnvhopError } from '../base/error.ts';
import { type Script, type ScriptCall, scriptArgv } from '../base/script.ts';
import { dropError, traceDropped } from '../base/trace.ts';
import type { Hop, Meaning } from '../hops/hop.ts';
import { type Pin, pinsOf } from '../hops/pin.ts';
import type { Target } from '../hops/target.ts';
import type { Client } from './client.ts';
import { type Channel, dial, type Stage } from './dial.ts';
import { HopError, LinkLostError } from './errors.ts';
import { type Facts, readFacts } from './facts.ts';
import { lookUp } from './look-up.ts';
import { clientArguments, type NearSide, type StreamOptions } from './near-side.ts';
import CALL_CLIENT from './scripts/call-client.sh';
import IS_SH from './scripts/is-sh.sh';
import SET_UP from './scripts/set-up.sh';
import SIGNAL_GROUP from './scripts/signal-group.sh';
import { SharedHop, type SharedHopSettings } from './shared-hop.ts';
import { type Reply, Shell } from './shell.ts';
import { openStream, type SideStream } from './stream.ts';

export interface LinkOptions extends SharedHopSettings {
  /** The process needs one stream in the target, so that stream may own the connection and no shell opens for it. */
  readonly oneStream?: boolean;
  /** A client on this process's terminal may ask the person there. */
  readonly mayPrompt?: boolean;
}

export interface OpenLink {
  readonly shell: Shell;
  readonly facts: Facts;
  /** Changes when something that a hop names is replaced, such as a container. */
  readonly identity: string;
  readonly pins: readonly Pin[];
  readonly notes: readonly string[];
}

interface DialRequest extends StreamOptions {
  readonly target: Target;
  readonly call?: ScriptCall;
}

/** A stream that ends sooner than this never needs to know what its hop's name meant. */
const LATE_LOOK_UP_MS = 250;
const LEASE_HEARTBEAT_MS = 5000;

/**
 * The way into one target: a live shell for small requests, opened at first need, and side streams for the rest.
 * A link that has failed stays failed; `Links` then makes a new one.
 */
export class Link implements NearSide {
  /** Why this link is of no more use. */
  failure: EnvhopError | undefined;
  /** Once its name has been looked up, this is bound to what the name meant then. */
  hop: Hop | undefined;
  #opening: Promise<OpenLink> | undefined;
  #preparing: Promise<void> | undefined;
  #meaning: Promise<Meaning | undefined> | undefined;
  #shell: Shell | undefined;
  /** Answers pings while there are only streams. */
  #spareShell: Promise<Shell> | undefined;
  #shared: SharedHop | undefined;
  #leaseTimer: NodeJS.Timeout | undefined;
  #wasDialled = false;
  #streams = 0;
  /** What ends with this link. Absent once it has. */
  #dependents: (() => void)[] | undefined = [];

  constructor(
    readonly target: Target,
    /** The link from which the last hop is taken. Only `local` has none. */
    readonly parent: Link | undefined,
    readonly options: LinkOptions,
  ) {
    this.hop = target.hops.at(-1);
  }

  get isConnected(): boolean {
    return this.#shell !== undefined && this.#dependents !== undefined && !this.failure;
  }

  open(): Promise<OpenLink> {
    this.#opening ??= this.#open().catch((error) => this.#fail(error));
    return this.#opening;
  }

  async run(script: Script, args?: readonly string[], seconds?: number): Promise<Reply> {
    return (await this.open()).shell.run(script, args, seconds);
  }

  async ping(): Promise<void> {
    await (await this.open()).shell.ping();
  }

  /** Runs a script on streams of its own, so that bulk data never blocks the shell. */
  async stream(script: Script, args: readonly string[] = [], options: StreamOptions = {}): Promise<SideStream> {
    if (this.options.oneStream || !this.hop) await this.#prepare().catch((error) => this.#fail(error));
    else await this.open();
    // The name may mean something else by now, which only a new link would notice.
    if (this.failure) throw this.failure;
    const stream = await openStream(this.target, script, args, {
      dial: (call) => this.#dial({ ...options, target: this.target, call }),
      signal: async (signal, pid) => void (await this.run(SIGNAL_GROUP, [signal.slice('SIG'.length), pid])),
    });
    for (const link of this.#path()) link.#carry(stream);
    return stream;
  }

  /** Returns the argv that, run on a terminal here or in `from`, runs `inner` on a terminal in the target. */
  async terminalArgv(inner: readonly string[], from?: Link): Promise<string[]> {
    await this.open();
    const path = this.#path().slice(from?.target.hops.length);
    await Promise.all(path.slice(0, -1).map(refuseReplacedShell));
    // From a job nobody could answer.
    const mayPrompt = this.options.mayPrompt && !from;
    return path.reduceRight((argv, link) => link.#argvThrough(argv, { terminal: true, mayPrompt }), [...inner]);
  }

  /** Returns the argv that, run where the last hop starts, runs `inner` in the target. */
  async argvFromParent(inner: readonly string[]): Promise<string[]> {
    await this.open();
    return this.#argvThrough([...inner], {});
  }

  /** Connects to the socket through which the last hop's client shares its connection, if there is one to use. */
  async openControlSocket(): Promise<Client | undefined> {
    await this.open();
    const client = this.#shared?.openControlSocket();
    if (client) this.onClose(client.destroy);
    return client;
  }

  /** Calls `end` when this link is closed or lost. */
  onClose(end: () => void): void {
    if (this.#dependents) this.#dependents.push(end);
    else end();
  }

  async close(): Promise<void> {
    this.#endDependents();
    const closed = this.#opening?.then(({ shell }) => shell.close()).catch(dropError('closing a link'));
    // One that is still connecting closes when it has, and nobody waits for that.
    if (this.#shell) await closed;
    this.#closeSpareShell();
    this.#shared?.close();
  }

  #endDependents(): void {
    for (const end of this.#dependents ?? []) end();
    this.#dependents = undefined;
  }

  #fail(error: EnvhopError): never {
    // An outer hop's failure is reworded for this target.
    this.failure = error instanceof HopError ? new HopError(this.target, error.hop, error.explanation) : error;
    throw this.failure;
  }

  async #open(): Promise<OpenLink> {
    // An outer shell opens first, so that it owns the connection and outlives every stream on it.
    const outer = this.parent?.hop ? await this.parent.open() : undefined;
    await this.#prepare();
    const meaning = this.#lookUp();
    // Awaited below. If the dial fails too, its reason is the one to give.
    meaning.catch(dropError('looking up a hop'));
    const { target } = this;
    const shell = new Shell(target, await this.#dial({ target, call: { script: SET_UP }, lasting: true }));
    void shell.lost.then((error) => {
      this.failure ??= error;
      this.#endDependents();
      this.#shared?.close();
    });
    try {
      const [facts, found] = await Promise.all([readFacts(shell), meaning]);
      this.#shell = shell;
      return {
        shell,
        facts,
        identity: [outer?.identity, found?.identity].filter(Boolean).join('>'),
        pins: [...(outer?.pins ?? []), ...pinsOf(target, found)],
        notes: [...(outer?.notes ?? []), ...(this.#shared?.notes ?? [])],
      };
    } catch (error) {
      await shell.close();
      throw error;
    }
  }

  /** Does what must come before this target is first dialled. */
  #prepare(): Promise<void> {
    this.#preparing ??= (async () => {
      if (!this.parent) return;
      await this.parent.#prepare();
      if (this.hop?.lookUp?.first) await this.#lookUp();
      this.#shared = this.#shareHop(this.parent);
    })();
    return this.#preparing;
  }

  #lookUp(options: StreamOptions = {}): Promise<Meaning | undefined> {
    this.#meaning ??= this.#findMeaning(options).catch((error: unknown) => {
      if (options.inBackground) this.#meaning = undefined;
      throw error;
    });
    return this.#meaning;
  }

  async #findMeaning(options: StreamOptions): Promise<Meaning | undefined> {
    const { hop, parent } = this;
    if (!hop?.lookUp || !parent) return undefined;
    // The near side's connection must outlast the look-up's stream.
    if (parent.hop && !options.inBackground) await parent.open();
    const answer = await lookUp(parent, hop, hop.lookUp, { ...options, seconds: this.options.connectSeconds });
    if (!('cause' in answer)) this.hop = answer.hop ?? hop;
    else if (hop.lookUp.optional) return undefined;
    else throw new HopError(this.target, hop, answer);
    this.#keepActive();
    return answer;
  }

  /** Takes this link's hop, and the outer ones before it. `inner` are the stages that follow. */
  async #dial(request: DialRequest, inner: readonly Stage[] = []): Promise<Channel> {
    // The first dial goes by the name, beside its look-up. Every later one goes to what the name meant then.
    if (this.#wasDialled) await this.#lookUp();
    this.#wasDialled = true;
    this.#keepActive();
    const next = (stage: Stage) => this.#dialOuter(request, [stage, ...inner]);
    const { connectSeconds } = this.options;
    return this.#shared?.dial(next, request) ?? next({ hop: this.hop, options: { connectSeconds } });
  }

  #dialOuter(request: DialRequest, stages: [Stage, ...Stage[]]): Promise<Channel> {
    return this.parent?.hop ? this.parent.#dial(request, stages) : dial(request.target, stages, request.call);
  }

  #shareHop(near: Link): SharedHop | undefined {
    const { hop, target } = this;
    const owner = {
      target,
      near,
      dialAlone: (stage: Stage) => this.#dialOuter({ target, lasting: true }, [stage]),
      checkAlive: () => {
        if (this.failure) throw this.failure;
      },
      ping: async () => (this.#shell ?? (await this.#openSpareShell()))?.ping(),
      onDead: (seconds: number) => {
        this.failure ??= new LinkLostError(target, `no answer for ${seconds} s`);
        this.#shell?.abandon(`no answer for ${seconds} s`);
      },
    };
    return hop?.connections && new SharedHop(hop, hop.connections, owner, this.options);
  }

  /** A shell that lives on behind a cut link proves nothing, so a lease is told again and again that it is in use. */
  #keepActive(): void {
    if (!this.hop?.heartbeat || this.#leaseTimer) return;
    const { script, args } = this.hop.heartbeat;
    const beat = async () => (this.#shell ?? (await this.#openSpareShell()))?.run(script, args);
    this.#leaseTimer = setInterval(() => {
      if (this.failure) return clearInterval(this.#leaseTimer);
      beat().catch((error) => {
        traceDropped('keeping a lease active', error);
        this.#closeSpareShell();
      });
    }, LEASE_HEARTBEAT_MS).unref();
    this.onClose(() => clearInterval(this.#leaseTimer));
  }

  /** Notes a stream that passes through this link's hop. */
  #carry({ status }: SideStream): void {
    const lookUpLate = () => this.#lookUp({ inBackground: true }).catch(dropError('looking up a hop'));
    const timer = this.#meaning ? undefined : setTimeout(lookUpLate, LATE_LOOK_UP_MS).unref();
    this.#streams++;
    void Promise.allSettled([status]).then(() => {
      clearTimeout(timer);
      // It would keep a connection open that belongs to a stream.
      if (--this.#streams === 0) this.#closeSpareShell();
    });
  }

  #openSpareShell(): Promise<Shell> | undefined {
    const { target } = this;
    if (this.#streams === 0) return undefined;
    this.#spareShell ??= this.#dial({ target, inBackground: true }).then((channel) => new Shell(target, channel));
    return this.#spareShell;
  }

  #closeSpareShell(): void {
    this.#spareShell?.then((shell) => shell.close()).catch(dropError('closing a spare shell'));
    this.#spareShell = undefined;
  }

  #argvThrough(inner: string[], how: { terminal?: boolean; mayPrompt?: boolean }): string[] {
    const { hop, parent, options } = this;
    if (!hop) return inner;
    const argv = hop.wrap(inner, { ...how, connectSeconds: options.connectSeconds, connection: this.#shared?.sharing });
    return parent?.hop?.entersAccount ? scriptArgv(CALL_CLIENT, ...clientArguments(hop, parent.hop, argv)) : argv;
  }

  /** The links of each hop, outermost first. */
  #path(): Link[] {
    return this.parent ? [...this.parent.#path(), this] : [];
  }
}

/** A login file that starts another shell drops ssh's command, which would leave a terminal on the outer host. */
async function refuseReplacedShell(link: Link): Promise<void> {
  if (!link.hop?.connections || (await link.run(IS_SH)).status === 0) return;
  throw new HopError(link.target, link.hop, {
    cause: 'a login file there starts another shell, so no terminal can pass through',
    advice: 'Have that file do so only in an interactive shell.',
  });
}
