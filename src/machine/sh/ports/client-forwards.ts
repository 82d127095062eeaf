import type { Duplex } from 'node:stream';
import { tailOf } from '../../../base/reader.ts';
import { lastLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import type { PortForward } from '../../../hops/hop.ts';
import { type Client, startClient } from '../../../link/client.ts';
import type { Link } from '../../../link/link.ts';
import { LOOPBACK } from '../../ports.ts';
import { listListeners } from './listeners.ts';
import { Refusal } from './sockets.ts';
import { thisMachine } from './this-machine.ts';

interface Running {
  readonly client: Client;
  readonly localPort: Promise<number>;
  users: number;
}

/**
 * Connects through the hop's own client, as `kubectl port-forward`, for a target that can run no relay. It is the last
 * choice, since there one stalled connection holds up the others, and a half-close loses the answer.
 */
export class ClientForwards {
  readonly #running = new Map<number, Running>();

  /** The client opens a port where it runs. On another machine, nobody has asked for that. */
  static of(link: Link): ClientForwards | undefined {
    const forward = link.hop?.portForward;
    return forward && !link.parent?.hop ? new ClientForwards(link, forward) : undefined;
  }

  private constructor(
    private readonly link: Link,
    private readonly forward: PortForward,
  ) {
    link.onClose(() => {
      for (const { client } of this.#running.values()) client.destroy();
    });
  }

  async connect(host: string, port: number): Promise<Duplex> {
    if (!LOOPBACK.some((address) => address === host))
      throw new Refusal('other', 'it needs perl or python3 to reach more than its loopback');
    // The client would take the connection all the same, and then exit.
    if ((await listListeners(this.link))?.ports.includes(port) === false) throw new Refusal('refused');
    const running = this.#running.get(port) ?? this.#start(port);
    running.users++;
    // Its port must not outlast the forward, which may be closed or denied at any time.
    const release = () => --running.users === 0 && this.#stop(port, running);
    try {
      return (await thisMachine.connect(LOOPBACK[0], await running.localPort)).once('close', release);
    } catch (error) {
      release();
      throw error;
    }
  }

  #start(port: number): Running {
    const client = startClient(this.forward.argv(port));
    const running = { client, localPort: this.#readLocalPort(client), users: 0 };
    this.#running.set(port, running);
    void client.ended.then(() => this.#running.get(port) === running && this.#running.delete(port));
    return running;
  }

  #stop(port: number, running: Running): void {
    if (this.#running.get(port) === running) this.#running.delete(port);
    running.client.destroy();
  }

  #readLocalPort({ stdout, stderr }: Client): Promise<number> {
    const lastWords = tailOf(stderr.rest()).catch(dropError('reading a port forward'));
    return new Promise((resolve, reject) => {
      // It goes on to print a line for each connection.
      const readAll = async () => {
        for await (const piece of stdout.rest()) {
          const [, port] = this.forward.listening.exec(piece.toString()) ?? [];
          if (port) resolve(Number(port));
        }
        throw new Refusal('other', lastLine((await lastWords) ?? ''));
      };
      readAll().catch(reject);
    });
  }
}
