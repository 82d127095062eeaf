// ssh's own check for a dead server also limits each step of the login, and is not envhop's to set on the user's
// connection. So the link notices for itself.
import { dropError } from '../base/trace.ts';
import type { Client } from './client.ts';

// Time is counted in ticks of a second, which stand still while this process is stopped or the laptop sleeps.
const PING_AFTER = 3;
const PROBE_AFTER = 6;
const DEAD_AFTER = 13;
/** A ping may wait behind 2 MB that are on their way, which takes this long at 1 Mbit/s. */
const DEAD_AFTER_UPLOAD = 25;
const UPLOAD_BYTES = 256 << 10;

export interface HeartbeatActions {
  /** Asks a shell over the connection for an answer. It may be busy. */
  ping(): Promise<unknown>;
  /** Resolves when the server itself answers. */
  probe(signal: AbortSignal): Promise<unknown>;
  onDead(seconds: number): void;
}

/** Watches the clients that use one hop's connection, and ends them when nothing comes through it any more. */
export class Heartbeat {
  /** With how many bytes each had been given at the last tick. */
  readonly #clients = new Map<Client, number>();
  #timer: NodeJS.Timeout | undefined;
  #silentTicks = 0;
  /** Bytes for the server: all, those before the last ping, and those before the last ping that was answered. */
  readonly #sent = { all: 0, pinged: 0, arrived: 0 };
  #probing: AbortController | undefined;

  constructor(private readonly actions: HeartbeatActions) {}

  watch(client: Client): void {
    for (const reader of [client.stdout, client.stderr]) reader.onData.push(this.#hear);
    this.#clients.set(client, 0);
    this.#hear();
    this.#timer ??= setInterval(() => this.#tick(), 1000).unref();
    void client.ended.then(() => {
      this.#clients.delete(client);
      if (this.#clients.size === 0) this.#stop();
    });
  }

  readonly #hear = (): void => {
    this.#silentTicks = 0;
    this.#probing?.abort();
    this.#probing = undefined;
  };

  #tick(): void {
    const sent = this.#sent;
    const bytes = this.#bytesSinceLastTick();
    sent.all += bytes;
    const ticks = ++this.#silentTicks;
    // A link that carries output is never silent, and only a ping shows that its upload has arrived.
    const hasUploadEnded = bytes < UPLOAD_BYTES && sent.all - sent.pinged >= UPLOAD_BYTES;
    if (ticks === PING_AFTER || hasUploadEnded) this.#ping().catch(dropError('pinging a link'));
    if (ticks === PROBE_AFTER) {
      this.#probing = new AbortController();
      this.actions.probe(this.#probing.signal).then(this.#hear, dropError('probing a connection'));
    }
    if (ticks < (sent.all - sent.arrived >= UPLOAD_BYTES ? DEAD_AFTER_UPLOAD : DEAD_AFTER)) return;
    this.#stop();
    this.actions.onDead(ticks);
    for (const client of this.#clients.keys()) client.destroy();
  }

  async #ping(): Promise<void> {
    const before = this.#sent.all;
    this.#sent.pinged = before;
    await this.actions.ping();
    this.#sent.arrived = Math.max(this.#sent.arrived, before);
  }

  /** What still waits to be written counts again at each tick. */
  #bytesSinceLastTick(): number {
    let bytes = 0;
    for (const [client, before] of this.#clients) {
      const given = client.bytesGiven();
      bytes += given - before + client.stdin.writableLength;
      this.#clients.set(client, given);
    }
    return bytes;
  }

  #stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#hear();
  }
}
