import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { Reader } from '../../base/reader.ts';
import { traceDropped } from '../../base/trace.ts';
import { createServer } from '../../mcp/server.ts';
import type { Tool } from '../../mcp/tool.ts';
import { SANDBOX_STATE } from './commands/sandbox-state.ts';
import { serveHook } from './hooks/serve.ts';

/** A hook's input holds a whole patch. */
const MAX_REQUEST = 64 << 20;

/** Answers Codex's HTTP requests for envhop's tools and hooks. */
export function toolHandler(tools: readonly Tool[]) {
  const limit = { maxRequestBodySize: MAX_REQUEST };
  const mcp = toNodeHandler(
    createMcpHandler(() => createServer(tools, { [SANDBOX_STATE]: {} }), limit),
    limit,
  );
  return async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    if (request.method !== 'POST') return mcp(request, response);
    const message = await readMessage(request, response);
    if (message !== undefined && !serveHook(tools, message, response)) return mcp(request, response, message);
  };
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
