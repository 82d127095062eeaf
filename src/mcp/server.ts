import { type Tool as ListedTool, Server } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { version } from '../../package.json';
import { messageOf } from '../config/error.ts';
import type { Tool } from './tool.ts';

export function createServer(tools: readonly Tool[]): Server {
  const server = new Server({ name: 'envhop', version }, { capabilities: { tools: {} } });
  server.setRequestHandler('tools/list', () => ({ tools: tools.filter((tool) => tool.description).map(describe) }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    try {
      const tool = tools.find(({ name }) => name === params.name);
      if (!tool) throw new Error(`There is no tool ${params.name}.`);
      const text = await tool.run(params.arguments ?? {}, { meta: mcpReq._meta, signal: mcpReq.signal });
      return { content: [{ type: 'text', text }] };
    } catch (error) {
      return { content: [{ type: 'text', text: messageOf(error) }], isError: true };
    }
  });
  return server;
}

function describe({ name, description, input, readOnly }: Tool): ListedTool {
  const { properties, required } = z.toJSONSchema(input, { io: 'input' });
  const inputSchema = { type: 'object', properties, required } as ListedTool['inputSchema'];
  return { name, description, inputSchema, annotations: { readOnlyHint: readOnly ?? false, destructiveHint: false } };
}
