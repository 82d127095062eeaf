import { socketFolder, suitsSockets } from '../base/folders.ts';
import { CLAIM_SCRATCH } from '../base/owner.ts';
import { type Script, scriptArgv } from '../base/script.ts';
import type { Hop, Meaning } from '../hops/hop.ts';
import { type Pin, pinsOf } from '../hops/pin.ts';
import type { Target } from '../hops/target.ts';
import { type Channel, dial, newNonce, type Stage } from './dial.ts';
import { HopError, type LinkLostError } from './errors.ts';
import { type Facts, readFacts, SHELL_SET_UP } from './facts.ts';
import { lookUp } from './look-up.ts';
import { callingClient } from './profile.ts';
import { installAskpass } from './prompts/askpass.ts';
import { Login } from './prompts/login.ts';
import type { Person } from './prompts/person.ts';
import CALL_CLIENT from './scripts/call-client.sh';
import { type Reply, Shell } from './shell.ts';
import { openStream, type SideStream } from './stream.ts';

export interface LinkOptions {
  readonly connectSeconds: number;
  readonly person: Person;
  /** The process needs one stream in the target, so that stream may own the connection and no shell opens for it. */
  readonly oneStream?: boolean;
}

export interface OpenLink {
  readonly shell: Shell;
  readonly facts: Facts;
  /** Changes when something that a hop names is replaced, such as a container. */
  readonly identity: string;
  readonly pins: readonly Pin[];
  readonly notes: readonly string[];
}

/**
 * The way into one target: a live shell for small requests, opened at first need, and side streams for the rest.
 * A link that has failed stays failed; `Links` then makes a new one.
 */
export class Link {
  /** Why this link is of no more use. */
  failure: HopError | LinkLostError | undefined;
  /** Once its name has been looked up, this is bound to what the name meant then. */
  hop: Hop | undefined;
  #opening: Promise<OpenLink> | undefined;
  #preparing: Promise<void> | undefined;
  #meaning: Promise<Meaning | undefined> | undefined;
  #socket: string | undefined;
  #connected = false;
  #askpass: string | undefined;

  constructor(
    readonly target: Target,
    /** The link from which the last hop is taken. Only `local` has none. */
    readonly parent: Link | undefined,
    readonly options: LinkOptions,
  ) {
    this.hop = target.hops.at(-1);
  }

  open(): Promise<OpenLink> {
    this.#opening ??= this.#open().catch((error) => this.#fail(error));
    return this.#opening;
  }

  async run(script: Script | string, args?: readonly string[], seconds?: number): Promise<Reply> {
    return (await this.open()).shell.run(script, args, seconds);
  }

  async ping(): Promise<void> {
    await this.run(':');
  }

  /** Runs a script on streams of its own, so that bulk data never blocks the shell. */
  async stream(script: Script | string, args: readonly string[] = []): Promise<SideStream> {
    if (this.options.oneStream || !this.hop) await this.#prepare().catch((error) => this.#fail(error));
    else await this.open();
    // The name may mean something else by now, which only a new link would notice.
    if (this.failure) throw this.failure;
    return openStream(this.target, (command) => this.#dial(command), script, args);
  }

  /** Returns the argv that, run on a terminal here or in `from`, runs `inner` on a terminal in the target. */
  async terminalArgv(inner: readonly string[], from?: Link): Promise<string[]> {
    await this.open();
    const path = this.#path().slice(from?.target.hops.length);
    await Promise.all(path.slice(0, -1).map(refuseHijackedLogin));
    return path.reduceRight((argv, link) => link.#onTerminal(argv), [...inner]);
  }

  /** Returns the argv that, run where the last hop starts, runs `inner` in the target. Only for a hop with no login. */
  async argvFromParent(inner: readonly string[]): Promise<string[]> {
    await this.open();
    const { hop, parent, options } = this;
    if (!hop) return [...inner];
    return scriptArgv(CALL_CLIENT, parent?.hop?.entersAccount ? hop.client : '', ...hop.wrap(inner, options));
  }

  async close(): Promise<void> {
    const closed = this.#opening?.then(({ shell }) => shell.close()).catch(() => {});
    // One that is still connecting closes when it has, and nobody waits for that.
    if (await Promise.race([this.#opening, undefined]).catch(() => undefined)) await closed;
  }

  #fail(error: HopError | LinkLostError): never {
    // An outer hop's failure is reworded for this target.
    this.failure = error instanceof HopError ? new HopError(this.target, error.hop, error.explanation) : error;
    throw this.failure;
  }

  async #open(): Promise<OpenLink> {
    // An outer shell opens first, so that it owns the connection and outlives every stream on it.
    const outer = this.parent?.hop ? await this.parent.open() : undefined;
    await this.#prepare();
    const meaning = this.#lookUp();
    meaning.catch(() => {});
    const shell = new Shell(this.target, await this.#dial(`${SHELL_SET_UP}\n${CLAIM_SCRATCH}`));
    void shell.lost.then((error) => {
      this.failure ??= error;
    });
    try {
      const [facts, meant] = await Promise.all([readFacts(shell), meaning]);
      const identity = [outer?.identity, meant?.identity].filter(Boolean).join('>');
      return { shell, facts, identity, notes: [], pins: [...(outer?.pins ?? []), ...pinsOf(this.target, meant)] };
    } catch (error) {
      await shell.close();
      throw error;
    }
  }

  /** Does what must come before this target is first dialled. */
  #prepare(): Promise<void> {
    this.#preparing ??= (async () => {
      const { hop, parent } = this;
      if (!hop || !parent) return;
      await parent.#prepare();
      if (hop.lookUp?.first) this.hop = (await this.#lookUp())?.hop ?? hop;
      if (!hop.logsIn) return;
      const folder = parent.hop ? (await parent.open()).facts.scratch : socketFolder();
      if (!parent.hop || suitsSockets(folder)) this.#socket = `${folder}/${newNonce().slice(0, 8)}`;
      this.#askpass = await installAskpass(parent);
    })();
    return this.#preparing;
  }

  #lookUp(): Promise<Meaning | undefined> {
    this.#meaning ??= lookUp(this);
    return this.#meaning;
  }

  #dial(command: string): Promise<Channel> {
    const [first = this.#stage(), ...rest] = this.#path().map((link) => link.#stage());
    return dial(this.target, [first, ...rest], command);
  }

  #onTerminal(inner: string[]): string[] {
    const { hop, options } = this.#stage();
    const argv = hop?.wrap(inner, { ...options, terminal: true }) ?? inner;
    return hop && this.parent?.hop?.entersAccount
      ? ['sh', '-c', callingClient(hop, this.parent.hop), 'sh', ...argv]
      : argv;
  }

  /** The links of each hop, outermost first. */
  #path(): Link[] {
    return this.parent ? [...this.parent.#path(), this] : [];
  }

  #stage(): Stage {
    const { connectSeconds, person } = this.options;
    // The first to cross a network owns the connection; all later ones ride on it.
    const sharing = this.#socket === undefined ? undefined : { socket: this.#socket, owner: !this.#connected };
    this.#connected = true;
    const login = this.parent && this.#askpass ? new Login(this.target, this.parent, this.#askpass, person) : undefined;
    return { hop: this.hop, options: { connectSeconds, sharing }, login };
  }
}

/** A login file that starts another shell drops ssh's command, which would leave a terminal on the outer host. */
async function refuseHijackedLogin(link: Link): Promise<void> {
  if (!link.hop?.logsIn || (await link.run('[ "${0##*/}" = sh ]')).status === 0) return;
  throw new HopError(link.target, link.hop, {
    cause: 'a login file there starts another shell, so no terminal can pass through',
    advice: 'Have that file do so only in an interactive shell.',
  });
}
