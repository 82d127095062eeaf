import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Client } from './client.ts';
import type { Channel } from './dial.ts';

/** One login to a hop, which several streams can share. */
export interface Connection {
  readonly socket: string;
  /** `users` and `kept` were there before this process, and stay after it. */
  readonly origin: 'own' | 'users' | 'kept';
}

/** A dial that has passed this hop, and may still have others to take. */
export interface Passed {
  readonly client: Client;
  readonly channel: Promise<Channel>;
}

export interface Opened extends Passed {
  readonly connection: Connection;
  /** Whether the person had a part in the login. */
  readonly neededPerson: boolean;
}

/** Why a connection took no stream: it allows no more sessions, it has closed, or it does not answer. */
export type Unusable = 'full' | 'gone' | 'stale';

/** One dial's ways through the hop. */
export interface Attempt {
  /** It is a live shell, so nothing can wait for it to end. */
  readonly lasting: boolean;
  share(connection: Connection): Promise<Passed | Unusable>;
  /** Finds or makes the first connection, and passes through it. */
  connect(): Promise<Opened>;
  /** Logs in once more, for a connection that only waits for streams. */
  addConnection(): Promise<Opened>;
}

/** How long streams wait for a turn before another login is the lesser evil. What they wait for may never end. */
const WAIT_MS = 2000;
const WAIT_FOR_PERSON_MS = 20_000;
/** A server counts a session for a moment after its client has ended. */
const RETRIES_AFTER_END = 4;
const RETRY_MS = 50;

/** The connections of one hop. There is one, unless the server allows it too few sessions. */
export class ConnectionPool {
  readonly #connections = new Set<Connection>();
  /** Each refused its last stream, and none of its streams has ended since. */
  readonly #full = new Set<Connection>();
  readonly #turns = pLimit(1);
  #connecting: Promise<unknown> | undefined;
  #isLimited = false;
  #neededPerson = false;
  #shortStreams = 0;
  #lastEnd = -Infinity;
  #onEnd = () => {};

  /** Oldest first. */
  get connections(): Connection[] {
    return [...this.#connections];
  }

  async dial(attempt: Attempt): Promise<Channel> {
    for (;;) {
      // A login that failed is not tried again for those that waited for it.
      while (this.#connecting) await this.#connecting;
      const passed = await this.#try(attempt);
      if (passed) return passed.channel;
    }
  }

  #try(attempt: Attempt): Promise<Passed | undefined> {
    const [first] = this.#connections;
    if (!first) return this.#connect(attempt);
    return this.#isLimited ? this.#turns(() => this.#takeTurn(attempt)) : this.#share(first, attempt);
  }

  #connect(attempt: Attempt): Promise<Passed> {
    const connected = attempt
      .connect()
      .then((opened) => this.#count(this.#add(opened), opened, attempt))
      .finally(() => {
        this.#connecting = undefined;
      });
    this.#connecting = connected;
    return connected;
  }

  async #share(connection: Connection, attempt: Attempt): Promise<Passed | undefined> {
    const outcome = await attempt.share(connection);
    if (typeof outcome === 'object') return this.#count(connection, outcome, attempt);
    if (outcome === 'full') this.#isLimited = true;
    else this.#connections.delete(connection);
    return undefined;
  }

  /** Returns `undefined` if there is no connection left. */
  async #takeTurn(attempt: Attempt): Promise<Passed | undefined> {
    for (let retries = 0; this.#connections.size > 0; ) {
      const connection = this.connections.find((one) => !this.#full.has(one));
      if (connection) {
        this.#full.add(connection);
        const passed = await this.#share(connection, attempt);
        if (!passed) continue;
        this.#full.delete(connection);
        return passed;
      }
      const mayBeFree = performance.now() - this.#lastEnd < 1000 && retries++ < RETRIES_AFTER_END;
      if (mayBeFree) await sleep(RETRY_MS * retries).then(() => this.#full.clear());
      else if (this.#shortStreams > 0 && (await this.#someStreamEnds())) retries = 0;
      else this.#add(await attempt.addConnection());
    }
    return undefined;
  }

  #someStreamEnds(): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, this.#neededPerson ? WAIT_FOR_PERSON_MS : WAIT_MS, false);
      this.#onEnd = () => {
        clearTimeout(timer);
        resolve(true);
      };
    });
  }

  #add({ connection, client, neededPerson }: Opened): Connection {
    this.#connections.add(connection);
    this.#neededPerson ||= neededPerson;
    if (connection.origin === 'own') void client.ended.then(() => this.#connections.delete(connection));
    return connection;
  }

  #count(connection: Connection, passed: Passed, { lasting }: Attempt): Passed {
    if (!lasting) this.#shortStreams++;
    void passed.client.ended.then(() => {
      if (!lasting) this.#shortStreams--;
      this.#full.delete(connection);
      this.#lastEnd = performance.now();
      this.#onEnd();
    });
    return passed;
  }
}
