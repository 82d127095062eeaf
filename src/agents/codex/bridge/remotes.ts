import { EventEmitter } from 'node:events';
import type { Target } from '../../../hops/target.ts';
import type { AppServer } from '../app-server.ts';
import type { Endpoint } from '../endpoint.ts';
import { APP_SERVER } from '../methods.ts';
import { type Dependencies, Remote } from './remote.ts';

/** Every target that this run has entered, and whether the app-server knows it. */
export class Remotes extends EventEmitter<{ change: [remote: Remote] }> {
  readonly #remotes = new Map<string, Remote>();
  readonly #registered = new Map<string, { connected: boolean; done: Promise<unknown> }>();

  constructor(
    private readonly server: AppServer,
    private readonly endpoint: Endpoint,
    private readonly dependencies: Dependencies,
  ) {
    super();
  }

  for(target: Target): Remote {
    const known = this.#remotes.get(target.id);
    if (known) return known;
    const remote = new Remote(target, this.dependencies);
    remote.on('change', () => this.emit('change', remote));
    this.#remotes.set(target.id, remote);
    return remote;
  }

  find(id: string): Remote | undefined {
    return this.#remotes.get(id);
  }

  all(): Remote[] {
    return [...this.#remotes.values()];
  }

  /**
   * Makes the target an environment of Codex's, and returns whether Codex has learned its shell. One that was added
   * while it was down is added again.
   */
  async register(target: Target): Promise<boolean> {
    const connected = this.for(target).connection !== undefined;
    const known = this.#registered.get(target.id);
    if (known && (known.connected || !connected)) return known.done.then(() => known.connected);
    const environmentId = target.id;
    const { rpc } = this.server;
    const done = rpc
      .request(APP_SERVER.environmentAdd, { environmentId, ...this.endpoint.addressOf(environmentId) })
      .then(() => rpc.request(APP_SERVER.environmentInfo, { environmentId }));
    this.#registered.set(environmentId, { connected, done });
    await done.catch((error: unknown) => {
      this.#registered.delete(environmentId);
      throw error;
    });
    return connected;
  }

  async close(): Promise<void> {
    await Promise.all(this.all().map((remote) => remote.close()));
  }
}
