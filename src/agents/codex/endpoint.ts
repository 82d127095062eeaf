import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { type WebSocket, WebSocketServer } from 'ws';
import { Reader } from '../../base/reader.ts';
import { traceDropped } from '../../base/trace.ts';
import { createServer } from '../../mcp/server.ts';
import type { Tool } from '../../mcp/tool.ts';
import { SANDBOX_STATE } from './commands/sandbox-state.ts';
import { serveHook } from './hooks/serve.ts';

export const TOKEN_VARIABLE = 'ENVHOP_TOKEN';

/** A hook's input holds a whole patch. */
const MAX_REQUEST = 64 << 20;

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

  serve(tools: readonly Tool[], bridge: (environmentId: string, socket: WebSocket) => void): void {
    const limit = { maxRequestBodySize: MAX_REQUEST };
    const mcp = toNodeHandler(
      createMcpHandler(() => createServer(tools, { [SANDBOX_STATE]: {} }), limit),
      limit,
    );
    // Node would otherwise close an idle connection just as a hook reuses it.
    this.#http.keepAliveTimeout = 0;
    this.#http.on('request', async (request, response) => {
      if (!this.#isAuthorised(request)) return response.writeHead(401).end();
      if (request.method !== 'POST') return mcp(request, response);
      const message = await readMessage(request, response);
      if (message !== undefined && !serveHook(tools, message, response)) return mcp(request, response, message);
    });
    const verifyClient = ({ req }: { req: IncomingMessage }) => this.#isAuthorised(req);
    new WebSocketServer({ server: this.#http, verifyClient }).on('connection', (socket, { url = '/' }) =>
      bridge(Buffer.from(url.slice(1), 'base64url').toString(), socket),
    );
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

/** Returns nothing if it has refused the request. */
async function readMessage(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
  const body = await new Reader(request).all(MAX_REQUEST);
  try {
    if (body) return JSON.parse(body.toString());
  } catch (error) {
    traceDropped("reading a request of Codex's", error);
  }
  response.writeHead(body ? 400 : 413, { connection: 'close' }).end();
  return undefined;
}
