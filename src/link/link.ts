import { socketFolder, suitsSockets } from '../config/folders.ts';
import type { Hop, Identity } from '../target/hop.ts';
import type { Target } from '../target/target.ts';
import { type Channel, dial, newNonce, type Stage } from './dial.ts';
import { explainFailure, HopError, type LinkLostError } from './errors.ts';
import { type Facts, readFacts, SHELL_SET_UP } from './facts.ts';
import { type Reply, Shell } from './shell.ts';
import { openStream, type SideStream } from './stream.ts';

export interface LinkOptions {
  readonly connectSeconds: number;
  /** The first hop may use the terminal to ask for a password. */
  readonly mayPrompt?: boolean;
}

export interface OpenLink {
  readonly shell: Shell;
  readonly facts: Facts;
  /** Changes when something that a hop names is replaced, such as a container. */
  readonly identity: string;
}

/**
 * The way into one target: a live shell for small requests, opened at first need, and side streams for the rest.
 * A link that has failed stays failed; `Links` then makes a new one.
 */
export class Link {
  /** Why this link is of no more use. */
  failure: HopError | LinkLostError | undefined;
  readonly hop: Hop | undefined;
  #opening: Promise<OpenLink> | undefined;
  #scratch: string | undefined;
  #socket: string | undefined;

  constructor(
    readonly target: Target,
    /** The link from which the last hop is taken. Only `local` has none. */
    readonly parent: Link | undefined,
    readonly options: LinkOptions,
  ) {
    this.hop = target.hops.at(-1);
  }

  open(): Promise<OpenLink> {
    this.#opening ??= this.#open().catch((error: HopError | LinkLostError) => {
      // An outer hop's failure is reworded for this target.
      this.failure = error instanceof HopError ? new HopError(this.target, error.hop, error.explanation) : error;
      throw this.failure;
    });
    return this.#opening;
  }

  async run(script: string, args?: readonly string[]): Promise<Reply> {
    return (await this.open()).shell.run(script, args);
  }

  /** Runs a script on streams of its own, so that bulk data never blocks the shell. */
  async stream(script: string, args: readonly string[] = []): Promise<SideStream> {
    for (const link of this.#path()) {
      if (link.hop?.identity?.ambiguous) await link.open();
    }
    return openStream(this.target, (command) => this.#dial(command), script, args);
  }

  /** Returns the argv that, run here on a terminal, runs `inner` on a terminal in the target. */
  async terminalArgv(inner: readonly string[]): Promise<string[]> {
    await this.open();
    return this.#path()
      .map((link) => link.#stage())
      .reduceRight((argv, { hop, options }) => hop?.wrap(argv, { ...options, terminal: true }) ?? argv, [...inner]);
  }

  async close(): Promise<void> {
    const open = await Promise.race([this.#opening, undefined]).catch(() => undefined);
    await open?.shell.close();
  }

  async #open(): Promise<OpenLink> {
    // An outer shell opens first, so that it owns the connection and outlives every stream on it.
    const outer = this.parent?.hop ? await this.parent.open() : undefined;
    const identifying = this.#identify(this.hop?.identity);
    identifying.catch(() => {});
    if (this.hop?.identity?.ambiguous) await identifying;
    const shell = new Shell(this.target, await this.#dial(SHELL_SET_UP));
    void shell.lost.then((error) => {
      this.failure ??= error;
    });
    try {
      const [facts, identity] = await Promise.all([readFacts(shell), identifying]);
      this.#scratch = facts.scratch;
      return { shell, facts, identity: [outer?.identity, identity].filter(Boolean).join('>') };
    } catch (error) {
      await shell.close();
      throw error;
    }
  }

  async #identify(identity: Identity | undefined): Promise<string> {
    if (!identity || !this.parent) return '';
    const { status, stdout, stderr } = await this.parent.run('"$@"', identity.argv);
    const answer = status === 0 ? identity.read(stdout.toString()) : explainFailure(this.hop, stderr);
    if (typeof answer === 'string') return answer;
    throw new HopError(this.target, this.hop, answer);
  }

  #dial(command: string): Promise<Channel> {
    const [first = { options: { connectSeconds: this.options.connectSeconds } }, ...rest] = this.#path().map((link) =>
      link.#stage(),
    );
    return dial(this.target, [first, ...rest], command);
  }

  /** The links of each hop, outermost first. */
  #path(): Link[] {
    return this.parent ? [...this.parent.#path(), this] : [];
  }

  #stage(): Stage {
    const { hop, parent } = this;
    const { connectSeconds, mayPrompt } = this.options;
    if (hop?.sameMachine || !parent) return { hop, options: { connectSeconds } };
    // The first to cross a network owns the connection; all later ones ride on it.
    const owner = this.#socket === undefined;
    const folder = parent.hop ? parent.#scratch : socketFolder();
    if (owner && (!parent.hop || suitsSockets(folder))) this.#socket = `${folder}/${newNonce().slice(0, 8)}`;
    const sharing = this.#socket === undefined ? undefined : { socket: this.#socket, owner };
    return { hop, options: { connectSeconds, sharing, mayPrompt: mayPrompt && owner && !parent.hop } };
  }
}
