import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer as createHttpServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { WebSocket } from 'ws';
import type { Tool } from '../../mcp/tool.ts';

export const TOKEN_VARIABLE = 'ENVHOP_TOKEN';

/** The loopback port on which Codex's server reaches envhop. Any local user can too, so each request needs the token. */
export class Endpoint {
  readonly token = randomBytes(32).toString('hex');
  readonly #http = createHttpServer();

  async listen(): Promise<void> {
    await once(this.#http.listen(0, '127.0.0.1'), 'listening');
  }

  get mcpUrl(): string {
    return `http://${this.#host}/mcp`;
  }

  addressOf(environmentId: string) {
    const execServerUrl = `ws://${this.#host}/${Buffer.from(environmentId).toString('base64url')}`;
    return { execServerUrl, authBearerToken: this.token };
  }

  async serve(tools: readonly Tool[], bridge: (environmentId: string, socket: WebSocket) => void): Promise<void> {
    // Loaded late: the port must be known before Codex starts, and these are not needed until it has.
    const [{ toolHandler }, { WebSocketServer }] = await Promise.all([import('./tool-handler.ts'), import('ws')]);
    const handle = toolHandler(tools);
    // Node would otherwise close an idle connection just as a hook reuses it.
    this.#http.keepAliveTimeout = 0;
    this.#http.on('request', (request, response) =>
      this.#isAuthorised(request) ? handle(request, response) : response.writeHead(401).end(),
    );
    const verifyClient = ({ req }: { req: IncomingMessage }) => this.#isAuthorised(req);
    new WebSocketServer({ server: this.#http, verifyClient }).on('connection', (socket, { url = '/' }) => {
      // Codex's second message, `initialized`, has no reply, and its third waits until TCP has acknowledged that one.
      // The kernel would do so only after 40 ms, unless something is sent.
      socket.once('message', () => socket.once('message', () => socket.pong()));
      bridge(Buffer.from(url.slice(1), 'base64url').toString(), socket);
    });
  }

  close(): void {
    this.#http.close();
    this.#http.closeAllConnections();
  }

  get #host(): string {
    return `127.0.0.1:${(this.#http.address() as AddressInfo).port}`;
  }

  #isAuthorised({ headers }: IncomingMessage): boolean {
    const [given, expected] = [Buffer.from(headers.authorization ?? ''), Buffer.from(`Bearer ${this.token}`)];
    return given.length === expected.length && timingSafeEqual(given, expected);
  }
}
