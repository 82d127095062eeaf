import type { Readable, Writable } from 'node:stream';
import { type CallToolResult, type Tool as ListedTool, Server, type ServerContext } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';
import { version } from '../../package.json';
import { EnvhopError, messageOf } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import { AnswerNeeded, elicit } from './elicitation.ts';
import type { Tool, ToolCall } from './tool.ts';

const PROGRESS_MS = 1000;
/** Past this the SDK hangs up, so it is well above what any tool accepts. */
const MAX_MESSAGE = 256 << 20;

/** They may depend on what the client calls itself. */
type Tools = readonly Tool[] | ((client: string | undefined) => readonly Tool[]);

/** Serves one connection, and resolves when it has ended. */
export function serveStreams(tools: Tools, input: Readable, output: Writable): Promise<void> {
  // The SDK waits for room once for each reply, and many calls may end at once.
  output.setMaxListeners(0);
  const transport = new StdioServerTransport(input, output, { maxBufferSize: MAX_MESSAGE });
  serveStdio(() => createServer(tools), { transport });
  return new Promise((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => resolve(onclose?.());
  });
}

export function createServer(tools: Tools, experimental?: Record<string, Record<string, never>>): Server {
  const server = new Server({ name: 'envhop', version }, { capabilities: { tools: {}, experimental } });
  const toolsFor = (request: ServerContext['mcpReq']) =>
    typeof tools === 'function' ? tools(clientName(server, request)) : tools;
  server.setRequestHandler('tools/list', (_, { mcpReq }) => ({
    tools: toolsFor(mcpReq)
      .filter((tool) => tool.description)
      .map(describeTool),
  }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const progress = reportProgress(mcpReq);
    try {
      const tool = toolsFor(mcpReq).find(({ name }) => name === params.name);
      if (!tool) throw new EnvhopError('not-found', `There is no tool ${params.name}.`);
      const ask: ToolCall['ask'] = (questions, options) => elicit(questions, mcpReq.inputResponses, options);
      const call = {
        tool: tool.name,
        meta: mcpReq._meta,
        client: clientName(server, mcpReq),
        signal: mcpReq.signal,
        note: progress.note,
      };
      const result = await tool.run(
        withoutClientArguments(params.arguments),
        showsForms(server, mcpReq) ? { ...call, ask } : call,
      );
      if (typeof result === 'string') return { content: [text(result)] };
      return { content: [text(result.text), { type: 'image', ...result.image }] };
    } catch (error) {
      const cause = error instanceof Error && error.cause instanceof AnswerNeeded ? error.cause : error;
      return cause instanceof AnswerNeeded ? cause.result : { content: [text(messageOf(error))], isError: true };
    } finally {
      progress.stop();
    }
  });
  return server;
}

/** Gemini CLI adds this to every tool's schema, acts on it itself, and sends it on all the same. */
function withoutClientArguments(given: Record<string, unknown> = {}): Record<string, unknown> {
  const { wait_for_previous: _, ...own } = given;
  return own;
}

const text = (words: string): CallToolResult['content'][number] => ({ type: 'text', text: words });

const envelopeSchema = z.object({ 'io.modelcontextprotocol/clientCapabilities': z.looseObject({}) });
const elicitingSchema = z.object({ elicitation: z.looseObject({}).refine((modes) => modes.form || !modes.url) });

/** Newer clients declare what they can do with each request, and older ones once. */
function showsForms(server: Server, { envelope }: ServerContext['mcpReq']): boolean {
  const declared = envelope && Object.values(envelopeSchema.safeParse(envelope).data ?? {})[0];
  return elicitingSchema.safeParse(declared ?? server.getClientCapabilities()).success;
}

const clientSchema = z.object({ 'io.modelcontextprotocol/clientInfo': z.object({ name: z.string() }) });

function clientName(server: Server, { envelope }: ServerContext['mcpReq']): string | undefined {
  const declared = envelope && clientSchema.safeParse(envelope).data?.['io.modelcontextprotocol/clientInfo'];
  return (declared ?? server.getClientVersion())?.name;
}

/** Progress also keeps a client's own time-out from ending a long wait. */
function reportProgress({ _meta, notify }: ServerContext['mcpReq']) {
  const progressToken = _meta?.progressToken;
  let [progress, message] = [0, 'working'];
  const send = (token: string | number) =>
    notify({ method: 'notifications/progress', params: { progressToken: token, progress: ++progress, message } });
  const timer =
    progressToken === undefined
      ? undefined
      : setInterval(() => send(progressToken).catch(dropError('reporting progress')), PROGRESS_MS);
  return {
    note(words: string) {
      message = words;
    },
    stop: () => clearInterval(timer),
  };
}

export function describeTool({ name, description, input, effect, mayRunCommands }: Tool): ListedTool {
  const { properties, required } = z.toJSONSchema(input, { io: 'input', override: withoutBounds });
  const inputSchema = { type: 'object', properties, required } as ListedTool['inputSchema'];
  const destructiveHint = Boolean(effect ?? mayRunCommands);
  const annotations = effect === 'read' ? { readOnlyHint: true } : { readOnlyHint: false, destructiveHint };
  return { name, description, inputSchema, annotations };
}

/** They are checked all the same, and cost tokens in every request to the model. */
function withoutBounds({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  for (const bound of ['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems'])
    delete jsonSchema[bound];
}
