// Answers a hook's MCP call without the SDK, which makes a server and several web streams for each request. A step has
// up to four hooks, and those took longer than its command.
import type { ServerResponse } from 'node:http';
import * as z from 'zod';
import { messageOf } from '../../../base/error.ts';
import type { Tool } from '../../../mcp/tool.ts';

const KEEP_ALIVE_MS = 1000;

const callSchema = z.object({
  id: z.union([z.string(), z.number()]),
  method: z.literal('tools/call'),
  params: z.object({
    name: z.string(),
    arguments: z.unknown().optional(),
    // A client that names its version in each request expects more in a result, and is left to the SDK.
    _meta: z.looseObject({ 'io.modelcontextprotocol/protocolVersion': z.never().optional() }).optional(),
  }),
});

/** Returns false, and does nothing, unless the message calls one of the tools that are hidden from the model. */
export function serveHook(tools: readonly Tool[], message: unknown, response: ServerResponse): boolean {
  const { data: request } = callSchema.safeParse(message);
  const tool = tools.find(({ name, description }) => !description && name === request?.params.name);
  if (!request || !tool) return false;
  void answer(tool, request, response);
  return true;
}

async function answer(tool: Tool, { id, params }: z.infer<typeof callSchema>, response: ServerResponse): Promise<void> {
  // A hook may wait for the person. Its reply then becomes a stream, so that the connection is never silent.
  const keepAlive = setInterval(() => {
    if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(':\n\n');
  }, KEEP_ALIVE_MS);
  const left = new AbortController();
  response.once('close', () => {
    clearInterval(keepAlive);
    if (!response.writableEnded) left.abort();
  });

  const call = { tool: tool.name, meta: params._meta, client: undefined, signal: left.signal, note() {} };
  let result: object;
  try {
    result = { content: [{ type: 'text', text: await tool.run(params.arguments ?? {}, call) }] };
  } catch (error) {
    result = { content: [{ type: 'text', text: messageOf(error) }], isError: true };
  }
  clearInterval(keepAlive);
  const reply = JSON.stringify({ jsonrpc: '2.0', id, result });
  if (response.headersSent) response.end(`event: message\ndata: ${reply}\n\n`);
  else response.setHeader('content-type', 'application/json').end(reply);
}
