import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { type WebSocket, WebSocketServer } from 'ws';
import { EnvhopError } from '../../../base/error.ts';
import { socketFolder } from '../../../base/folders.ts';
import type { AppServer } from '../app-server.ts';
import { APP_SERVER, opensThread } from '../methods.ts';
import { NO_REPLY, type Rpc } from '../rpc.ts';
import { socketRpc } from '../socket-rpc.ts';

/** What envhop does to the messages that pass. */
export interface Filters {
  /** A client's request. Returns its result. */
  request(method: string, params: unknown): Promise<unknown>;
  /** The server's request. Returns its result, which `ask` gets from the client. */
  serverRequest(method: string, params: unknown, ask: (params: unknown) => Promise<unknown>): Promise<unknown>;
  /** The server's notification. Returns the params to pass on, or `undefined` to drop it. */
  notification(method: string, params: unknown): unknown;
}

/** Sees the requests that the client makes, and the notifications that it is sent. */
interface Watcher {
  request(method: string, params: unknown): void;
  notification(method: string, params: unknown): void;
}

/** The server that Codex's client talks to. The TUI's session picker is a second client, on the one real connection. */
export class ClientProxy {
  readonly socket = join(socketFolder(), 'codex');
  readonly #http = createServer();
  readonly #sockets = new WebSocketServer({ server: this.#http, maxPayload: 0 });
  /** The client that shows the conversation. */
  #main: Rpc | undefined;

  constructor(
    private readonly server: AppServer,
    private readonly watcher: Watcher,
  ) {}

  async listen(filters: Filters): Promise<void> {
    this.server.rpc.handlers = {
      request: (method, params, id) =>
        filters.serverRequest(method, params, (shown) => this.request(method, shown, id)),
      notification: (method, params) => {
        const shown = filters.notification(method, params ?? null);
        if (shown !== undefined) this.notify(method, shown);
        if (method === APP_SERVER.serverRequestResolved)
          this.#main?.abandon((params as { requestId: string }).requestId, NO_REPLY);
      },
    };
    this.#sockets.on('connection', (socket) => this.#accept(socket, filters));
    await once(this.#http.listen(this.socket), 'listening');
  }

  get hasClient(): boolean {
    return this.#main !== undefined;
  }

  request(method: string, params: unknown, id: string | number): Promise<unknown> {
    return (
      this.#main?.request(method, params, id) ?? Promise.reject(new EnvhopError('cancelled', 'No client is connected.'))
    );
  }

  notify(method: string, params: unknown): void {
    if (this.#main) this.watcher.notification(method, params);
    this.#main?.notify(method, params);
  }

  /** Takes a question off the screen. */
  withdraw(threadId: string, requestId: string): void {
    this.notify(APP_SERVER.serverRequestResolved, { threadId, requestId });
    this.#main?.abandon(requestId, NO_REPLY);
  }

  close(): void {
    this.#main = undefined;
    this.#http.close();
    for (const socket of this.#sockets.clients) socket.terminate();
  }

  #accept(socket: WebSocket, filters: Filters): void {
    const client = socketRpc(socket);
    this.#main ??= client;
    socket.once('close', () => {
      if (this.#main === client) this.#main = undefined;
    });
    client.handlers = {
      request: (method, params) => {
        this.watcher.request(method, params);
        if (opensThread(method)) this.#main = client;
        return method === APP_SERVER.initialize ? this.server.initialize(params) : filters.request(method, params);
      },
      notification: (method, params) => {
        if (method === APP_SERVER.initialized) this.server.acknowledge();
        else this.server.rpc.notify(method, params);
      },
    };
  }
}
