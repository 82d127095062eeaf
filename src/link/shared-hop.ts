import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../base/error.ts';
import { settingsFile } from '../base/folders.ts';
import { Reader } from '../base/reader.ts';
import { scriptArgv } from '../base/script.ts';
import { dropError } from '../base/trace.ts';
import type { ConnectionUse, Explanation, Hop, SharedConnections, WrapOptions } from '../hops/hop.ts';
import type { Target } from '../hops/target.ts';
import { type Client, connectClient } from './client.ts';
import { type Connection, ConnectionPool, type Opened, type Passed, type Unusable } from './connection-pool.ts';
import { type Channel, type Stage, type Waiting, waitForShell } from './dial.ts';
import { HopError } from './errors.ts';
import { Heartbeat } from './heartbeat.ts';
import { closeKept, type Keeping, keepingFor, keptSocket } from './kept-connection.ts';
import { Login, type LoginSettings } from './logins/login.ts';
import { prepareLogin } from './logins/prepare.ts';
import { clientArguments, type NearSide, type StreamOptions } from './near-side.ts';
import CALL_CLIENT from './scripts/call-client.sh';
import HOLD_CONNECTION from './scripts/hold-connection.sh';
import RUN_WHEN_ORPHANED from './scripts/run-when-orphaned.sh';
import { endStream } from './stream.ts';
import { startWatcher } from './watcher.ts';

export interface SharedHopSettings extends LoginSettings {
  /** How long the first hop's connection outlives its last use. */
  readonly keepSeconds?: number;
  readonly sshForwards?: boolean;
}

/** What a shared hop needs of the link that it belongs to. */
export interface HopOwner {
  readonly target: Target;
  readonly near: NearSide;
  /** Dials this hop and no further, for a shell that is asked nothing. */
  dialAlone(stage: Stage): Promise<Channel>;
  /** Throws if the link has failed, after which nothing logs in for it. */
  checkAlive(): void;
  ping(): Promise<unknown>;
  onDead(seconds: number): void;
}

type Dial = (stage: Stage) => Promise<Channel>;

// These never reach the person: the pool acts on them.
const FULL: Explanation = { cause: 'the server allows no more sessions', advice: 'Try again.', mayPass: true };
const GONE: Explanation = { cause: 'its connection has closed', advice: 'Try again.', mayPass: true };
const STALE: Explanation = { ...GONE };
const UNUSABLE = new Map<Explanation, Unusable>([
  [FULL, 'full'],
  [GONE, 'gone'],
  [STALE, 'stale'],
]);

/** A connection from before this process may have died unnoticed, as when the laptop slept. */
const STALE_PROBE_AFTER_MS = 1000;
const STALE_AFTER_MS = 6000;

/** A hop whose client logs in. It does so as seldom as it can, and notices when the connection dies. */
export class SharedHop {
  readonly notes: string[] = [];
  readonly #pool = new ConnectionPool();
  readonly #held: Channel[] = [];
  readonly #heartbeat = new Heartbeat({
    ping: () => this.owner.ping(),
    probe: (signal) => this.#probe(this.#pool.connections[0], signal),
    onDead: (seconds) => this.#onDead(seconds),
  });

  constructor(
    private readonly hop: Hop,
    private readonly connections: SharedConnections,
    private readonly owner: HopOwner,
    private readonly settings: SharedHopSettings,
  ) {}

  /** For a client that is started outside the link, on a terminal. */
  get sharing(): ConnectionUse | undefined {
    const socket = this.#pool.connections.at(-1)?.socket;
    return socket === undefined ? undefined : { use: 'share', socket };
  }

  /** Calls `dial` with this hop's stage, and again with another if that one cannot be used. */
  async dial(dial: Dial, { lasting = false, inBackground }: StreamOptions): Promise<Channel> {
    if (inBackground) return this.#dialInBackground(dial);
    return this.#pool.dial({
      lasting,
      share: (connection) => this.#share(dial, connection),
      connect: () => this.#connect(dial),
      addConnection: () => this.#addConnection(),
    });
  }

  /**
   * Connects to the socket of a connection that this process made on this machine. One that is the user's, or is kept,
   * is left alone: ssh can exit when a program that opened channels through it goes away.
   */
  openControlSocket(): Client | undefined {
    const [connection] = this.#pool.connections;
    if (this.owner.near.hop || connection?.origin !== 'own' || connection.socket === 'none') return undefined;
    const client = connectClient(connection.socket);
    // ssh does not close the channels of a program that was killed, and would wait for them for ever.
    void client.ended.then(startWatcher(RUN_WHEN_ORPHANED, ...this.connections.close(connection.socket)));
    this.#heartbeat.watch(client);
    return client;
  }

  close(): void {
    for (const channel of this.#held.splice(0)) channel.destroy();
  }

  async #dialInBackground(dial: Dial): Promise<Channel> {
    const [connection] = this.#pool.connections;
    const passed = connection && (await this.#share(dial, connection));
    if (typeof passed === 'object') return passed.channel;
    throw new EnvhopError('busy', `${this.hop.id} has no session to spare.`);
  }

  async #connect(dial: Dial): Promise<Opened> {
    const { keepSeconds, sshForwards: forwards = false } = this.settings;
    const keeping = this.owner.near.hop ? undefined : keepingFor(keepSeconds);
    const kept = keeping && this.#keptSocket(keeping);
    for (const connection of this.#earlierConnections(kept)) {
      const passed = await this.#share(dial, connection, { isEarlier: true });
      if (passed === 'stale' && connection.origin === 'kept') await closeKept(this.connections, connection.socket);
      if (typeof passed !== 'object') continue;
      if (connection.origin === 'kept') this.#noteForwards();
      return { ...passed, connection, neededPerson: true };
    }
    this.#noteForwards();
    if (!kept) return this.#logIn(dial, (socket) => ({ use: 'open', socket }), forwards);
    // Recorded first, so that there is never a connection which `envhop disconnect` cannot find.
    await (await import('./kept-records.ts')).recordKept(this.owner.target, kept, keeping.group);
    return this.#logIn(dial, () => ({ use: 'keep', socket: kept, seconds: keeping.seconds }), forwards);
  }

  #earlierConnections(kept: string | undefined): Connection[] {
    const { usersSocket } = this.connections;
    return [
      ...(usersSocket ? [{ socket: usersSocket, origin: 'users' } as const] : []),
      ...(kept ? [{ socket: kept, origin: 'kept' } as const] : []),
    ];
  }

  async #addConnection(): Promise<Opened> {
    const opened = await this.#logIn(this.owner.dialAlone, (socket) => ({ use: 'hold', socket }), false);
    this.#held.push(await opened.channel);
    return opened;
  }

  async #logIn(dial: Dial, useOf: (socket: string) => ConnectionUse, forwards: boolean): Promise<Opened> {
    this.owner.checkAlive();
    const { target, near } = this.owner;
    const { socket, askpass } = await prepareLogin(near);
    const use = useOf(socket ?? 'none');
    const login = new Login({ target, near, askpass, use, connections: this.connections }, this.settings);
    const passed = await this.#pass(dial, {
      options: { ...this.#wrapOptions(use), mayPrompt: askpass !== undefined, forwards },
      nonce: login.nonce,
      wrap: (argv) => login.wrap(use.use === 'hold' ? scriptArgv(HOLD_CONNECTION, use.socket, ...argv) : argv),
      answer: (question) => login.answer(question),
      giveUp: (waiting) => login.supervise(waiting),
      explain: (usual) => login.explain(usual),
    });
    login.succeeded();
    const connection = { socket: use.socket, origin: use.use === 'keep' ? 'kept' : 'own' } as const;
    return { ...passed, connection, neededPerson: login.neededPerson };
  }

  async #share(dial: Dial, connection: Connection, { isEarlier = false } = {}): Promise<Passed | Unusable> {
    const forwards = isEarlier && connection.origin === 'users' && this.settings.sshForwards;
    const options = { ...this.#wrapOptions({ use: 'share', socket: connection.socket }), forwards };
    const unlessStale = (waiting: Waiting) =>
      Promise.race([waitForShell(options, waiting), this.#whenStale(connection, waiting.signal)]);
    try {
      return await this.#pass(dial, {
        options,
        giveUp: isEarlier ? unlessStale : undefined,
        explain: (usual, output) => (this.connections.isFull(output) ? FULL : usual.mayPass ? GONE : usual),
      });
    } catch (error) {
      const reason = error instanceof HopError && UNUSABLE.get(error.explanation);
      if (reason) return reason;
      throw error;
    }
  }

  /** Resolves as soon as the shell behind this hop has greeted. */
  #pass(dial: Dial, stage: Omit<Stage, 'hop'>): Promise<Passed> {
    return new Promise((resolve, reject) => {
      const channel = dial({
        ...stage,
        hop: this.hop,
        onGreeted: (client) => {
          this.#heartbeat.watch(client);
          resolve({ client, channel });
        },
      });
      channel.catch(reject);
    });
  }

  async #whenStale(connection: Connection, signal: AbortSignal): Promise<Explanation> {
    await sleep(STALE_PROBE_AFTER_MS, undefined, { signal });
    const answered = this.#probe(connection, signal).then(() => true);
    // A server that answers has slow login files, which have their own limit.
    if (await Promise.race([answered, sleep(STALE_AFTER_MS, false, { signal })])) return new Promise(() => {});
    return STALE;
  }

  /** Resolves when the server answers, or when nothing can be learnt this way. */
  async #probe(connection: Connection | undefined, signal: AbortSignal): Promise<void> {
    if (!connection) return;
    const { near } = this.owner;
    const argv = this.connections.probe(connection.socket);
    const stream = await near.stream(CALL_CLIENT, clientArguments(this.hop, near.hop, argv), { inBackground: true });
    const end = () => endStream(stream);
    signal.addEventListener('abort', end);
    stream.stdin.end();
    if (signal.aborted) end();
    await new Reader(stream.stderr).until(this.connections.probeAnswer, 1 << 20);
    signal.removeEventListener('abort', end);
    stream.destroy();
    signal.throwIfAborted();
  }

  #onDead(seconds: number): void {
    const kept = this.#pool.connections.find(({ origin }) => origin === 'kept');
    if (kept) closeKept(this.connections, kept.socket).catch(dropError('closing a dead connection'));
    this.owner.onDead(seconds);
  }

  #keptSocket(keeping: Keeping): string | undefined {
    const socket = keptSocket(this.owner.target, this.connections, this.settings.sshForwards ?? false, keeping);
    if (!socket)
      this.#note(
        "The connection is not kept, since the path of envhop's state folder is too long or odd for a socket.",
      );
    return socket;
  }

  #noteForwards(): void {
    if (!this.connections.hasForwards || this.settings.sshForwards) return;
    const advice = `To turn them on, set ssh_forwards = true in ${settingsFile()}.`;
    this.#note(`The port forwards that the ssh config has for ${this.hop.id} are off. ${advice}`);
  }

  #note(text: string): void {
    if (!this.notes.includes(text)) this.notes.push(text);
  }

  #wrapOptions(connection: ConnectionUse): WrapOptions {
    return { connectSeconds: this.settings.connectSeconds, connection };
  }
}
